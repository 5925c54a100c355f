/* The little of the CUDA driver that the example needs. Any failure ends the whole job. */
#ifndef DEVICE_H
#define DEVICE_H

#include <cuda.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call) stop_unless_success(call, #call)

static inline void stop_unless_success(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS) return;
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s gave %s\n", call, name);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* Ranks take the GPUs of their machine in turn. */
static inline void device_open(int rank) {
    int count = 0;
    CUdevice device = 0;
    CUcontext context = NULL;
    TRY(cuInit(0));
    TRY(cuDeviceGetCount(&count));
    TRY(cuDeviceGet(&device, rank % count));
    TRY(cuDevicePrimaryCtxRetain(&context, device));
    TRY(cuCtxSetCurrent(context));
}

/* NULL for no bytes. */
static inline void *device_new(size_t bytes) {
    CUdeviceptr memory = 0;
    if (bytes > 0) TRY(cuMemAlloc(&memory, bytes));
    return (void *)(uintptr_t)memory;
}

static inline void *device_floats(int64_t count) { return device_new((size_t)count * sizeof(float)); }

static inline void device_free(void *memory) {
    if (memory) TRY(cuMemFree((uintptr_t)memory));
}

static inline void device_write(void *to, const void *from, size_t bytes) {
    if (bytes > 0) TRY(cuMemcpyHtoD((uintptr_t)to, from, bytes));
}

static inline float *host_floats(int64_t count) {
    float *values = calloc((size_t)count + 1, sizeof *values);
    if (!values) stop_unless_success(CUDA_ERROR_OUT_OF_MEMORY, "calloc");
    return values;
}

/* Waits for the default stream. The caller frees the copy. */
static inline float *device_read(const void *from, int64_t count) {
    float *values = host_floats(count);
    if (count > 0) TRY(cuMemcpyDtoH(values, (uintptr_t)from, (size_t)count * sizeof *values));
    return values;
}

#endif
