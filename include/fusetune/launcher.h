/* What stands behind a generated header's functions: it knows the devices, loads binaries on first use, and launches
 * the first variant that is legal. C99 that is also C++. Once a variant is loaded, a launch takes no lock. */
#ifndef FUSETUNE_LAUNCHER_H
#define FUSETUNE_LAUNCHER_H

#include <pthread.h>
#include <stdlib.h>

#include "fusetune/choice.h"
#include "fusetune/runtime.h"

enum { FT_MAX_GPU_NAME = 256, FT_MAX_TENSORS = 64, FT_MAX_DIMS = 64 };

/* An address that is aligned to anything. */
#define FT_SOME_ADDRESS (UINT64_C(1) << 48)

/* Variants that differ only in how they are launched share a binary. */
typedef struct {
    ft_planner *plan;
    const int64_t *params;
    int binary;
    const char *description;
} ft_variant;

typedef enum { FT_NOT_LOADED, FT_LOADED, FT_NOT_FOR_THIS_GPU } ft_state;

typedef struct {
    int state; /* an ft_state; written under the lock, after the module */
    ft_module module;
} ft_slot;

/* One launcher on one device. */
typedef struct {
    const ft_table *table;
    CUdevice device;
    int sms, shared_bytes;
    ft_slot *slots; /* one for each binary */
} ft_resident;

/* An op in one precision. */
typedef struct {
    ft_preparer *prepare;
    const ft_table *tables;
    const ft_variant *variants;
    const ft_binary *binaries;
    int binary_count, dim_count, tensor_count;
    uint64_t optional, deciding; /* a bit for each tensor that may be absent, and for each whose absence can matter */
    ft_resident **residents;     /* FT_MAX_DEVICES of them */
} ft_launcher;

static pthread_mutex_t ft_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread const char *ft_explanation = "";

FT_INLINE CUresult ft_explained(CUresult result, const char *explanation) {
    ft_explanation = explanation;
    return result;
}

FT_INLINE CUresult ft_describe_device(const ft_launcher *launcher, ft_resident *resident) {
    const CUdevice_attribute asked[] = {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN};
    int major = 0, minor = 0;
    int *const answers[] = {&major, &minor, &resident->sms, &resident->shared_bytes};
    char name[FT_MAX_GPU_NAME] = "";
    CUresult result = cuDeviceGetName(name, FT_MAX_GPU_NAME, resident->device);
    for (size_t i = 0; i < sizeof asked / sizeof *asked && result == CUDA_SUCCESS; i++)
        result = cuDeviceGetAttribute(answers[i], asked[i], resident->device);
    resident->table = ft_find_table(launcher->tables, name, 10 * major + minor, resident->sms);
    return result;
}

FT_INLINE CUresult ft_add_resident(const ft_launcher *launcher, CUdevice device) {
    ft_resident *resident =
        (ft_resident *)calloc(1, sizeof *resident + (size_t)launcher->binary_count * sizeof(ft_slot));
    if (!resident) return CUDA_ERROR_OUT_OF_MEMORY;
    resident->device = device;
    resident->slots = (ft_slot *)(resident + 1);
    const CUresult result = ft_describe_device(launcher, resident);
    if (result == CUDA_SUCCESS)
        __atomic_store_n(&launcher->residents[device], resident, __ATOMIC_RELEASE);
    else
        free(resident);
    return result;
}

FT_SHARED CUresult ft_meet_device(const ft_launcher *launcher, CUdevice device) {
    pthread_mutex_lock(&ft_lock);
    const CUresult result = launcher->residents[device] ? CUDA_SUCCESS : ft_add_resident(launcher, device);
    pthread_mutex_unlock(&ft_lock);
    return result;
}

FT_INLINE CUresult ft_find_resident(const ft_launcher *launcher, CUdevice device, ft_resident **resident) {
    if (device < 0 || device >= FT_MAX_DEVICES) return CUDA_ERROR_INVALID_DEVICE;
    *resident = __atomic_load_n(&launcher->residents[device], __ATOMIC_ACQUIRE);
    if (*resident) return CUDA_SUCCESS;
    const CUresult result = ft_meet_device(launcher, device);
    *resident = __atomic_load_n(&launcher->residents[device], __ATOMIC_ACQUIRE);
    return result;
}

FT_INLINE CUresult ft_current_resident(const ft_launcher *launcher, ft_resident **resident) {
    CUdevice device = 0;
    const CUresult result = cuCtxGetDevice(&device);
    return result == CUDA_SUCCESS ? ft_find_resident(launcher, device, resident) : result;
}

