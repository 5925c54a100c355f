/* A space in which every config has been timed, so that a search can run on it without a GPU. The file is CSV: a column
 * of integers for each param, and `time_ms`, which is empty where the config failed. */
#ifndef TUNER_SEARCH_RECORDED_H
#define TUNER_SEARCH_RECORDED_H

#include "harness/base/error.h"
#include "tuner/search/configs.h"
#include "tuner/search/search.h"

typedef struct {
    GPtrArray *params; /* their names */
    Configs *configs;
    GArray *times; /* double, by config; NAN for a failure */
} Recorded;

/* With `like`, the file must have that space's params, in any order, and they are read in that space's order. */
Recorded *recorded_read(const char *path, const Recorded *like, GError **error);
void recorded_free(Recorded *recorded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorded, recorded_free)

double recorded_time(const Recorded *recorded, int config);

/* A search whose candidates are the space's configs, with the same numbers. It is told none of the times. */
Search *recorded_new_search(const Recorded *recorded, uint64_t seed);

void recorded_add_as_prior(const Recorded *recorded, Search *search, int source);

#endif
