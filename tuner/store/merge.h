/* Joins stores. */
#ifndef TUNER_STORE_MERGE_H
#define TUNER_STORE_MERGE_H

#include "tuner/store/store.h"

typedef struct {
    int64_t cases, trials, rounds;
} Merged;

/* Reads the whole file, so that damage in it is not taken for damage in the store that it is merged into. */
bool store_verify(Store *store, GError **error);

/* Adds all the rows of `other` that the store lacks, or none, and counts them. Doing so again adds nothing, and the
 * order in which stores are merged does not matter. */
bool store_merge(Store *store, Store *other, Merged *merged, GError **error);

#endif
