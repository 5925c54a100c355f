/* A search's candidates: which are still open, and each as a point for the model. */
#ifndef TUNER_SEARCH_CANDIDATES_H
#define TUNER_SEARCH_CANDIDATES_H

#include "tuner/search/prior.h"

typedef struct {
    Configs *configs;
    Features *features;
    Prior *prior;
    GArray *open;         /* int: the candidates that nobody has taken, in no order */
    GArray *open_places;  /* int, by candidate: where in `open`, or -1 */
    GArray *prior_scores; /* float, by candidate: NAN until needed */
} Candidates;

Candidates *candidates_new(int param_count);
void candidates_free(Candidates *candidates);

/* Returns the candidate's number, and sets `*new_values` if the features changed. */
int candidates_add(Candidates *candidates, const int64_t *config, bool *new_values);

/* Call this after the prior or the features have changed, before encoding. */
void candidates_refit(Candidates *candidates);

bool candidates_is_open(const Candidates *candidates, int candidate);
void candidates_close(Candidates *candidates, int candidate);

/* Up to `most` open candidates, drawn without replacement. Valid until the candidates change or the next draw. */
const int *candidates_draw(Candidates *candidates, GRand *random, int most, int *count);

/* The points of some candidates, which the caller frees. */
float *candidates_encode(Candidates *candidates, const int *numbers, int count);

#endif
