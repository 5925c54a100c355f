// y = (x - mean) * rstd * gamma + beta, with x read once unless the design streams it.
#include "moments.cuh"

KERNEL(THREADS)
layer_norm(const T *__restrict__ x, const T *__restrict__ gamma, const T *__restrict__ beta, T *__restrict__ y,
           float *__restrict__ mean, float *__restrict__ rstd, Index rows, Index width, float eps) {
    const LayerNormOutput output{gamma, beta, y, mean, rstd};
    for_each_row(Matrix(rows, width, x, y), [&](auto row) {
        const auto xs = row.hold(x);
        const Moments moments = row_moments(row, xs, width);
        output.write(row, xs, moments.mean, reciprocal_deviation(moments.squares, width, eps));
    });
}
