/* Checks and executes plans. The harness compiles this text and every generated header contains it, so a tuned call is
 * launched by the code that launched it when it was checked and timed. It is C99 and also C++.
 *
 *     a planner, translated from a manifest, turns a call and a variant's params into steps
 *     ft_bind judges the steps against the GPU and the binary, and converts their arguments
 *     ft_execute enqueues them
 *
 * A step that calls another op becomes that op's steps, in the same plan.
 * Nothing is enqueued until every step has passed. A refusal is a string that says why; NULL means none. */
#ifndef FUSETUNE_RUNTIME_H
#define FUSETUNE_RUNTIME_H

#include <cuda.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "fusetune/arithmetic.h"
#include "fusetune/product.h"

/* A program that loads the driver at run time defines this to reach its own function pointers. */
#ifndef FT_DRIVER
#define FT_DRIVER(function) function
#endif

enum { FT_MAX_STEPS = 64, FT_MAX_VALUES = 1024, FT_SCRATCH_ALIGN = 256 };
enum { FT_OWN = -1 };
enum { FT_MAX_THREADS = 1024, FT_MAX_BLOCK_Z = 64, FT_MAX_GRID_YZ = 65535, FT_MAX_DEVICES = 64 };

typedef enum {
    FT_STEP_KERNEL,
    FT_STEP_SYMBOL, /* copies values[1] bytes from the address values[0] into a __constant__ variable */
    FT_STEP_PRODUCT,
} ft_step_kind;

typedef struct {
    ft_step_kind kind;
    int piece;        /* whose step it is: FT_OWN, or a position among the binary's pieces */
    int binding;      /* its position among all the steps that its design can have */
    int first, count; /* its part of the plan's values */
    int64_t grid[3], block[3], shared_bytes;
} ft_step;

/* Large, but never cleared or copied: only what a planner writes is read. */
typedef struct {
    uint64_t scratch;                     /* the buffer's address */
    int64_t scratch_bytes, scratch_taken; /* the most that is ever taken, and what is now */
    int piece, step_count, value_count;
    ft_step steps[FT_MAX_STEPS];
    ft_value values[FT_MAX_VALUES + 1]; /* the driver may read a last struct's padding */
    void *arguments[FT_MAX_VALUES];     /* from a step's `first` on, what cuLaunchKernel takes */
} ft_plan;

/* Takes a valid call, in a scope that has not failed. */
typedef const char *ft_planner(const ft_scope *call, ft_plan *__restrict plan);

/* What one binary offers to one step. A signature has a letter for each value, which says what the kernel takes:
 *
 *     8         all 64 bits as they are
 *     1 2 4     a signed integer of that many bytes
 *     B S U     an unsigned one of 1, 2 or 4 bytes
 *     d f h b   double, float, __half or __nv_bfloat16
 *
 * Before a letter, `i` or `u` first makes a double of a signed or an unsigned integer, and `+` refuses a value whose
 * top bit is set. Braces enclose the fields of a struct. */
typedef struct {
    const char *symbol;
    const char *signature; /* NULL if the symbol is not a kernel */
    int max_threads, shared_bytes;
    bool has_dynamic_shared;
} ft_binding;

typedef struct ft_binary {
    const void *cubin, *ptx; /* either may be NULL */
    const ft_binding *bindings;
    int binding_count;
    const struct ft_binary *pieces; /* the binaries of the ops that it calls, which have no pieces themselves */
    int piece_count;
    const ft_multiplier *multiplier; /* for its products and those of its pieces; NULL if there are none */
} ft_binary;

/* A binary, loaded for one device. It serves every context there. */
typedef struct ft_module {
    CUlibrary library;
    CUkernel kernels[FT_MAX_STEPS];
    struct ft_module *pieces;
    int piece_count;
} ft_module;

FT_INLINE const ft_binary *ft_binary_piece(const ft_binary *binary, int piece) {
    return piece == FT_OWN ? binary : &binary->pieces[piece];
}

FT_INLINE const ft_module *ft_module_piece(const ft_module *module, int piece) {
    return piece == FT_OWN ? module : &module->pieces[piece];
}

/* For planners. */

FT_INLINE void ft_plan_start(ft_plan *plan, uint64_t scratch) {
    plan->scratch = scratch;
    plan->scratch_bytes = plan->scratch_taken = 0;
    plan->piece = FT_OWN;
    plan->step_count = plan->value_count = 0;
}

FT_INLINE uint64_t ft_reserve(ft_scope *s, ft_plan *plan, int64_t bytes) {
    const int64_t offset = ft_add(s, plan->scratch_taken, FT_SCRATCH_ALIGN - 1) & -(int64_t)FT_SCRATCH_ALIGN;
    plan->scratch_taken = ft_add(s, offset, bytes);
    plan->scratch_bytes = ft_max(plan->scratch_bytes, plan->scratch_taken);
    return plan->scratch + (uint64_t)offset;
}

