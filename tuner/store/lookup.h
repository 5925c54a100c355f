/* A store, and the part of it that a command line selects. For commands that read records. */
#ifndef TUNER_STORE_LOOKUP_H
#define TUNER_STORE_LOOKUP_H

#include "tuner/cli/options.h"
#include "tuner/store/stale.h"
#include "tuner/store/trials.h"

typedef struct {
    const Options *options;
    Store *store;
    Today *today;        /* it knows the ops that were named by their manifests */
    Selection selection; /* the ops that were named, if any were */
    GPtrArray *names, *ops;
} Lookup;

/* Opens --db. An argument is the name of an op in the store or in the catalogue, or a manifest's path. */
Lookup *lookup_open(const Options *options, StoreMode mode, GError **error);
void lookup_close(Lookup *lookup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookup, lookup_close)

/* Whether any of --dtype, --shape, --attr and the like was given. */
bool lookup_has_filter(const Options *options);

/* Removes from an array of Record those that they leave out. */
bool lookup_filter(Lookup *lookup, GPtrArray *records, GError **error);

/* The selected cases, those without a winner too, as store_cases gives them. */
GArray *lookup_cases(Lookup *lookup, GError **error);

/* The selected winners, with `stale` set. */
GPtrArray *lookup_winners(Lookup *lookup, GError **error);

#endif
