/* A device behind a worker process. A Bench is used by one thread at a time.
 *
 * Functions that run variants tell two kinds of failure apart. What is the variant's doing (a fault, a crash, a hang, a
 * launch that is refused) goes into the Outcome and the function returns true; the next call gets a new worker if it
 * needs one. Anything else (no device, a shape too big for it) is an error. */
#ifndef HARNESS_BENCH_BENCH_H
#define HARNESS_BENCH_BENCH_H

#include "harness/bench/outcome.h"
#include "harness/device/launch.h"
#include "harness/worker/worker.h"

typedef struct Bench Bench;

/* The names of the real devices ("cuda:0", ...), none if no driver is installed. A driver that fails is an error. */
char **bench_real_devices(GError **error);

/* "sim:a100", ... */
char **bench_simulated_devices(GError **error);

/* `device` is "cuda[:N]" or "sim[:MODEL]". NULL means "cuda:0", or "sim:h100" with a notice on stderr where no NVIDIA
 * driver is installed. */
Bench *bench_open(const char *device, GError **error);
void bench_close(Bench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_close)

const char *bench_device(const Bench *bench); /* in full, as "sim:h100" */
const Gpu *bench_gpu(const Bench *bench);

/* Bad input if the call's tensors do not fit in the device's memory. */
bool bench_fits(const Bench *bench, const Call *call, GError **error);

/* Calls a service in the worker, with the device open. The service starts its reply with an Outcome, which is taken
 * here; `reply`, which may be NULL, gets the rest if that is ok. The simulator is in its strict mode at the start. */
bool bench_call(Bench *bench, Service *service, Message *request, Message **reply, Outcome *outcome, GError **error);

void message_put_call(Message *message, const Call *call);
bool message_take_call(Message *message, Call *call, GError **error);

/* The worker keeps the latest programs loaded; one stays valid until the service returns. A binary that the driver
 * refuses gives NULL and a fault in `outcome`. */
void message_put_variant(Message *message, const Variant *variant);
const Program *message_take_program(Message *message, Outcome *outcome);

/* For services: sets the deadline to what `launches` runs of this call may take on the device, to what enqueuing one
 * for the first time may take, or to the generous one that a service starts with. */
void bench_expect_launches(const Call *call, int launches);
void bench_expect_loading(const Call *call);
void bench_expect_host_work(void);

/* For services: launches the program and waits for it under a deadline that suits the call's size and the device. */
Outcome bench_launch_and_wait(const Program *program, const Call *call, const Gpu *gpu, const CUdeviceptr *tensors,
                              CUdeviceptr scratch, size_t scratch_bytes);

#endif