FT_INLINE ft_step *ft_add_step(ft_plan *plan, ft_step_kind kind, int binding, int value_count) {
    ft_step *step = &plan->steps[plan->step_count++];
    step->kind = kind;
    step->piece = plan->piece;
    step->binding = binding;
    step->first = plan->value_count;
    step->count = value_count;
    plan->value_count += value_count;
    return step;
}

FT_INLINE void ft_add_symbol(ft_plan *plan, int binding, uint64_t address, int64_t bytes) {
    if (!bytes) return;
    ft_value *values = &plan->values[ft_add_step(plan, FT_STEP_SYMBOL, binding, 2)->first];
    values[0].u64 = address;
    values[1].i64 = bytes;
}

/* Returns the values, for the planner to fill in. */
FT_INLINE ft_value *ft_add_product(ft_plan *plan, int binding) {
    ft_value *values = &plan->values[ft_add_step(plan, FT_STEP_PRODUCT, binding, FT_PRODUCT_VALUES)->first];
    memset(&values[FT_PRODUCT_ALGORITHM], 0, FT_ALGORITHM_VALUES * sizeof *values);
    return values;
}

/* NULL for an empty grid, which launches nothing. */
FT_INLINE ft_step *ft_add_kernel(ft_plan *plan, int binding, int value_count, int64_t x, int64_t y, int64_t z) {
    if (!x || !y || !z) return NULL;
    ft_step *step = ft_add_step(plan, FT_STEP_KERNEL, binding, value_count);
    step->grid[0] = x;
    step->grid[1] = y;
    step->grid[2] = z;
    return step;
}

/* Returns the values, for the planner to fill in. */
FT_INLINE ft_value *ft_set_block(ft_plan *plan, ft_step *step, int64_t x, int64_t y, int64_t z, int64_t shared_bytes) {
    step->block[0] = x;
    step->block[1] = y;
    step->block[2] = z;
    step->shared_bytes = shared_bytes;
    return &plan->values[step->first];
}

/* A part, which is a step that calls another op, has these params. Those of that op's variant come last. */
enum { FT_PART_PIECE, FT_PART_DESIGN, FT_PART_PARAMS };

/* Adds the steps of a valid call of another op, given that op's planner for each design. Its scratch is free again
 * afterwards, since a stream runs one step at a time. */
FT_INLINE const char *ft_plan_part(ft_plan *plan, ft_planner *const *planners, const int64_t *params, ft_scope *call) {
    const int64_t taken = plan->scratch_taken;
    call->params = params + FT_PART_PARAMS;
    plan->piece = (int)params[FT_PART_PIECE];
    const char *refusal = planners[params[FT_PART_DESIGN]](call, plan);
    plan->piece = FT_OWN;
    plan->scratch_taken = taken;
    return refusal;
}

/* Arguments. Hosts are little-endian, so a narrow value is the low bytes of its ft_value. */

/* The bits of the nearest 16-bit float, ties to even. */
FT_INLINE uint64_t ft_narrow_real(ft_value value, int fraction_bits) {
    const uint64_t sign = value.u64 >> 63 << 15, infinity = 0x7fffU >> fraction_bits << fraction_bits;
    const uint64_t fraction = value.u64 << 12 >> 12;
    if (value.f64 != value.f64) return 0x7fff;
    const int64_t exponent = (int64_t)(value.u64 << 1 >> 53) - 1023 + ((1 << (14 - fraction_bits)) - 1);
    const int64_t dropped = 52 - fraction_bits + ft_max(1 - exponent, 0);
    if (dropped > 53) return sign;
    const uint64_t exact = ((uint64_t)ft_max(exponent, 1) << 52) + fraction;
    const uint64_t rounded = (exact + (UINT64_C(1) << (dropped - 1)) - 1 + (exact >> dropped & 1)) >> dropped;
    return sign | (rounded < infinity ? rounded : infinity);
}

/* Converts a value as the letters at the cursor say, and moves past them. Gives its size, or 0 if it does not fit. */
FT_INLINE size_t ft_convert(const char **cursor, ft_value *value) {
    float single;
    for (;;) {
        switch (*(*cursor)++) {
        case '4': return value->i64 == (int32_t)value->i64 ? 4 : 0;
        case '2': return value->i64 == (int16_t)value->i64 ? 2 : 0;
        case '1': return value->i64 == (int8_t)value->i64 ? 1 : 0;
        case 'U': return value->u64 <= UINT32_MAX ? 4 : 0;
        case 'S': return value->u64 <= UINT16_MAX ? 2 : 0;
        case 'B': return value->u64 <= UINT8_MAX ? 1 : 0;
        case 'h': value->u64 = ft_narrow_real(*value, 10); return 2;
        case 'b': value->u64 = ft_narrow_real(*value, 7); return 2;
        case 'f':
            single = (float)value->f64;
            memcpy(value, &single, sizeof single);
            return sizeof single;
        case 'i': value->f64 = (double)value->i64; break;
        case 'u': value->f64 = (double)value->u64; break;
        case '+':
            if (value->i64 < 0) return 0;
            break;
        default: return 8;
        }
    }
}

