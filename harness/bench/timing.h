/* Times variants that have passed their check (docs/timing.md). */
#ifndef HARNESS_BENCH_TIMING_H
#define HARNESS_BENCH_TIMING_H

#include "harness/bench/bench.h"

enum { MAX_TIMED_TOGETHER = 16, MAX_ROUNDS = 64 };

typedef enum {
    CACHE_COLD, /* rotates over buffer sets that together exceed L2 */
    CACHE_WARM,
} CacheMode;

const char *cache_mode_name(CacheMode mode);
bool cache_mode_parse(const char *name, CacheMode *mode);

typedef struct {
    Call call;
    CacheMode cache;
    const Variant *variants[MAX_TIMED_TOGETHER]; /* a variant may come from another manifest of the same op */
    int variant_count;
    int rounds;        /* each takes one sample of every variant, in an order that changes from round to round */
    double give_up_us; /* stop after the first round if every sample in it is slower than this; 0 for never */
    bool with_copy;    /* also time a copy that moves as many bytes */
} TimingRequest;

typedef struct {
    int rounds; /* 1 on the simulator, whose model repeats itself */
    double samples_us[MAX_TIMED_TOGETHER][MAX_ROUNDS];
    double copy_us;                     /* NAN if it was not timed, as on the simulator */
    int sm_clock_mhz, memory_clock_mhz; /* 0 if unknown */
    uint64_t throttle_reasons;          /* NVML's bits, those that slow the clocks only */
    size_t cublaslt;                    /* the library's version, or 0 if no variant has needed it */
} Timing;

/* The worker keeps the latest calls' buffers, so asking again for more rounds is cheap. */
bool timing_measure(Bench *bench, const TimingRequest *request, Timing *timing, Outcome *outcome, GError **error);

double timing_median(const double *samples, int count);

#endif