/* Only a binary that can never load here is remembered; after any other failure the next call tries again. */
FT_SHARED CUresult ft_fill_slot(const ft_binary *binary, const ft_resident *resident, ft_slot *slot) {
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&ft_lock);
    if (slot->state == FT_NOT_LOADED) {
        result = ft_module_open(&slot->module, binary, resident->device, resident->shared_bytes);
        if (result == CUDA_SUCCESS || result == CUDA_ERROR_NO_BINARY_FOR_GPU)
            __atomic_store_n(&slot->state, result == CUDA_SUCCESS ? FT_LOADED : FT_NOT_FOR_THIS_GPU, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&ft_lock);
    return result;
}

FT_INLINE CUresult ft_need_binary(const ft_launcher *launcher, const ft_resident *resident, int binary) {
    ft_slot *slot = &resident->slots[binary];
    if (__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) == FT_NOT_LOADED) {
        const CUresult result = ft_fill_slot(&launcher->binaries[binary], resident, slot);
        if (result != CUDA_SUCCESS) return result;
    }
    return slot->state == FT_LOADED ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

FT_INLINE const char *ft_plan_variant(const ft_variant *variant, ft_scope *call, uint64_t scratch, ft_plan *plan) {
    call->params = variant->params;
    ft_plan_start(plan, scratch);
    return variant->plan(call, plan);
}

/* `dims` is the call's own array. */
FT_SHARED CUresult ft_launch(const ft_launcher *launcher, CUstream stream, ft_scope *call, int64_t *dims, void *scratch,
                             size_t scratch_bytes) {
    const char *refusal = launcher->prepare(call, dims);
    if (refusal) return ft_explained(CUDA_ERROR_INVALID_VALUE, refusal);
    ft_resident *resident = NULL;
    CUresult result = ft_current_resident(launcher, &resident);
    if (result != CUDA_SUCCESS) return ft_explained(result, "this thread has no usable CUDA context");
    call->sms = resident->sms;

    ft_plan plan;
    for (const short *order = resident->table->choose(call); *order >= 0; order++) {
        const ft_variant *variant = &launcher->variants[*order];
        const ft_binary *binary = &launcher->binaries[variant->binary];
        refusal = ft_plan_variant(variant, call, (uint64_t)(uintptr_t)scratch, &plan);
        if (!refusal) refusal = ft_bind(&plan, binary, resident->shared_bytes);
        if (refusal) continue;
        if (!ft_scratch_suits(&plan, scratch_bytes))
            return ft_explained(CUDA_ERROR_INVALID_VALUE,
                                "the scratch buffer is too small, or not aligned to 256 bytes");
        result = ft_need_binary(launcher, resident, variant->binary);
        if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) continue;
        if (result == CUDA_SUCCESS)
            result = ft_execute(&plan, binary, &resident->slots[variant->binary].module, stream);
        return ft_explained(result, variant->description);
    }
    if (refusal) return ft_explained(CUDA_ERROR_INVALID_VALUE, refusal);
    return ft_explained(CUDA_ERROR_NO_BINARY_FOR_GPU, "the header has no binary for this GPU");
}

/* Any of the variants may be the one that runs, since that depends on the pointers. */
FT_INLINE int64_t ft_most_scratch(const ft_launcher *launcher, const ft_resident *resident, ft_scope *call) {
    int64_t most = 0;
    ft_plan plan;
    call->sms = resident->sms;
    for (const short *order = resident->table->choose(call); *order >= 0; order++)
        if (!ft_plan_variant(&launcher->variants[*order], call, FT_SOME_ADDRESS, &plan))
            most = ft_max(most, plan.scratch_bytes);
    return most;
}

FT_INLINE int64_t ft_most_scratch_on_device(const ft_launcher *launcher, CUdevice device, const ft_scope *given) {
    ft_resident *resident = NULL;
    if (ft_find_resident(launcher, device, &resident) != CUDA_SUCCESS) return 0;
    uint64_t tensors[FT_MAX_TENSORS];
    int64_t dims[FT_MAX_DIMS], most = 0;
    ft_scope call = *given;
    call.tensors = tensors;
    call.dims = dims;

    /* This walks through the subsets of the deciding tensors. */
    uint64_t present = 0;
    do {
        for (int i = 0; i < launcher->tensor_count; i++)
            tensors[i] = (present | ~launcher->optional) >> i & 1 ? FT_SOME_ADDRESS : 0;
        memcpy(dims, given->dims, (size_t)launcher->dim_count * sizeof *dims);
        if (!launcher->prepare(&call, dims)) most = ft_max(most, ft_most_scratch(launcher, resident, &call));
        present = (present - launcher->deciding) & launcher->deciding;
    } while (present);
    return most;
}

