#include "harness/bench/replay.h"

enum {
    L2_TIMES_OVER = 3, /* L2 does not evict in strict order, so one times its size is not enough */
    MAX_SETS = 128,
    MAX_LAUNCHES = 256, /* building a graph takes several microseconds for each */
    MOST_CAPTURES = 3,
};

/* Events resolve about 0.5 us, and starting a graph takes a few: under 1% of this. */
static const double TARGET_SPAN_US = 500;

/* A span this long needs no lead-in, and no more launches, whatever it has left out of the rotation. */
static const double LONG_SPAN_US = 4000;

/* The warm-up is a share of the time for which the GPU has not been timed, up to a limit. */
static const double WARM_UP_SHARE = 0.1, LONGEST_WARM_UP_US = 200e3;

static const double MOST_MEMORY_SHARE = 0.5;

struct Replay {
    Work work;
    CUevent start, stop;
    CUgraphExec graph;
    int launches;
    bool flushes;
    double launch_us; /* the least seen while the graph was sized */
};

static int64_t last_busy_us;

static size_t eviction_bytes(void) { return L2_TIMES_OVER * (size_t)cuda.gpu.l2_bytes; }

bool replay_count_sets(CacheMode cache, double bytes, size_t set_bytes, int *sets, GError **error) {
    size_t free_bytes = 0, total_bytes = 0;
    if (!DRIVER(cuMemGetInfo, (&free_bytes, &total_bytes), error)) return false;
    const double wanted = cache == CACHE_COLD ? ceil((double)eviction_bytes() / MAX(bytes, 1)) : 1;
    const double room = MOST_MEMORY_SHARE * (double)free_bytes / (double)MAX(set_bytes, 1);
    *sets = (int)fmax(1, fmin(fmin(wanted, room), MAX_SETS));
    return true;
}

static bool flush_l2(GError **error) {
    static CUdeviceptr ballast;
    if (!ballast && !DRIVER(cuMemAlloc, (&ballast, eviction_bytes()), error)) return false;
    return DRIVER(cuMemsetD8Async, (ballast, 0, eviction_bytes(), cuda.stream), error);
}

static bool has_state(const Work *work, bool only_integers) {
    for (int i = 0; work->buffers && i < MAX_TENSORS; i++)
        if (work->buffers->saved[i] && !(only_integers && dtype_is_float(call_dtype(&work->buffers->call, i))))
            return true;
    return false;
}

/* Everything that must happen before a span, and not in it. */
static bool prepare(const Replay *replay, GError **error) {
    if (replay->work.buffers && !buffers_restore(replay->work.buffers, error)) return false;
    return !replay->flushes || flush_l2(error);
}

/* Before there is a graph, the span holds one plain launch. */
static bool time_span(const Replay *replay, double *microseconds, GError **error) {
    float milliseconds = 0;
    const bool timed = prepare(replay, error) && DRIVER(cuEventRecord, (replay->start, cuda.stream), error) &&
                       (replay->graph ? DRIVER(cuGraphLaunch, (replay->graph, cuda.stream), error)
                                      : replay->work.enqueue(&replay->work, 0, error)) &&
                       DRIVER(cuEventRecord, (replay->stop, cuda.stream), error) &&
                       DRIVER(cuEventSynchronize, (replay->stop), error) &&
                       DRIVER(cuEventElapsedTime, (&milliseconds, replay->start, replay->stop), error);
    *microseconds = 1e3 * milliseconds;
    return timed;
}

static bool rotation_evicts(const Work *work) { return work->sets * work->bytes >= (double)eviction_bytes(); }

static int launches_wanted(const Replay *replay) {
    const Work *work = &replay->work;
    const double launch_us = fmax(replay->launch_us, 1);

    /* A second pass over the sets would find them in L2 unless they evict each other, and would start from the first
     * pass's state. That is harmless in floats, but an integer may be an index. */
    const bool may_repeat = (work->cache == CACHE_WARM || rotation_evicts(work)) && !has_state(work, true);
    const int most_passes = may_repeat ? MAX_LAUNCHES / work->sets : 1;
    const double passes = fmin(ceil(TARGET_SPAN_US / (launch_us * work->sets)), most_passes);
    return (int)fmin(passes * work->sets, ceil(LONG_SPAN_US / launch_us));
}

