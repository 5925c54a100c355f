// y = f(x + bias)
#include "channels.cuh"

KERNEL(THREADS)
bias_activation(const T *__restrict__ x, const T *__restrict__ bias, const T *__restrict__ slope, T *__restrict__ y,
                Index rows, Index width, Activator f) {
    for_each_strip(Matrix(rows, width, x, y), [&](auto strip) {
        const auto biases = f.load_biases(strip.columns(), bias);
        const auto slopes = f.load_slopes(strip.columns(), slope);
        strip.each_row([&](auto row) {
            const auto xs = row.cache(x);
            row.each([&](auto at) { at.store(y, activate(f.kind, xs(at) + biases(at), f.alphas(at, slopes))); });
        });
    });
}
