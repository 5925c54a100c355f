/* Times some work on a GPU by replaying a graph of many launches of it (docs/timing.md). For use in the worker. */
#ifndef HARNESS_BENCH_REPLAY_H
#define HARNESS_BENCH_REPLAY_H

#include "harness/bench/buffers.h"
#include "harness/bench/timing.h"

typedef struct Work Work;
struct Work {
    bool (*enqueue)(const Work *work, int set, GError **error); /* once, on one set of buffers */
    const void *context;
    const Buffers *buffers; /* whose inouts are restored before each replay; may be NULL */
    int sets;
    double bytes; /* touched in one set */
    CacheMode cache;
};

/* How many sets a cache mode calls for, if the work touches `bytes` in each and each takes `set_bytes` of memory. */
bool replay_count_sets(CacheMode cache, double bytes, size_t set_bytes, int *sets, GError **error);

typedef struct Replay Replay;

/* Runs the work to learn how many launches the graph needs. The work must have run before, so that it is loaded. */
Replay *replay_new(const Work *work, GError **error);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* A launch's time, as far as replay_new saw. */
double replay_estimate(const Replay *replay);

/* Keeps the GPU busy for a while if it has been idle, so that its clocks settle. */
bool replay_warm_up(const Replay *replay, GError **error);

/* The mean time of one launch in one replay. */
bool replay_sample(const Replay *replay, double *microseconds, GError **error);

#endif
