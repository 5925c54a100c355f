// dx = scale * y * (dy - sum(dy * y)), or for the logarithm scale * (dy - exp(y) * sum(dy)) over the live entries.
#include "exponentials.cuh"

template <class AnyRow, class F>
DEVICE float sum_along(const AnyRow &row, F f) {
    RowSum mine = 0;
    row.each([&](auto at) { mine += f(at); });
    return RowGroup::sum(float(mine));
}

// A dead entry's gradient is left out, whatever it holds.
template <int W>
DEVICE Floats<W> where_live(const Floats<W> &log_y, const Floats<W> &values) {
    return generate<W>([&](int i) { return log_y[i] == -INF ? 0.0f : values[i]; });
}

KERNEL(THREADS)
softmax_backward(const T *__restrict__ dy, const T *__restrict__ y, T *__restrict__ dx, Index rows, Index keys,
                 float scale, bool logarithm) {
    for_each_row(Matrix(rows, keys, dy, y, dx), [&](auto row) {
        const auto dys = row.hold(dy);
        const auto ys = row.hold(y);
        if (logarithm) {
            const float total = sum_along(row, [&](auto at) { return sum(where_live(ys(at), dys(at))); });
            row.each([&](auto at) {
                const auto log_y = ys(at);
                at.store(dx, where_live(log_y, scale * (dys(at) - fast_exp2(log_y * LOG2_E) * total)));
            });
        } else {
            const float total = sum_along(row, [&](auto at) { return dot(dys(at), ys(at)); });
            row.each([&](auto at) { at.store(dx, scale * ys(at) * (dys(at) - total)); });
        }
    });
}
