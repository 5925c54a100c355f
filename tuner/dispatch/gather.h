/* Decides what a header holds, from a store's finalists. */
#ifndef TUNER_DISPATCH_GATHER_H
#define TUNER_DISPATCH_GATHER_H

#include "tuner/dispatch/launcher.h"
#include "tuner/store/lookup.h"

typedef struct {
    bool modelled;   /* take modelled winners where the same op, precision and GPU have no measured one */
    CacheMode cache; /* the mode to take where a case was tuned in both */
} Wishes;

/* An array that owns its Launchers, in order of op and precision; never empty. The lookup must outlive it. Stale
 * records are a finding, and the error says how to renew them. */
GPtrArray *gather_launchers(Lookup *lookup, Wishes wishes, GError **error);

#endif
