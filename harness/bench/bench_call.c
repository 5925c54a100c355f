/* The part of bench.h that concerns calls: their size, their journey to the worker and their deadlines. */
#include "harness/bench/bench.h"

/* A launch may take `least` seconds, plus `slowdown` times what the GPU needs at its peak. */
typedef struct {
    double least, slowdown;
} Patience;

static const Patience GPU_PATIENCE = {5, 1e3};

/* The simulator names endless loops by itself, so its limit can allow for a slow and busy host. */
static const Patience SIMULATOR_PATIENCE = {300, 1e7};

/* A lazy driver loads a kernel at its first launch, compiling it if it is PTX, and so do NVIDIA's libraries. */
static const double LOADING_SECONDS = 60;

bool bench_fits(const Bench *bench, const Call *call, GError **error) {
    const double bytes = call_memory(call);
    const Gpu *gpu = bench_gpu(bench);
    if (bytes <= (double)gpu->memory_bytes) return true;

    const double gib = 1 << 30;
    g_autofree char *shape = call_describe(call);
    return fail_input(error, "%s %s %s is too big for %s: its tensors take %.1f GiB, and the device has %.1f GiB",
                      call->op->name, dtype_name(call->dtype), shape, bench_device(bench), bytes / gib,
                      (double)gpu->memory_bytes / gib);
}

void message_put_call(Message *message, const Call *call) {
    message_put_op(message, call->op);
    message_put(message, call, sizeof *call);
}

bool message_take_call(Message *message, Call *call, GError **error) {
    const Op *op = message_take_op(message, error);
    message_take(message, call, sizeof *call);
    call->op = op;
    return op != NULL;
}

static double seconds_at(double work, double rate) { return rate > 0 ? work / rate : 0; }

static double seconds_for(const Call *call, int launches) {
    const Patience patience = cuda.sim ? SIMULATOR_PATIENCE : GPU_PATIENCE;
    const double ideal = seconds_at(call_bytes(call), cuda.gpu.peak_bytes_per_second) +
                         seconds_at(call_flops(call), cuda.gpu.peak_flops);
    return patience.least + patience.slowdown * ideal * launches;
}

void bench_expect_launches(const Call *call, int launches) { worker_set_deadline(seconds_for(call, launches)); }

void bench_expect_loading(const Call *call) { worker_set_deadline(LOADING_SECONDS + seconds_for(call, 1)); }