/* For the current context's device or, before there is a context, for any device. */
FT_SHARED size_t ft_scratch_needed(const ft_launcher *launcher, const ft_scope *call) {
    CUdevice device = 0;
    if (cuCtxGetDevice(&device) == CUDA_SUCCESS) return (size_t)ft_most_scratch_on_device(launcher, device, call);
    int count = 0;
    int64_t most = 0;
    if (cuInit(0) != CUDA_SUCCESS || cuDeviceGetCount(&count) != CUDA_SUCCESS) return 0;
    for (int i = 0; i < count && cuDeviceGet(&device, i) == CUDA_SUCCESS; i++)
        most = ft_max(most, ft_most_scratch_on_device(launcher, device, call));
    return (size_t)most;
}

/* A lazy driver puts a kernel into a context only when that is asked for. */
FT_INLINE CUresult ft_preload_kernels(const ft_binary *binary, const ft_module *module) {
    CUresult result = CUDA_SUCCESS;
    for (int i = 0; i < binary->binding_count && result == CUDA_SUCCESS; i++) {
        CUfunction function = NULL;
        if (binary->bindings[i].signature) result = cuKernelGetFunction(&function, module->kernels[i]);
    }
    return result;
}

FT_INLINE CUresult ft_preload_variant(const ft_launcher *launcher, const ft_resident *resident, int variant) {
    const int index = launcher->variants[variant].binary;
    const ft_binary *binary = &launcher->binaries[index];
    if (binary->multiplier && binary->multiplier->open(binary->multiplier)) return CUDA_SUCCESS; /* it will not run */
    CUresult result = ft_need_binary(launcher, resident, index);
    for (int piece = FT_OWN; piece < binary->piece_count && result == CUDA_SUCCESS; piece++)
        result =
            ft_preload_kernels(ft_binary_piece(binary, piece), ft_module_piece(&resident->slots[index].module, piece));
    return ft_explained(result, launcher->variants[variant].description);
}

FT_INLINE CUresult ft_preload_table(const ft_launcher *launcher, const ft_resident *resident, const ft_table *table) {
    CUresult result = CUDA_SUCCESS;
    for (int i = 0; i < table->variant_count && result == CUDA_SUCCESS; i++)
        result = ft_preload_variant(launcher, resident, table->first_variant + i);
    return result;
}

/* The driver takes long over the portable default's PTX, so that is left alone if the GPU has a default of its own. */
FT_SHARED CUresult ft_preload(const ft_launcher *launcher) {
    ft_resident *resident = NULL;
    CUresult result = ft_current_resident(launcher, &resident);
    if (result != CUDA_SUCCESS) return ft_explained(result, "this thread has no usable CUDA context");
    const ft_table *table = resident->table;
    result = ft_preload_table(launcher, resident, table);
    if (result == CUDA_SUCCESS ? table->has_default : result != CUDA_ERROR_NO_BINARY_FOR_GPU) return result;
    while (table->name) table++;
    return ft_preload_table(launcher, resident, table);
}

FT_SHARED CUresult ft_unload(const ft_launcher *launcher) {
    CUresult first_failure = CUDA_SUCCESS;
    pthread_mutex_lock(&ft_lock);
    for (int device = 0; device < FT_MAX_DEVICES; device++) {
        ft_resident *resident = launcher->residents[device];
        for (int i = 0; resident && i < launcher->binary_count; i++) {
            if (resident->slots[i].state != FT_LOADED) continue;
            const CUresult result = ft_module_close(&resident->slots[i].module);
            if (first_failure == CUDA_SUCCESS) first_failure = result;
        }
        free(resident);
        launcher->residents[device] = NULL;
    }
    pthread_mutex_unlock(&ft_lock);
    return first_failure;
}

/* Goes through a list that ends with NULL, and gives the first failure. */
FT_INLINE CUresult ft_for_each(const ft_launcher *const *launchers, CUresult (*action)(const ft_launcher *)) {
    CUresult first_failure = CUDA_SUCCESS;
    for (; *launchers; launchers++) {
        const CUresult result = action(*launchers);
        if (first_failure == CUDA_SUCCESS) first_failure = result;
    }
    return first_failure;
}

#endif
