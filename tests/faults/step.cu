// A momentum step in place, which also gives the gradient's norm and whether that is above 1, in two kernels, with a
// fault of the caller's choosing.

#include "faults.h"

__device__ unsigned runs;

extern "C" __global__ void update(const T *g, float *p, float *m, float *partials, long long n, float lr, Fault fault) {
    if (fault == TRAPS) __trap();
    float squares = 0;
    for (long long i = blockIdx.x * 32LL + threadIdx.x; i < n; i += gridDim.x * 32LL) {
        const float gradient = float(g[i]), old = m[i], fresh = 0.9f * old + gradient;
        squares += gradient * gradient;
        if (fault != STATE_NOT_STORED) m[i] = fault == STATE_IN_BF16 ? float(__nv_bfloat16(fresh)) : fresh;
        p[i] -= lr * (fault == STALE_STATE_USED ? old : fresh);
        if (fault == EDGE_UPDATED_TWICE && i % 1024 == 1023) p[i] -= lr * fresh;
    }
    for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0u, squares, step);
    if (threadIdx.x == 0) partials[blockIdx.x] = squares + (fault == SCRATCH_TAKEN_FOR_ZERO ? partials[blockIdx.x] : 0);
}

extern "C" __global__ void finish(const float *partials, float *norm, int *sign, int count, Fault fault) {
    double squares = 0;
    for (int i = 0; i < (fault == LAST_PARTIAL_DROPPED ? max(count - 1, 1) : count); i++) squares += partials[i];
    float result = sqrt(squares);
    if (fault == DIFFERS_FROM_RUN_TO_RUN) result = __uint_as_float(__float_as_uint(result) + runs++ % 2);
    *norm = fault == OLD_OUTPUT_THROUGH_MAX ? fmaxf(*norm, result) : result;
    if (result > 1 || fault != FLAG_NEVER_LOWERED) *sign = result > 1 ? 1 : -1;
}
