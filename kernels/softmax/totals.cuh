// The sum of a long vector, in a fixed order: each block stores its share, and if there are several, one more block
// of sum_floats adds those.
#pragma once

#include "../common/reduce.cuh"

constexpr int TOTAL_THREADS = 256;

// totals[blockIdx.x] = this block's share of the sum of term(i) over i < count.
template <class Term>
DEVICE void store_block_total(Index count, float *totals, Term term) {
    const Index step = Index(gridDim.x) * TOTAL_THREADS;
    double mine = 0.0;
#pragma unroll 4
    for (Index i = Index(blockIdx.x) * TOTAL_THREADS + threadIdx.x; i < count; i += step) mine += term(i);
    const float total = Group<TOTAL_THREADS>::sum(float(mine));
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

KERNEL(TOTAL_THREADS) sum_floats(const float *__restrict__ values, Index count, float *__restrict__ totals) {
    store_block_total(count, totals, [&](Index i) { return values[i]; });
}