static void set_launches(Replay *replay, int launches) {
    const Work *work = &replay->work;
    const bool finds_data_cached = !rotation_evicts(work) || launches < work->sets || has_state(work, false);
    replay->launches = launches;
    replay->flushes = work->cache == CACHE_COLD && finds_data_cached;
}

static bool capture(Replay *replay, GError **error) {
    g_clear_pointer(&replay->graph, cuda.cuGraphExecDestroy);
    if (!DRIVER(cuStreamBeginCapture, (cuda.stream, CU_STREAM_CAPTURE_MODE_RELAXED), error)) return false;
    bool enqueued = true;
    for (int i = 0; enqueued && i < replay->launches; i++)
        enqueued = replay->work.enqueue(&replay->work, i % replay->work.sets, error);

    CUgraph graph = NULL;
    const CUresult ended = cuda.cuStreamEndCapture(cuda.stream, &graph);
    const bool made = enqueued && driver_ok(ended, "cuStreamEndCapture", error) &&
                      DRIVER(cuGraphInstantiateWithFlags, (&replay->graph, graph, 0), error);
    if (graph) cuda.cuGraphDestroy(graph);
    return made;
}

/* An untimed replay keeps the GPU busy while the host enqueues the timed one, so the span holds no wait for the host.
 * It also leaves the caches as this work leaves them, whatever ran before. */
static bool lead_in(const Replay *replay, GError **error) {
    if (replay->launches * replay->launch_us >= LONG_SPAN_US) return true;
    return prepare(replay, error) && DRIVER(cuGraphLaunch, (replay->graph, cuda.stream), error);
}

static bool time_launch(const Replay *replay, double *microseconds, GError **error) {
    if (!lead_in(replay, error) || !time_span(replay, microseconds, error)) return false;
    *microseconds /= replay->launches;
    return true;
}

/* A plain launch's span holds the host's delay, which can be many times a short kernel, so each graph's own time sizes
 * the next. That replay also uploads the graph, which the driver does at its first launch. */
static bool size_graph(Replay *replay, GError **error) {
    if (!time_span(replay, &replay->launch_us, error)) return false;
    for (int i = 0; i < MOST_CAPTURES && launches_wanted(replay) > replay->launches; i++) {
        set_launches(replay, launches_wanted(replay));
        double launch_us = 0;
        if (!capture(replay, error) || !time_launch(replay, &launch_us, error)) return false;
        replay->launch_us = fmin(replay->launch_us, launch_us);
    }
    return true;
}

Replay *replay_new(const Work *work, GError **error) {
    g_autoptr(Replay) replay = g_new0(Replay, 1);
    replay->work = *work;
    const bool made = DRIVER(cuEventCreate, (&replay->start, CU_EVENT_DEFAULT), error) &&
                      DRIVER(cuEventCreate, (&replay->stop, CU_EVENT_DEFAULT), error) && size_graph(replay, error);
    return made ? g_steal_pointer(&replay) : NULL;
}

double replay_estimate(const Replay *replay) { return replay->launch_us; }

void replay_free(Replay *replay) {
    if (!replay) return;
    if (replay->graph) cuda.cuGraphExecDestroy(replay->graph);
    if (replay->start) cuda.cuEventDestroy(replay->start);
    if (replay->stop) cuda.cuEventDestroy(replay->stop);
    g_free(replay);
}

bool replay_warm_up(const Replay *replay, GError **error) {
    const int64_t now = g_get_monotonic_time();
    const int64_t end = now + (int64_t)fmin(WARM_UP_SHARE * (double)(now - last_busy_us), LONGEST_WARM_UP_US);
    for (double unused = 0; g_get_monotonic_time() < end;)
        if (!time_span(replay, &unused, error)) return false;
    return true;
}

bool replay_sample(const Replay *replay, double *microseconds, GError **error) {
    const bool timed = time_launch(replay, microseconds, error);
    last_busy_us = g_get_monotonic_time();
    return timed;
}
