// dx = gamma * rstd * (g - dbeta / n - h * dgamma / n), where g is dy behind the relu and h = (x - mean) * rstd. One
// pass gathers the two sums, a small kernel finishes them, and a second pass writes dx. In inference dx needs no sums.
#include "passes.cuh"

template <class Value>
struct alignas(2 * sizeof(float)) Sums {
    Value plain, centred;  // of g, and of g * (x - mean)

    DEVICE void merge(const Sums &other) {
        plain += other.plain;
        centred += other.centred;
    }

    template <int W>
    DEVICE void add(const Floats<W> &g, const Floats<W> &deviation) {
        if constexpr (is_same<Value, float>) {
            merge({sum(g), dot(g, deviation)});
        } else {
            merge({g, g * deviation});
        }
    }

    DEVICE Sums<float> item(int i) const { return {plain[i], centred[i]}; }
};

// A slot of the inputs.
template <int W>
struct Loaded {
    Packed<T, W> dy, x, y;

    DEVICE Floats<W> gradient(bool relu) const {
        if (!relu) return widen(dy);
        return map([](float passed, float output) { return output <= 0.0f ? 0.0f : passed; }, widen(dy), widen(y));
    }
};

// x and y are NULL where a pass has no use for them.
struct Inputs {
    const T *__restrict__ dy, *__restrict__ x, *__restrict__ y;

    // A variant for calls without the relu keeps no registers for y.
    DEVICE bool relu() const { return MAY_RELU && y; }

    template <class At>
    DEVICE Loaded<At::width> operator()(const At &at) const {
        constexpr Packed<T, At::width> unused{};
        return {at.load_packed(dy), x ? at.load_packed(x) : unused, relu() ? at.load_packed(y) : unused};
    }
};

KERNEL(THREADS)
gather_sums(const T *__restrict__ dy, const T *__restrict__ x, const T *__restrict__ y, const float *__restrict__ means,
            Sums<float> *__restrict__ partials, Geometry geometry, bool relu) {
    with_pass<Direction::forwards>(geometry, [&](auto pass) {
        const Inputs inputs{dy, x, relu ? y : nullptr};
        const auto mean = pass.per_channel([&](Index c) { return Floats<1>{means[c]}; })[0];
        Sums<typename decltype(pass)::Value> sums{};
        pass.walk(inputs, [&](auto, auto in) { sums.add(in.gradient(inputs.relu()), widen(in.x) - mean); });
        pass.store(sums, partials);
    });
}

// What the batch statistics take from g: offset + slope * (x - mean).
struct alignas(2 * sizeof(float)) Trend {
    float offset, slope;
};

KERNEL(FINISH_THREADS)
finish_sums(const Sums<float> *__restrict__ partials, const float *__restrict__ rstds, float *__restrict__ dgamma,
            float *__restrict__ dbeta, Trend *__restrict__ trends, Partials extents, float per_value) {
    total_of_channel(partials, extents, [&](Index channel, const Sums<float> &sums) {
        const float rstd = rstds[channel], with_h = sums.centred * rstd;
        if (dgamma) dgamma[channel] = with_h;
        if (dbeta) dbeta[channel] = sums.plain;
        trends[channel] = {sums.plain * per_value, with_h * per_value * rstd};
    });
}

KERNEL(THREADS)
write_dx(const T *__restrict__ dy, const T *__restrict__ x, const T *__restrict__ y, const float *__restrict__ gamma,
         const float *__restrict__ means, const float *__restrict__ rstds, const Trend *__restrict__ trends,
         T *__restrict__ dx, Geometry geometry, bool relu, bool training) {
    with_pass<Direction::backwards>(geometry, [&](auto pass) {
        const Inputs inputs{dy, training ? x : nullptr, relu ? y : nullptr};
        const auto terms = pass.per_channel([&](Index c) {
            const float gain = rstds[c] * value_or(gamma, c, 1.0f);
            if (!training) return Floats<4>{gain, 0.0f, 0.0f, 0.0f};
            return Floats<4>{gain, means[c], trends[c].offset, trends[c].slope};
        });
        const auto gain = terms[0], mean = terms[1], offset = terms[2], slope = terms[3];
        pass.walk(inputs, [&](auto at, auto in) {
            at.store(dx, gain * (in.gradient(inputs.relu()) - offset - (widen(in.x) - mean) * slope));
        });
    });
}
