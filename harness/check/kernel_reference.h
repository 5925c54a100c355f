/* A plain CUDA kernel in the place of a C reference. For use in a worker whose device is open. */
#ifndef HARNESS_CHECK_KERNEL_REFERENCE_H
#define HARNESS_CHECK_KERNEL_REFERENCE_H

#include "harness/op/call.h"

/* The same call as the reference kernel gets it, with T widened to f32. */
Call kernel_reference_call(const Call *call);

/* Inputs and outputs are as an evaluation holds them, and NULL where a tensor is absent or lacks that role. */
bool kernel_reference_run(const Call *call, const void *const *inputs, double *const *outputs, GError **error);

#endif
