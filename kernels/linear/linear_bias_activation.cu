// z = x * transpose(w) + bias and y = f(z), with the bias and the activation applied before the sums leave the chip.
#include "../common/activation.cuh"
#include "product.cuh"

KERNEL(PRODUCT_THREADS)
linear_bias_activation(const T *x, const T *w, const T *__restrict__ bias, T *y, T *z, Index M, Index N, Index K,
                       Activation kind, float alpha) {
    product<T>(Left<Along::rows>{x, M, K}, Right<Along::rows>{w, N, K}, [&](Index m, Index n, auto sums) {
        constexpr int W = decltype(sums)::width;
        if (bias) sums += load<W>(bias + n);
        if (z) store(z + m * N + n, sums);
        store(y + m * N + n, activate(kind, sums, splat<W>(alpha)));
    });
}
