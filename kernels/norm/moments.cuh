// The statistics of a row, and the normalisation that follows from them.
#pragma once

#include "../common/math.cuh"
#include "../common/row.cuh"

struct Moments {
    float mean;
    float squares;  // the sum of (x - mean)^2
};

// The corrected two-pass algorithm: deviations are taken from an estimate of the mean, and their own mean mends it. So
// a large mean cancels nothing, and a constant row has exactly its value as its mean. The estimate is of the columns in
// registers, which leaves a single pass over any others.
template <class AnyRow, class Values>
DEVICE Moments row_moments(const AnyRow &row, const Values &xs, float width) {
    float sample = 0.0f;
    row.each_in_registers([&](auto at) { sample += sum(xs(at)); });
    const float estimate = RowGroup::sum(sample) * fast_reciprocal(row.columns_in_registers());

    const Floats<2> sums = row.sum([&](auto at) {
        const auto deviation = xs(at) - estimate;
        return Floats<2>{sum(deviation), dot(deviation, deviation)};
    });
    const float correction = sums[0] * fast_reciprocal(width);
    return {estimate + correction, Max{}(sums[1] - sums[0] * correction, 0.0f)};
}

DEVICE float reciprocal_deviation(float squares, float width, float eps) {
    return rsqrtf(squares * fast_reciprocal(width) + eps);
}

// The tensors that every form of layer norm writes, and the parameters that it applies on the way.
struct LayerNormOutput {
    const T *gamma, *beta;
    T *y;
    float *mean, *rstd;

    template <class AnyRow, class Values>
    DEVICE void write(const AnyRow &row, const Values &xs, float row_mean, float row_rstd, bool saves = true) const {
        row.each([&](auto at) {
            at.store(y, (xs(at) - row_mean) * row_rstd * at.column_or(gamma, 1.0f) + at.column_or(beta, 0.0f));
        });
        if (saves && row.leads()) {
            mean[row.index] = row_mean;
            rstd[row.index] = row_rstd;
        }
    }
};
