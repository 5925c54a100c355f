// The checker's own kernels: they fill inputs and inspect outputs where the data are. Each strides over the whole grid.

#include "harness/gpu/judge.h"
#include "harness/gpu/pattern.h"
#include "harness/gpu/window.h"

__device__ int64_t first_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int64_t grid_size() { return gridDim.x * blockDim.x; }

extern "C" __global__ void fill(void *data, const __grid_constant__ Window window,
                                const __grid_constant__ Filling filling) {
    for (int64_t i = first_index(); i < window.count; i += grid_size()) {
        const int64_t offset = window_offset(&window, i);
        element_store(filling.dtype, data, offset, filling_value(&filling, offset));
    }
}

// A sum, so that the order in which threads arrive does not matter.
extern "C" __global__ void checksum(Tally *tally, const uint64_t *words, int64_t count) {
    uint64_t sum = 0;
    for (int64_t i = first_index(); i < count; i += grid_size()) sum += random_bits(words[i], i);
    if (sum) atomicAdd(&tally->sum, sum);
}

extern "C" __global__ void count_poison(Tally *tally, const void *data, Dtype dtype,
                                        const __grid_constant__ Window window) {
    uint64_t count = 0;
    for (int64_t i = first_index(); i < window.count; i += grid_size())
        count += is_poison(dtype, element_load_bits(dtype, data, window_offset(&window, i)));
    if (count) atomicAdd(&tally->sum, count);
}

extern "C" __global__ void compare(Tally *tally, const void *data, Dtype dtype, const __grid_constant__ Window window,
                                   const Expected *expected) {
    uint64_t wrong = 0, worst = 0;
    for (int64_t i = first_index(); i < window.count; i += grid_size()) {
        const double ratio = error_ratio(dtype, element_load_bits(dtype, data, window_offset(&window, i)), expected[i]);
        wrong += ratio > 1;
        worst = max(worst, uint64_t(__float_as_uint(__double2float_ru(ratio))) << 32 | ~uint32_t(i));
    }
    if (wrong) atomicAdd(&tally->sum, wrong);
    if (worst) atomicMax(&tally->worst, worst);
}
