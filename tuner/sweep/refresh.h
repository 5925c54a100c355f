/* Finds what `sweep --refresh` has to renew. */
#ifndef TUNER_SWEEP_REFRESH_H
#define TUNER_SWEEP_REFRESH_H

#include "tuner/sweep/targets.h"

typedef struct {
    Store *store;
    Today *today;
    const char *const *ops; /* names, or NULL for all */
    bool (*wanted)(const Call *call, const void *context);
    const void *context;
} Refresh;

/* A Target for each stored case on the benches' GPUs that has a stale finalist, and for one case of each op and
 * precision whose portable default is stale. A case that today's manifest no longer has is retired. An op that cannot
 * be loaded is reported and left alone, and raises `code` to EXIT_BAD_INPUT. */
GArray *refresh_targets(const Refresh *refresh, const GPtrArray *benches, ExitCode *code, GError **error);

#endif
