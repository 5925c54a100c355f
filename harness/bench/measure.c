#include "harness/bench/measure.h"

#include "harness/bench/replay.h"
#include "harness/device/clocks.h"

enum { COPY_SAMPLES = 5 };

/* Larger buffers are not kept between requests, as checking needs memory too. */
static const double MOST_KEPT_SHARE = 0.2;

static struct {
    Buffers *buffers;
    CacheMode cache;
} kept;

/* A call may touch only part of a tensor, such as some rows of a table. */
static double bytes_touched(const Call *call) { return fmin(call_bytes(call), (double)buffers_set_bytes(call)); }

static bool prepare_buffers(const TimingRequest *request, const Job *jobs, GError **error) {
    const Call *call = &request->call;
    if (!kept.buffers || kept.cache != request->cache || !id_equal(call_id(&kept.buffers->call), call_id(call))) {
        g_clear_pointer(&kept.buffers, buffers_free);
        int sets = 0;
        if (!replay_count_sets(request->cache, bytes_touched(call), buffers_set_bytes(call), &sets, error))
            return false;
        kept.cache = request->cache;
        kept.buffers = buffers_new(call, sets, error);
        if (!kept.buffers || !buffers_fill(kept.buffers, error)) return false;
    }
    for (int i = 0; i < request->variant_count; i++)
        if (!buffers_reserve_scratch(kept.buffers, jobs[i].scratch_bytes, error)) return false;
    return true;
}

static bool enqueue_job(const Work *work, int set, GError **error) {
    return job_enqueue(work->context, work->buffers, set, error);
}

static Replay *replay_job(const Job *job, GError **error) {
    const Buffers *buffers = kept.buffers;
    const Work work = {enqueue_job, job, buffers, buffers->sets, bytes_touched(&buffers->call), kept.cache};
    bench_expect_launches(&buffers->call, 2);
    const bool loaded = buffers_restore(buffers, error) && enqueue_job(&work, 0, error) &&
                        driver_ok(cuda.cuStreamSynchronize(cuda.stream), "the kernel", error);
    return loaded ? replay_new(&work, error) : NULL;
}

static bool all_slower(const TimingRequest *request, const Timing *timing) {
    for (int i = 0; i < request->variant_count; i++)
        if (timing->samples_us[i][0] <= request->give_up_us) return false;
    return request->give_up_us > 0;
}

static bool take_round(const Call *call, const GPtrArray *replays, Timing *timing, GError **error) {
    /* Each order is followed by its reverse, which cancels a steady drift, and each pair starts one place further on.
     */
    const int count = (int)replays->len, round = timing->rounds++;
    for (int place = 0; place < count; place++) {
        const int variant = (round / 2 + (round % 2 ? count - 1 - place : place)) % count;
        bench_expect_launches(call, 2);
        if (!replay_sample(replays->pdata[variant], &timing->samples_us[variant][round], error)) return false;
    }
    return true;
}

/* All that runs the variants: a failure here is their doing. */
static bool take_samples(const TimingRequest *request, const Job *jobs, Timing *timing, GError **error) {
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func((GDestroyNotify)replay_free);
    for (int i = 0; i < request->variant_count; i++) {
        g_ptr_array_add(replays, replay_job(&jobs[i], error));
        if (!replays->pdata[i]) return false;
    }
    if (!replay_warm_up(replays->pdata[0], error)) return false;
    do {
        if (!take_round(&request->call, replays, timing, error)) return false;
    } while (timing->rounds < request->rounds && (timing->rounds > 1 || !all_slower(request, timing)));
    bench_expect_host_work();

    const Clocks clocks = clocks_read();
    timing->sm_clock_mhz = clocks.sm_mhz;
    timing->memory_clock_mhz = clocks.memory_mhz;
    timing->throttle_reasons = clocks.throttle_reasons;
    return true;
}

/* L2 can hold no more than its own size of each pass over the sets; the rest must cross the memory bus. */
static bool check_plausible(const TimingRequest *request, const Timing *timing, GError **error) {
    const double bytes = call_bytes(&request->call), peak = cuda.gpu.peak_bytes_per_second;
    const double from_memory = bytes_touched(&request->call) - (double)cuda.gpu.l2_bytes / kept.buffers->sets;
    for (int i = 0; peak > 0 && i < request->variant_count; i++) {
        const double seconds = 1e-6 * timing_median(timing->samples_us[i], timing->rounds);
        if (from_memory <= peak * seconds) continue;
        g_autofree char *shape = call_describe(&request->call);
        return fail_input(error,
                          "%s %s: a time of %.3g us means %.0f GB/s, above the device's peak of %.0f GB/s: the "
                          "measurement is wrong, or the op moves less than its \"bytes\" say",
                          request->call.op->name, shape, 1e6 * seconds, 1e-9 * bytes / seconds, 1e-9 * peak);
    }
    return true;
}

/* A set holds a source and then a destination. */
static bool enqueue_copy(const Work *work, int set, GError **error) {
    const size_t half = (size_t)work->bytes / 2;
    const CUdeviceptr source = *(const CUdeviceptr *)work->context + 2 * half * set;
    return DRIVER(cuMemcpyDtoDAsync, (source + half, source, half, cuda.stream), error);
}

static bool sample_copy(const Work *work, double *samples_us, GError **error) {
    if (!enqueue_copy(work, 0, error)) return false;
    g_autoptr(Replay) replay = replay_new(work, error);
    for (int i = 0; replay && i < COPY_SAMPLES; i++)
        if (!replay_sample(replay, &samples_us[i], error)) return false;
    return replay != NULL;
}

/* The copy is only a yardstick, so a lack of memory for it leaves it untimed. */
static bool time_copy(const TimingRequest *request, Timing *timing, GError **error) {
    const double aligned = 2 * 256, bytes = aligned * fmax(1, ceil(call_bytes(&request->call) / aligned));
    CUdeviceptr memory = 0;
    Work work = {.enqueue = enqueue_copy, .context = &memory, .bytes = bytes, .cache = request->cache};
    if (!replay_count_sets(work.cache, bytes, (size_t)bytes, &work.sets, error)) return false;
    if (cuda.cuMemAlloc(&memory, (size_t)bytes * work.sets) != CUDA_SUCCESS) return true;

    double samples_us[COPY_SAMPLES];
    const bool timed = sample_copy(&work, samples_us, error);
    cuda.cuMemFree(memory);
    if (timed) timing->copy_us = timing_median(samples_us, COPY_SAMPLES);
    return timed;
}

bool measure_jobs(const TimingRequest *request, const Job *jobs, Timing *timing, Outcome *outcome, GError **error) {
    if (!prepare_buffers(request, jobs, error)) return false;
    g_autoptr(GError) failure = NULL;
    if (!take_samples(request, jobs, timing, &failure)) {
        if (error_exit_code(failure) == EXIT_BAD_INPUT) return fail_input(error, "%s", failure->message);
        outcome_set(outcome, STATUS_FAULT, "while being timed: %s", failure->message);
        return true;
    }
    if (!check_plausible(request, timing, error)) return false;

    const double kept_bytes = (double)buffers_set_bytes(&request->call) * kept.buffers->sets;
    if (kept_bytes + (double)kept.buffers->scratch_bytes > MOST_KEPT_SHARE * (double)cuda.gpu.memory_bytes)
        g_clear_pointer(&kept.buffers, buffers_free);
    return !request->with_copy || time_copy(request, timing, error);
}
