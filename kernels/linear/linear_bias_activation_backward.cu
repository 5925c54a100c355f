// e = dy * f'(z) and its column sums dbias in one pass; then the products dx = e * w and dw = transpose(e) * x.

// The first pass is a small part of the time, so its shape is not tuned.
#define LANES 32
#define ROWS 8
#define VEC int(16 / sizeof(T))
#define ITEMS 1
#define FIT (ALIGNED ? 2 : 0)

#include "../common/activation.cuh"
#include "../common/partials.cuh"
#include "../common/strip.cuh"

// For the identity e is dy itself, and is not written.
KERNEL(THREADS)
through_activation(const T *__restrict__ dy, const T *__restrict__ z, T *__restrict__ e, float *dbias, float *partials,
                   Index M, Index N, Activation kind, float alpha) {
    const bool plain = specialised(kind) == IDENTITY;
    for_each_strip(Matrix(M, N, dy, plain ? nullptr : z, plain ? nullptr : e), [&](auto strip) {
        auto sums = strip.column_sums();
        strip.each_row([&](auto row) {
            row.each([&](auto at) {
                auto gradient = at.load(dy);
                if (!plain) {
                    gradient *= activation_slope(kind, at.load(z), splat<decltype(at)::width>(alpha));
                    at.store(e, gradient);
                }
                sums[at] += gradient;
            });
        });
        strip.store_sums(sums, dbias, partials, 0);
    });
}

#ifndef DESIGN_CUBLASLT
#include "product.cuh"

KERNEL(PRODUCT_THREADS)
input_gradient(const T *dy, const T *e, const T *w, T *dx, Index M, Index N, Index K, Activation kind) {
    product<T>(Left<Along::rows>{kind == IDENTITY ? dy : e, M, N}, Right<Along::columns>{w, K, N},
               [&](Index m, Index k, auto sums) { store(dx + m * K + k, sums); });
}

KERNEL(PRODUCT_THREADS)
weight_gradient(const T *dy, const T *e, const T *x, float *dw, Index M, Index N, Index K, Activation kind) {
    product<float>(Left<Along::columns>{kind == IDENTITY ? dy : e, N, M}, Right<Along::columns>{x, K, M},
                   [&](Index n, Index k, auto sums) { store(dw + n * K + k, sums); });
}
#endif
