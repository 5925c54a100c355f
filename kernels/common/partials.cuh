// The kernel that finishes sums down columns, in an order that depends only on the number of partial sums.
#pragma once

#include "base.cuh"

constexpr int PARTIAL_WARPS = 16, PARTIAL_THREADS = PARTIAL_WARPS * WARP;

// out[column] = the sum over i of partials[tensor][i][column], for up to three tensors. A NULL output is skipped.
// Grid: ceil_div(width, 32) by the number of tensors. Block: 32 by 16.
KERNEL(PARTIAL_THREADS)
sum_partials(const float *__restrict__ partials, int count, Index width, float *out0, float *out1, float *out2) {
    __shared__ float of_warp[PARTIAL_WARPS][WARP];
    float *out = blockIdx.y == 0 ? out0 : blockIdx.y == 1 ? out1 : out2;
    if (!out) return;

    const Index column = Index(blockIdx.x) * WARP + threadIdx.x;
    float total = 0.0f;
    if (column < width) {
        const float *first = partials + Index(blockIdx.y) * count * width + column;
#pragma unroll 4
        for (int i = threadIdx.y; i < count; i += PARTIAL_WARPS) total += first[i * width];
    }
    of_warp[threadIdx.y][threadIdx.x] = total;
    __syncthreads();

    if (threadIdx.y > 0 || column >= width) return;
#pragma unroll
    for (int warp = 1; warp < PARTIAL_WARPS; warp++) total += of_warp[warp][threadIdx.x];
    out[column] = total;
}
