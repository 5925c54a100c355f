#include "edit.h"

#ifndef STRIDE
#define STRIDE 1
#endif
#ifndef TILE
#define TILE (BLOCK * STRIDE)
#endif
#ifndef FACTOR
#define FACTOR 2
#endif

__device__ float4 load(const float4 *group) {
#if defined(SCALAR_LOADS)
    const volatile float *items = &group->x;
    return {items[0], items[1], items[2], items[3]};
#elif defined(SECOND_READ)
    const float4 first = *group, second = __ldcv(group);
    return {first.x, first.y, first.z, first.w == second.w ? first.w : second.x + second.y + second.z + second.w};
#else
    return *group;
#endif
}

__device__ float through_shared(float value) {
    __shared__ volatile float tile[TILE];
    volatile float &slot = tile[threadIdx.x * STRIDE];
    slot = value;
#ifdef SPILL
    // More values are live at once than the launch bounds leave registers for.
    float held[40];
    for (int i = 0; i < 40; i++) held[i] = slot;
    for (int i = 0; i < 40; i++) slot = held[i];
#endif
    return slot;
}

extern "C" __global__ void __launch_bounds__(BLOCK, 2048 / BLOCK) twice(const float4 *x, float4 *y, long long groups) {
#ifdef ONE_BLOCK
    const long long first = blockIdx.x == 0 ? threadIdx.x : groups, step = BLOCK;
#else
    const long long first = blockIdx.x * (long long)BLOCK + threadIdx.x, step = gridDim.x * (long long)BLOCK;
#endif
    for (long long i = first; i < groups; i += step) {
        const float4 in = load(x + i);
        y[i] = {FACTOR * through_shared(in.x), 2 * in.y, 2 * in.z, 2 * in.w};
    }
}
