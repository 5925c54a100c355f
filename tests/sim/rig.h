/* The plain driver API, on test_device(), for the simulator's own tests. Sanitized tests get a sanitized one. */
#ifndef TESTS_SIM_RIG_H
#define TESTS_SIM_RIG_H

#include "harness/sim/fusetune_sim.h"
#include "tests/support/support.h"

/* Loads the driver on first use. */
void *rig_symbol(const char *name);

/* A driver function, under the versioned name that cuda.h gives it. */
#define CU(name) ((__typeof__(&(name)))rig_symbol(G_STRINGIFY(name)))

#define assert_result(call, expected) rig_assert_result(call, expected, #call)
#define assert_cuda(call) assert_result(call, CUDA_SUCCESS)
void rig_assert_result(CUresult result, CUresult expected, const char *call);

/* Starts the driver and makes the primary context current, unless that has been done. */
void rig_open(void);

/* Skips the test on a real GPU. */
const ftsim_api *rig_simulator(void);

/* The device's compute capability, as 90 for 9.0. */
int rig_arch(void);

CUlibrary rig_load_ptx(const char *text);

/* Compiles a file under tests/sim/ for the device. */
CUlibrary rig_load_cuda(const char *name);

CUkernel rig_kernel(CUlibrary library, const char *name);

/* `data` may be NULL, for memory that is never written. */
CUdeviceptr rig_upload(const void *data, size_t bytes);
void rig_download(void *data, CUdeviceptr from, size_t bytes);

typedef struct {
    unsigned blocks, threads, shared_bytes;
} Shape;

/* Launches and waits. */
CUresult rig_run(CUkernel kernel, Shape shape, void **arguments);
#define RUN(kernel, shape, ...) rig_run(kernel, shape, (void *[]){__VA_ARGS__})

/* The counts of the one launch since the last call. */
ftsim_counts rig_counts(void);

#endif
