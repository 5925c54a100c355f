// What every optimiser does around its own rule: unscaling and clipping the gradient, the skip on overflow, the weight
// decay of a segment, the copy of the weights in T, and clearing the gradient.
#pragma once

#include "segments.cuh"

// In a manifest: [{"ptr": "grad_norm"}, {"ptr": "skip"}, {"ptr": "wd_scale"}, {"f32": "1 / grad_scale"},
// {"f32": "max_grad_norm"}, {"f32": "weight_decay"}, {"i32": "zero_grad"}].
struct Step {
    const float *grad_norm;  // of the gradient as it is stored
    const int *skip;
    const float *wd_scale;
    float unscale, max_grad_norm, weight_decay;
    int zero_grad;

    DEVICE bool is_skipped() const { return skip && *skip != 0; }

    // The working gradient is g times this.
    DEVICE float gradient_factor() const {
        constexpr float NORM_EPS = 1e-6f;
        if (!grad_norm || max_grad_norm <= 0.0f) return unscale;
        const float clip = max_grad_norm / (*grad_norm * unscale + NORM_EPS);
        return clip > 1.0f ? unscale : clip * unscale;
    }

    DEVICE float decay(int segment) const { return wd_scale ? weight_decay * wd_scale[segment] : weight_decay; }

    template <class At>
    DEVICE Floats<At::width> decay(const Segments &segments, const At &at) const {
        return wd_scale ? weight_decay * segments.spread(wd_scale, at) : splat<At::width>(weight_decay);
    }

    // Skipped or not.
    template <class At>
    DEVICE void finish(const At &at, const Floats<At::width> &weights, T *p_copy, T *g) const {
        if (p_copy) at.store(p_copy, weights);
        if (zero_grad) at.store(g, splat<At::width>(0.0f));
    }
};
