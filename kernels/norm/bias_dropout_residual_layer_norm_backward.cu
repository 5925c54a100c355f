// Layer norm's backward at z (gradient.cuh), then the residual branch and the dropout, whose mask is drawn again.
#include "../common/partials.cuh"
#include "../common/random.cuh"
#include "gradient.cuh"

KERNEL(THREADS, BLOCKS)
bias_dropout_residual_layer_norm_backward(const T *__restrict__ dy, const T *__restrict__ dz, const T *__restrict__ z,
                                          const T *__restrict__ gamma, const float *__restrict__ mean,
                                          const float *__restrict__ rstd, const float *__restrict__ sums,
                                          T *__restrict__ dx, T *__restrict__ dresidual, float *dbias, float *dgamma,
                                          float *dbeta, float *partials, Index rows, Index width, Dropout drop) {
    const GradientInput<true> input{dy, z, gamma, mean, rstd};
    for_each_strip(Matrix(rows, width, dy, dz, z, dx, dresidual), [&](auto strip) {
        auto bias_sums = strip.column_sums(), gamma_sums = strip.column_sums(), beta_sums = strip.column_sums();
        const auto gains = input.load_gains(strip.columns());
        strip.each_row([&](auto row) {
            const auto gradient = input.load(row, gains);
            const auto direct =
                row.cache([&](auto at) { return dz ? at.load_packed(dz) : Packed<T, decltype(at)::width>{}; });
            if (PREFETCH) strip.prefetch_next(row, dy, z);
            if (PREFETCH && dz) strip.prefetch_next(row, dz);
            const Floats<2> means = row_means(row, gradient, sums, width);
            row.each([&](auto at) {
                const auto total = gradient.dx(at, means) + direct(at);
                const auto dropped = drop(total, at.position);
                at.store(dresidual, total);
                at.store(dx, dropped);
                bias_sums[at] += dropped;
                gamma_sums[at] += gradient.dy(at) * gradient.h(at);
                beta_sums[at] += gradient.dy(at);
            });
        });
        strip.store_sums(bias_sums, dbias, partials, 0);
        strip.store_sums(gamma_sums, dgamma, partials, 1);
        strip.store_sums(beta_sums, dbeta, partials, 2);
    });
}
