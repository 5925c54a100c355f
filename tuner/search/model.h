/* A Gaussian process over points that are rows of features. It predicts a score, and how unsure it is of it.
 *
 * Two points covary by (1 + distance / 4)^-4, where the distance is a weighted sum of terms. Trends add a linear part.
 * The weights and the noise are learnt by marginal likelihood, pulled towards the values that they start from. */
#ifndef TUNER_SEARCH_MODEL_H
#define TUNER_SEARCH_MODEL_H

#include <glib.h>

/* The most points that a model learns from, which bounds its time and memory. */
enum { MODEL_CAPACITY = 192 };

typedef enum {
    TERM_DIFFERENT, /* a distance of 1 if the feature differs at all */
    TERM_ABSOLUTE,  /* the size of the difference */
    TERM_SQUARED,   /* its square */
    TERM_TREND,     /* the score rises with the feature, by `slope` give or take the root of `weight` */
} TermKind;

typedef struct {
    TermKind kind;
    int feature;
    float weight, slope;
} Term;

typedef struct {
    float mean, deviation;
} Prediction;

typedef struct Model Model;

Model *model_new(int feature_count, const Term *terms, int term_count);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Replaces what the model has seen by `count` points. The first `scored` have scores. The others are awaited: they
 * leave the means alone and make the model surer around them. The weights then move `steps` steps from where they were.
 */
void model_fit(Model *model, const float *points, int count, const float *scores, int scored, int steps);

void model_predict(Model *model, const float *points, int count, Prediction *predictions);

/* The lowest mean at a point that the model has seen, or 0 if it has seen none. */
float model_best_mean(Model *model);

#endif
