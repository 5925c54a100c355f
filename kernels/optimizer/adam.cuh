// Adam's rule, which LAMB shares.
#pragma once

#include "../common/math.cuh"

// The manifest works these out in double.
struct Adam {
    float beta1, gradient_share;  // 1 - beta1, or 1 in a LAMB that does not average
    float beta2, square_share;
    float m_correction, root_correction;  // 1 / c1 and 1 / sqrt(c2)
    float eps;                            // over sqrt(c2) in the legacy mode
    int decays_gradient;                  // the mode "l2"; in "adamw" the decay joins the update

    // `decay` is w * p, here and in update.
    template <int W>
    DEVICE Floats<W> gradient(const Floats<W> &unscaled, const Floats<W> &decay) const {
        return decays_gradient ? unscaled + decay : unscaled;
    }

    template <int W>
    DEVICE Floats<W> next_m(const Floats<W> &m, const Floats<W> &gradient) const {
        return beta1 * m + gradient_share * gradient;
    }

    template <int W>
    DEVICE Floats<W> next_v(const Floats<W> &v, const Floats<W> &gradient) const {
        return beta2 * v + square_share * gradient * gradient;
    }

    template <int W>
    DEVICE Floats<W> update(const Floats<W> &m, const Floats<W> &v, const Floats<W> &decay) const {
        const Floats<W> adaptive = m * m_correction * fast_reciprocal(fast_sqrt(v) * root_correction + eps);
        return decays_gradient ? adaptive : adaptive + decay;
    }
};
