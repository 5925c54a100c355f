/* Tunes cases: compiles variants ahead of the devices, checks and times them, and keeps every result (docs/sweep.md).
 *
 * All that a sweep knows of earlier work comes from the store, so resuming is no special case: a sweep does whatever
 * the store still lacks. It reports its progress, and the failures after which it goes on, on stderr. */
#ifndef TUNER_SWEEP_SWEEP_H
#define TUNER_SWEEP_SWEEP_H

#include "tuner/sweep/targets.h"

enum { MEASURED_BUDGET = 64, MODELLED_BUDGET = 32 };

typedef struct {
    int budget;     /* variants to try in each case; 0 for the device's default, above */
    double seconds; /* after which no more are tried; 0 for no limit */
    uint64_t seed;
    bool again; /* try variants afresh, whatever the store says of them */
} SweepSettings;

/* Tunes each Target on the benches that have its GPU, and returns the winners as an array of Record. `code` is raised
 * to EXIT_FINDING if a case has no right variant, and to EXIT_BAD_INPUT if an op is broken. An error is the failure of
 * a device, the compiler or the store. */
GPtrArray *sweep_run(Store *store, const GPtrArray *benches, const GArray *targets, const SweepSettings *settings,
                     ExitCode *code, GError **error);

#endif
