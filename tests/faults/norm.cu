// Layer norm with a block for each row, and a fault of the caller's choosing.

#include "faults.h"

constexpr int WARPS = THREADS / 32;

__device__ float warp_sum(float value, Fault fault) {
    __shared__ volatile float lanes[THREADS];
    if (fault == NO_WARP_SYNC) {
        lanes[threadIdx.x] = value;
        value = (value + lanes[threadIdx.x ^ 1]) / 2;
    }
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
    return value;
}

__device__ float block_sum(float value, Fault fault) {
    __shared__ float partial[WARPS + 1];
    value = warp_sum(value, fault);
    if (fault != NO_BARRIER_BEFORE_REUSE) __syncthreads();
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    if (fault != NO_BARRIER_BEFORE_READ) __syncthreads();

    const int count = WARPS + (fault == SHARED_NEVER_WRITTEN) - (fault == LAST_WARP_LEFT_OUT);
    float total = 0;
    for (int warp = 0; warp < count; warp++) total += partial[warp];
    return total;
}

__device__ float as_f16(float value) { return float(__half(value)); }

__device__ float inverse_deviation(float variance, float eps, Fault fault) {
    if (fault == WRONG_EPSILON) eps /= 10;
    if (fault == EPSILON_BUILT_IN) eps = 1e-5f;
    const float rstd = fault == EPSILON_OUTSIDE_ROOT ? 1 / (sqrtf(variance) + eps) : rsqrtf(variance + eps);
    return fault == COARSE_RSQRT ? __uint_as_float(__float_as_uint(rstd) & ~0x7ffu) : rstd;
}

__device__ T narrow(float value, Fault fault) {
    if (fault != TRUNCATES || sizeof(T) == 4) return T(value);
    const bool is_f16 = float(T(1.001f)) != 1;
    return T(is_f16 ? float(__float2half_rz(value)) : float(__float2bfloat16_rz(value)));
}

__device__ void misbehave(T *x, T *y, long long count, Fault fault) {
    if (fault == DIVERGENT_BARRIER && threadIdx.x % 2) __syncthreads();
    while (fault == ENDLESS_LOOP && *(volatile unsigned char *)x < 256 + threadIdx.x) __nanosleep(1);
    if (blockIdx.x > 0 || threadIdx.x > 0) return;
    if (fault == STORE_PAST_END) y[count] = T(0.0f);
    if (fault == STORE_BEFORE_START) y[-1] = T(0.0f);
    if (fault == LOAD_PAST_END) (void)*(volatile unsigned char *)(x + count);
    if (fault == MISALIGNED_LOAD && count >= 4) (void)*(volatile unsigned long long *)x;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    norm_rows(T *all_x, const T *gamma, const T *beta, T *all_y, float *means, float *rstds, long long rows,
              long long cols, float eps, Fault fault) {
    misbehave(all_x, all_y, rows * cols, fault);
    if (fault == DOES_NOTHING) return;
    if (fault == ODD_ROW_DROPPED) rows &= ~1;
    if (fault == GRID_NOT_STRIDED) rows = min(rows, (long long)gridDim.x);

    float sum = 0;
    for (long long row = blockIdx.x; row < rows; row += gridDim.x) {
        T *x = all_x + (fault == ROW_IN_16_BITS ? (unsigned short)row : row) * cols, *y = all_y + row * cols;
        if (fault != SUM_KEPT_BETWEEN_ROWS) sum = 0;
        for (long long i = threadIdx.x; i < (fault == TAIL_NOT_SUMMED ? cols / 4 * 4 : cols); i += THREADS)
            sum = fault == SUM_IN_16_BITS ? as_f16(sum + float(x[i])) : sum + float(x[i]);
        const float mean = block_sum(sum, fault) / cols;

        float squares = 0;
        for (long long i = threadIdx.x; i < cols; i += THREADS) {
            const float centred = float(x[i]) - (fault == ONE_PASS_VARIANCE ? 0 : mean);
            squares += fault == SQUARE_IN_F16 ? as_f16(centred * centred) : centred * centred;
        }
        float variance = block_sum(squares, fault) / (fault == UNBIASED_VARIANCE ? max(cols - 1, 1LL) : cols);
        if (fault == ONE_PASS_VARIANCE) variance = fmaxf(variance - mean * mean, 0);
        const float rstd = inverse_deviation(variance, eps, fault);
        if (threadIdx.x == 0) {
            means[row] = mean;
            rstds[row] = fault == SAVES_STD_NOT_RSTD ? 1 / rstd : rstd;
        }

        for (long long i = threadIdx.x; i < (fault == TAIL_NOT_STORED ? cols / 4 * 4 : cols); i += THREADS) {
            float value = (float(x[i]) - mean) * rstd;
            if (fault == INPUT_OVERWRITTEN) x[i] = T(value);
            if (fault == ROUNDS_TWICE) value = float(T(value));
            value *= float(gamma[fault == GAMMA_BY_THREAD ? threadIdx.x : i]);
            if ((beta || fault == ABSENT_BETA_READ) && fault != BETA_IGNORED) value += float(beta[i]);
            if (fault == ADDS_TO_OUTPUT) value += float(y[i]);
            y[i] = narrow(value, fault);
        }
    }
}
