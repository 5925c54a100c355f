/* How a model sees configs: the values that each param takes, a config as a row of features, and what is believed about
 * GPU kernels before any has been timed. Those beliefs are only where the model starts:
 *
 *   - time varies smoothly with the logarithm of a size, though any change of a value may matter;
 *   - powers of two are alike, and tend to be faster;
 *   - what was fast elsewhere tends to be fast here. */
#ifndef TUNER_SEARCH_FEATURES_H
#define TUNER_SEARCH_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#include "tuner/search/model.h"

typedef struct Features Features;

Features *features_new(int param_count);
void features_free(Features *features);

/* Notes a candidate's values. Returns whether any was new, which outdates earlier points and models. */
bool features_add(Features *features, const int64_t *config);

/* Up to `most` of the values that a param takes, those around `value`, in rising order. */
const int64_t *features_values_near(const Features *features, int param, int64_t value, int most, int *count);

/* The number of floats in a point. */
int features_count(const Features *features);

/* `prior_score` is the config's score elsewhere, or 0. The config need not be a candidate. */
void features_encode(const Features *features, const int64_t *config, float prior_score, float *point);

Model *features_new_model(const Features *features, bool with_prior);

#endif
