/* What bias_activation and its backward know about element i of x[R, C, S]. */
#ifndef REFERENCE_BIAS_ACTIVATION_H
#define REFERENCE_BIAS_ACTIVATION_H

#include "activation.h"
#include "optional.h"
#include "philox.h"

typedef struct {
    Activation kind;
    int64_t count, first, C, S, A;
    const double *x, *bias, *slope;
    double alpha, lower, upper;
    bool training;
    Random random;
} Channels;

static inline Channels channels_of(const ft_args *args) {
    const int64_t C = ft_dim(args, "C"), S = ft_dim(args, "S");
    return (Channels){
        .kind = (Activation)ft_attr_i64(args, "kind"),
        .count = ft_dim(args, "R") * C * S,
        .first = ft_start(args, "R") * C * S,
        .C = C,
        .S = S,
        .A = ft_dim(args, "A"),
        .x = ft_in(args, "x"),
        .bias = ft_in(args, "bias"),
        .slope = ft_in(args, "slope"),
        .alpha = ft_attr(args, "alpha"),
        .lower = ft_attr(args, "lower"),
        .upper = ft_attr(args, "upper"),
        .training = ft_attr_i64(args, "training"),
        .random = random_of(args),
    };
}

static inline int64_t channel(const Channels *in, int64_t i) { return i / in->S % in->C; }
static inline double biased(const Channels *in, int64_t i) { return in->x[i] + value_or(in->bias, channel(in, i), 0); }

static inline double alpha(const Channels *in, int64_t i) {
    if (in->kind == PRELU) return in->slope[channel(in, i) % in->A];
    if (in->kind != RRELU) return in->alpha;
    return in->lower + (in->upper - in->lower) * (in->training ? random_uniform(in->random, in->first + i) : 0.5);
}

#endif
