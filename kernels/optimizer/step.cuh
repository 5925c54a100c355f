// Undoing the loss scale and clipping to a global norm, as one factor for the gradient.
#pragma once

#include "../common/base.cuh"

// In a manifest: [{"f32": "1 / grad_scale"}, {"f32": "max_grad_norm"}].
struct GradientScale {
    float unscale, max_norm;

    // `grad_norm` is of the gradient as it is stored, and may be NULL.
    DEVICE float factor(const float *grad_norm) const {
        constexpr float NORM_EPS = 1e-6f;
        if (!grad_norm || max_norm <= 0.0f) return unscale;
        const float clip = max_norm / (*grad_norm * unscale + NORM_EPS);
        return clip > 1.0f ? unscale : clip * unscale;
    }
};
