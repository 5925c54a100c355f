/* What the optimisers share: the working gradient, the decay of a segment, the skip and the end of a step. */
#ifndef REFERENCE_OPTIMIZER_H
#define REFERENCE_OPTIMIZER_H

#include "optional.h"
#include "segments.h"

/* The working gradient is g times this. */
static inline double gradient_factor(const ft_args *args) {
    const double *grad_norm = ft_in(args, "grad_norm");
    const double grad_scale = ft_attr(args, "grad_scale"), max_grad_norm = ft_attr(args, "max_grad_norm");
    const double clip = grad_norm && max_grad_norm > 0.0 ? max_grad_norm / (*grad_norm / grad_scale + 1e-6) : 1.0;
    return (clip > 1.0 ? 1.0 : clip) / grad_scale;
}

static inline double segment_decay(const ft_args *args, int64_t k) {
    return ft_attr(args, "weight_decay") * value_or(ft_in(args, "wd_scale"), k, 1.0);
}

static inline double bias_correction(const ft_args *args, double beta) {
    return ft_attr_i64(args, "bias_correction") ? 1.0 - pow(beta, (double)ft_attr_i64(args, "step")) : 1.0;
}

static inline bool is_skipped(const ft_args *args) { return value_or(ft_in(args, "skip"), 0, 0.0) != 0.0; }

/* Skipped or not. */
static inline void finish_step(const ft_args *args) {
    const size_t bytes = (size_t)ft_dim(args, "N") * sizeof(double);
    if (ft_has(args, "p_copy")) memcpy(ft_out(args, "p_copy"), ft_out(args, "p"), bytes);
    if (ft_attr_i64(args, "zero_grad")) memset(ft_out(args, "g"), 0, bytes);
}

/* Only the recipe "overflow" skips, so that no timed call does. */
void make_skip(const ft_args *args, double *skip);
void make_skip(const ft_args *args, double *skip) { *skip = strcmp(ft_recipe(args), "overflow") == 0; }

#endif
