// Scaled softmax with a warp for each row, and a fault of the caller's choosing. An entry of -inf is masked.

#include "faults.h"

__device__ float score(const T *x, long long i, long long cols, float scale, Fault fault) {
    const float minus_infinity = __int_as_float(0xff800000);
    if (i >= cols) return fault == PADDING_COUNTED ? 0 : minus_infinity;
    const float value = float(x[i]) * (fault == SCALE_IGNORED ? 1 : scale);
    if (fault == MASK_AS_MINUS_10000 && value == minus_infinity) return -10000;
    return fault == NAN_SWALLOWED ? fmaxf(value, minus_infinity) : value;
}

__device__ float weight(float value, float most, Fault fault) {
    if (isinf(value) && value < 0) return 0;
    const float result = fault == SHORT_LOG2E ? exp2f((value - most) * 1.44f) : expf(value - most);
    return fault == EXP_IN_16_BITS ? float(__nv_bfloat16(result)) : result;
}

extern "C" __global__ void softmax_rows(const T *x, T *y, long long cols, float scale, Fault fault) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    const long long padded = (cols + 31) / 32 * 32;

    float most = fault == MAX_STARTS_AT_ZERO ? 0 : score(x, 0, cols, scale, fault);
    for (long long i = threadIdx.x; i < padded; i += 32) most = fmaxf(most, score(x, i, cols, scale, fault));
    for (int step = 16; step > 0; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, step));
    if (fault == MAX_NOT_SUBTRACTED) most = 0;

    float sum = 0;
    for (long long i = threadIdx.x; i < padded; i += 32) sum += weight(score(x, i, cols, scale, fault), most, fault);
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (fault == EPSILON_IN_DENOMINATOR) sum += 1e-3f;

    for (long long i = threadIdx.x; i < cols; i += 32) {
        const float share = weight(score(x, i, cols, scale, fault), most, fault) / sum;
        const bool zero =
            (sum == 0 && fault != DEAD_ROW_IS_NAN) || (fault == SMALL_RESULTS_FLUSHED && share < 0x1p-14f);
        y[i] = T(zero ? 0 : share);
    }
}
