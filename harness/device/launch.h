/* Loads a variant into the open device and runs its plan, through the runtime that generated headers contain. */
#ifndef HARNESS_DEVICE_LAUNCH_H
#define HARNESS_DEVICE_LAUNCH_H

#include "harness/compile/binary.h"
#include "harness/device/driver.h"

typedef struct Program Program;

/* Loads the cubin, or the PTX if the driver refuses that. The variant's op must outlive the program. */
Program *program_load(const Variant *variant, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

const Variant *program_variant(const Program *program);

/* Enqueues the call's steps on the device's stream, planned for `gpu`, and does not wait. An absent tensor is 0. Here
 * and below, the call's op is the variant's. */
bool program_launch(const Program *program, const Call *call, const Gpu *gpu, const CUdeviceptr *tensors,
                    CUdeviceptr scratch, size_t scratch_bytes, GError **error);

/* Why this binary cannot run this call, or NULL: plan_judge's reasons, and those that only the binary shows, such as an
 * argument that does not fit or too many registers for the block. Needs no device. The caller frees it. */
char *variant_refusal(const Variant *variant, const Call *call, const Gpu *gpu);

/* The same on the open device, where cuBLASLt has its say too. That loads it, which can take seconds. */
const char *program_refusal(const Program *program, const Call *call, const Gpu *gpu);

/* Bad input if the manifest's launches and the kernels' parameters disagree in number or kind. Needs no device. */
bool variant_check_signature(const Variant *variant, GError **error);

#endif