/* Packs a struct over its own values: no field is wider than a value, so none is overwritten before it is read. Returns
 * the value after the last field, or NULL if a field does not fit. */
FT_INLINE ft_value *ft_pack_struct(const char **cursor, ft_value *value) {
    char *start = (char *)value;
    size_t offset = 0;
    for (++*cursor; **cursor != '}'; value++) {
        const size_t size = ft_convert(cursor, value);
        if (!size) return NULL;
        offset = (offset + size - 1) & ~(size - 1);
        memmove(start + offset, value, size);
        offset += size;
    }
    ++*cursor;
    return value;
}

FT_INLINE bool ft_bind_arguments(const char *signature, ft_value *value, void **arguments) {
    while (*signature) {
        *arguments++ = value;
        if (*signature == '8') {
            signature++;
            value++;
        } else if (*signature == '{') {
            value = ft_pack_struct(&signature, value);
            if (!value) return false;
        } else if (!ft_convert(&signature, value++)) {
            return false;
        }
    }
    return true;
}

/* Legality. */

FT_INLINE bool ft_outside(int64_t value, int64_t most) { return (uint64_t)value - 1 >= (uint64_t)most; }

/* `shared_bytes` is the most dynamic shared memory that a block of this kernel may have. */
FT_INLINE const char *ft_judge_launch(const ft_step *step, int max_threads, int shared_bytes) {
    const int64_t *grid = step->grid, *block = step->block;
    if (ft_outside(grid[0], INT32_MAX) || ft_outside(grid[1], FT_MAX_GRID_YZ) || ft_outside(grid[2], FT_MAX_GRID_YZ))
        return "the grid is outside the GPU's limits";
    if (ft_outside(block[0], FT_MAX_THREADS) || ft_outside(block[1], FT_MAX_THREADS) ||
        ft_outside(block[2], FT_MAX_BLOCK_Z) || block[0] * block[1] * block[2] > FT_MAX_THREADS)
        return "the block is outside the GPU's limits";
    if (block[0] * block[1] * block[2] > max_threads)
        return "the block has more threads than the kernel's launch bounds or registers allow";
    if (step->shared_bytes < 0 || step->shared_bytes > shared_bytes)
        return "the shared memory is outside the GPU's limits";
    return NULL;
}

/* `shared_bytes` is the most that a block may opt in to on this GPU. A plan is bound once. */
FT_INLINE const char *ft_bind(ft_plan *plan, const ft_binary *binary, int shared_bytes) {
    for (const ft_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind == FT_STEP_PRODUCT) {
            const char *refusal = ft_bind_product(binary->multiplier, &plan->values[step->first]);
            if (refusal) return refusal;
        }
        if (step->kind != FT_STEP_KERNEL) continue;
        const ft_binding *binding = &ft_binary_piece(binary, step->piece)->bindings[step->binding];
        const char *refusal = ft_judge_launch(step, binding->max_threads, shared_bytes - binding->shared_bytes);
        if (refusal) return refusal;
        if (!ft_bind_arguments(binding->signature, &plan->values[step->first], &plan->arguments[step->first]))
            return "an integer argument does not fit the kernel's parameter";
    }
    return NULL;
}

FT_INLINE bool ft_scratch_suits(const ft_plan *plan, size_t bytes) {
    if (plan->scratch_bytes == 0) return true;
    return plan->scratch && !ft_misaligned(plan->scratch, FT_SCRATCH_ALIGN) && (uint64_t)plan->scratch_bytes <= bytes;
}

/* Loading and executing. */

/* Opting in once, to all the shared memory there is, leaves nothing for a launch to do or for threads to race on. The
 * driver is asked for the static part, which may differ from the assembler's figure where it has compiled the PTX. */
FT_INLINE CUresult ft_find_kernel(CUkernel *kernel, CUlibrary library, const ft_binding *binding, CUdevice device,
                                  int shared_bytes) {
    int static_bytes = 0;
    CUresult result = FT_DRIVER(cuLibraryGetKernel)(kernel, library, binding->symbol);
    if (result == CUDA_SUCCESS)
        result = FT_DRIVER(cuKernelGetAttribute)(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *kernel, device);
    if (result != CUDA_SUCCESS || !binding->has_dynamic_shared) return result;
    return FT_DRIVER(cuKernelSetAttribute)(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes - static_bytes,
                                           *kernel, device);
}

