// y = x * rstd * gamma, with x read once unless the design streams it.
#include "../common/math.cuh"
#include "../common/row.cuh"

KERNEL(THREADS)
rms_norm(const T *__restrict__ x, const T *__restrict__ gamma, T *__restrict__ y, float *__restrict__ rstd, Index rows,
         Index width, float eps) {
    for_each_row(Matrix(rows, width, x, y), [&](auto row) {
        const auto xs = row.hold(x);
        const float squares = row.sum([&](auto at) { return dot(xs(at), xs(at)); });
        const float scale = rsqrtf(squares * fast_reciprocal(width) + eps);
        row.each([&](auto at) { at.store(y, xs(at) * scale * at.column_or(gamma, 1.0f)); });
        if (row.leads()) rstd[row.index] = scale;
    });
}
