// dx = dy * f'(x + bias), and the sums of each column for dbias and dslope. Where a channel has several columns,
// sum_groups then adds those.
#include "../common/partials.cuh"
#include "channels.cuh"

KERNEL(THREADS)
bias_activation_backward(const T *__restrict__ dy, const T *__restrict__ x, const T *__restrict__ bias,
                         const T *__restrict__ slope, T *__restrict__ dx, float *bias_columns, float *slope_columns,
                         float *partials, Index rows, Index width, Activator f) {
    for_each_strip(Matrix(rows, width, dy, x, dx), [&](auto strip) {
        auto bias_sums = strip.column_sums(), slope_sums = strip.column_sums();
        const auto biases = f.load_biases(strip.columns(), bias);
        const auto slopes = f.load_slopes(strip.columns(), slope);
        strip.each_row([&](auto row) {
            const auto dys = row.cache(dy), xs = row.cache(x);
            if (PREFETCH) strip.prefetch_next(row, dy, x);
            row.each([&](auto at) {
                const auto zs = xs(at) + biases(at);
                const auto gradient = dys(at) * activation_slope(f.kind, zs, f.alphas(at, slopes));
                at.store(dx, gradient);
                bias_sums[at] += gradient;
                if (f.is(PRELU)) slope_sums[at] += dys(at) * map([](float z) { return z > 0.0f ? 0.0f : z; }, zs);
            });
        });
        strip.store_sums(bias_sums, bias_columns, partials, 0);
        if (f.is(PRELU)) strip.store_sums(slope_sums, slope_columns, partials, 1);
    });
}

constexpr int GROUP_THREADS = 256;

// A block for each sum of `length` neighbouring columns.
KERNEL(GROUP_THREADS) sum_groups(const float *__restrict__ columns, Index length, float *sums) {
    float total = 0.0f;
#pragma unroll 4
    for (Index i = threadIdx.x; i < length; i += GROUP_THREADS) total += columns[blockIdx.x * length + i];
    total = Group<GROUP_THREADS, 1>::sum(total);
    if (threadIdx.x == 0) sums[blockIdx.x] = total;
}
