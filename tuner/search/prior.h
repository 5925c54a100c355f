/* Times from other shapes, precisions and GPUs, turned into a score for any config and a few configs to try first. */
#ifndef TUNER_SEARCH_PRIOR_H
#define TUNER_SEARCH_PRIOR_H

#include "tuner/search/configs.h"
#include "tuner/search/features.h"

typedef struct Prior Prior;

Prior *prior_new(int param_count);
void prior_free(Prior *prior);

/* As search_add_prior. Of several times for one config and source, the first counts. */
void prior_add(Prior *prior, int source, const int64_t *config, double time);
bool prior_is_empty(const Prior *prior);

/* Call this before the functions below, and again after adding to the prior or the features. */
void prior_fit(Prior *prior, const Features *features);

/* Scores configs as ranking_score does, averaged over the nearest sources. Where a source has no time for a config, a
 * model of that source stands in. */
void prior_score(Prior *prior, const Features *features, const int64_t *const *configs, int count, float *scores);

/* The numbers (int) of up to `most` candidates that were fastest elsewhere, taking the sources in turn. Any two differ
 * in at least `spacing` params. */
GArray *prior_favourites(const Prior *prior, const Configs *candidates, int most, int spacing);

#endif