FT_INLINE CUresult ft_module_open_image(ft_module *module, const ft_binary *binary, const void *image, CUdevice device,
                                        int shared_bytes) {
    CUresult result = FT_DRIVER(cuLibraryLoadData)(&module->library, image, NULL, NULL, 0, NULL, NULL, 0);
    if (result != CUDA_SUCCESS) return result;
    for (int i = 0; i < binary->binding_count && result == CUDA_SUCCESS; i++)
        if (binary->bindings[i].signature)
            result = ft_find_kernel(&module->kernels[i], module->library, &binary->bindings[i], device, shared_bytes);
    if (result != CUDA_SUCCESS) FT_DRIVER(cuLibraryUnload)(module->library);
    return result;
}

/* Loads the cubin, or the PTX if the driver refuses that. A lazy driver may refuse only when asked for a kernel. */
FT_INLINE CUresult ft_module_open_own(ft_module *module, const ft_binary *binary, CUdevice device, int shared_bytes) {
    CUresult result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (binary->cubin) result = ft_module_open_image(module, binary, binary->cubin, device, shared_bytes);
    if (result != CUDA_SUCCESS && binary->ptx)
        result = ft_module_open_image(module, binary, binary->ptx, device, shared_bytes);
    return result;
}

FT_INLINE CUresult ft_module_close(ft_module *module) {
    CUresult first_failure = CUDA_SUCCESS;
    for (int piece = FT_OWN; piece < module->piece_count; piece++) {
        const CUresult result = FT_DRIVER(cuLibraryUnload)(ft_module_piece(module, piece)->library);
        if (first_failure == CUDA_SUCCESS) first_failure = result;
    }
    free(module->pieces);
    return first_failure;
}

/* Loads the binary with all of its pieces, or nothing. */
FT_INLINE CUresult ft_module_open(ft_module *module, const ft_binary *binary, CUdevice device, int shared_bytes) {
    module->pieces = NULL;
    module->piece_count = 0;
    CUresult result = ft_module_open_own(module, binary, device, shared_bytes);
    if (result != CUDA_SUCCESS || binary->piece_count == 0) return result;

    module->pieces = (ft_module *)calloc((size_t)binary->piece_count, sizeof(ft_module));
    if (!module->pieces) result = CUDA_ERROR_OUT_OF_MEMORY;
    for (int i = 0; i < binary->piece_count && result == CUDA_SUCCESS; i++) {
        result = ft_module_open_own(&module->pieces[i], &binary->pieces[i], device, shared_bytes);
        module->piece_count += result == CUDA_SUCCESS;
    }
    if (result != CUDA_SUCCESS) ft_module_close(module);
    return result;
}

FT_INLINE CUresult ft_copy_to_symbol(const ft_module *module, const char *symbol, const ft_value *values,
                                     CUstream stream) {
    CUdeviceptr address = 0;
    size_t size = 0;
    const CUresult result = FT_DRIVER(cuLibraryGetGlobal)(&address, &size, module->library, symbol);
    if (result != CUDA_SUCCESS) return result;
    if (values[1].u64 > size) return CUDA_ERROR_INVALID_VALUE;
    return FT_DRIVER(cuMemcpyDtoDAsync)(address, values[0].u64, values[1].u64, stream);
}

FT_INLINE CUresult ft_execute_step(ft_plan *plan, const ft_step *step, const ft_binary *binary, const ft_module *whole,
                                   CUstream stream) {
    const ft_module *module = ft_module_piece(whole, step->piece);
    const ft_value *values = &plan->values[step->first];
    switch (step->kind) {
    case FT_STEP_KERNEL:
        return FT_DRIVER(cuLaunchKernel)((CUfunction)module->kernels[step->binding], (unsigned)step->grid[0],
                                         (unsigned)step->grid[1], (unsigned)step->grid[2], (unsigned)step->block[0],
                                         (unsigned)step->block[1], (unsigned)step->block[2],
                                         (unsigned)step->shared_bytes, stream, &plan->arguments[step->first], NULL);
    case FT_STEP_SYMBOL:
        return ft_copy_to_symbol(module, ft_binary_piece(binary, step->piece)->bindings[step->binding].symbol, values,
                                 stream);
    case FT_STEP_PRODUCT: return binary->multiplier->enqueue(binary->multiplier, values, stream);
    }
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* Enqueues a bound plan, and stops at the first error. */
FT_INLINE CUresult ft_execute(ft_plan *plan, const ft_binary *binary, const ft_module *module, CUstream stream) {
    CUresult result = CUDA_SUCCESS;
    for (const ft_step *step = plan->steps; step < plan->steps + plan->step_count && result == CUDA_SUCCESS; step++)
        result = ft_execute_step(plan, step, binary, module, stream);
    return result;
}

#endif
