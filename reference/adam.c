#include "optimizer.h"

static void step(const ft_args *args) {
    const double lr = ft_attr(args, "lr"), eps = ft_attr(args, "eps"), factor = gradient_factor(args);
    const double beta1 = ft_attr(args, "beta1"), c1 = bias_correction(args, beta1);
    const double beta2 = ft_attr(args, "beta2"), c2 = bias_correction(args, beta2);
    const bool l2 = ft_attr_is(args, "decay_mode", "l2"), legacy = ft_attr_is(args, "eps_mode", "legacy");
    const double *g = ft_out(args, "g");
    double *p = ft_out(args, "p"), *m = ft_out(args, "m"), *v = ft_out(args, "v");

    for (int64_t k = 0; k < ft_dim(args, "K"); k++) {
        const Segment segment = segment_in_slice(args, k);
        const double w = segment_decay(args, k);
        for (int64_t i = segment.begin; i < segment.end; i++) {
            const double gradient = factor * g[i] + (l2 ? w * p[i] : 0.0);
            m[i] = beta1 * m[i] + (1.0 - beta1) * gradient;
            v[i] = beta2 * v[i] + (1.0 - beta2) * gradient * gradient;
            const double u = legacy ? m[i] / c1 * sqrt(c2) / (sqrt(v[i]) + eps) : m[i] / c1 / (sqrt(v[i] / c2) + eps);
            p[i] -= lr * (l2 ? u : u + w * p[i]);
        }
    }
}

void reference(const ft_args *args) {
    if (!is_skipped(args)) step(args);
    finish_step(args);
}
