// The norm of every segment and of the whole buffer, from one read of it.
#include "squares.cuh"

KERNEL(THREADS) l2_norm_partials(const T *__restrict__ x, Floats<1> *__restrict__ partials, Index count, Segments all) {
    with_chunk(Matrix(1, count, x), [&](auto chunk) {
        const auto xs = chunk.cache(x);
        write_partial_squares(chunk, all.in_chunk(count), partials, xs);
    });
}

KERNEL(MOST_THREADS)
l2_norm_segments(const Index *__restrict__ offsets, const Floats<1> *__restrict__ partials,
                 Floats<1> *__restrict__ squares, float *__restrict__ norms) {
    const Floats<1> mine = segment_squares(offsets, partials);
    if (threadIdx.x > 0) return;
    squares[blockIdx.x] = mine;
    norms[blockIdx.x] = sqrtf(mine[0]);
}

KERNEL(MOST_THREADS)
l2_norm_total(const Floats<1> *__restrict__ squares, float *__restrict__ total, int *__restrict__ nonfinite,
              int segment_count) {
    const float all = block_total(squares, segment_count)[0];
    if (threadIdx.x > 0) return;
    *total = sqrtf(all);
    *nonfinite = !isfinite(all);
}
