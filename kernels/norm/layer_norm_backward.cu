// dx, dgamma and dbeta of layer norm; gradient.cuh has the formulas and the designs.
#include "../common/partials.cuh"
#include "gradient.cuh"

#ifdef DESIGN_STRIPS
KERNEL(THREADS)
row_sums(const T *__restrict__ dy, const T *__restrict__ x, const T *__restrict__ gamma, const float *__restrict__ mean,
         const float *__restrict__ rstd, float *__restrict__ sums, Index rows, Index width) {
    GradientInput<true>{dy, x, gamma, mean, rstd}.write_row_sums(sums, rows, width);
}
#endif

KERNEL(THREADS, BLOCKS)
layer_norm_backward(const T *__restrict__ dy, const T *__restrict__ x, const T *__restrict__ gamma,
                    const float *__restrict__ mean, const float *__restrict__ rstd, const float *__restrict__ sums,
                    T *__restrict__ dx, float *__restrict__ partials, Index rows, Index width, bool sums_columns) {
    const GradientInput<true> input{dy, x, gamma, mean, rstd};
    for_each_strip(Matrix(rows, width, dy, x, dx), [&](auto strip) {
        auto dgamma = strip.column_sums(), dbeta = strip.column_sums();
        strip.each_row([&](auto row) {
            const auto gradient = input.load(row);
            if (PREFETCH) strip.prefetch_next(row, dy, x);
            const Floats<2> means = row_means(row, gradient, sums, width);
            row.each([&](auto at) {
                at.store(dx, gradient.dx(at, means));
                dgamma[at] += gradient.dy(at) * gradient.h(at);
                dbeta[at] += gradient.dy(at);
            });
        });
        if (!sums_columns) return;
        strip.store_partial(dgamma, partials, 0);
        strip.store_partial(dbeta, partials, 1);
    });
}
