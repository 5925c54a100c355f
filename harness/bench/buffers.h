/* Device memory for a call's tensors, in one or more equal sets. For use in the worker. */
#ifndef HARNESS_BENCH_BUFFERS_H
#define HARNESS_BENCH_BUFFERS_H

#include "harness/device/driver.h"
#include "harness/op/call.h"

/* A tensor's sets lie one after another in one allocation, each aligned as cuMemAlloc aligns. */
typedef struct {
    Call call;
    int sets;
    size_t bytes[MAX_TENSORS];      /* of a tensor's span in one set */
    CUdeviceptr first[MAX_TENSORS]; /* the first set; 0 for an absent tensor */
    CUdeviceptr saved[MAX_TENSORS]; /* an inout's first values, after buffers_fill */
    CUdeviceptr scratch;            /* shared by all sets, as one caller's is by all its calls */
    size_t scratch_bytes;
} Buffers;

/* What one set takes. */
size_t buffers_set_bytes(const Call *call);

Buffers *buffers_new(const Call *call, int sets, GError **error);
void buffers_free(Buffers *buffers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffers, buffers_free)

/* What they take now, with the saved values and the scratch buffer. */
double buffers_memory(const Buffers *buffers);

/* Where a tensor is in one set, or 0 if it is absent. */
CUdeviceptr buffers_tensor(const Buffers *buffers, int set, int tensor);

/* Makes the scratch buffer at least this large. It may move. */
bool buffers_reserve_scratch(Buffers *buffers, size_t bytes, GError **error);

/* Gives the inputs of every set ordinary values, and saves those of the inouts. */
bool buffers_fill(Buffers *buffers, GError **error);

/* Enqueues the copies that give every set's inouts their saved values back. */
bool buffers_restore(const Buffers *buffers, GError **error);

/* Replaces all that a launch may have written, scratch included, with new memory that is not filled. */
bool buffers_renew_outputs(Buffers *buffers, GError **error);

/* On the simulator, names the first set's tensors, so that it can tell a stray access and count a small tensor once. */
bool buffers_name(const Buffers *buffers, GError **error);

#endif
