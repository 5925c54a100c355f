/* The softmax over V classes, and labels for it. */
#ifndef REFERENCE_CLASSES_H
#define REFERENCE_CLASSES_H

#include <fusetune/reference.h>
#include <math.h>

/* The log-sum-exp is top + log_total. The two are never added, as a huge top would swallow the other. */
typedef struct {
    double top, log_total;
} Softmax;

/* The top's own term, which is 1, is left to log1p. */
static inline Softmax softmax_of(const double *x, int64_t classes, int64_t stride) {
    int64_t best = 0;
    for (int64_t v = 1; v < classes; v++) best = x[v * stride] > x[best * stride] ? v : best;
    const double top = x[best * stride];
    double others = 0.0;
    for (int64_t v = 0; v < classes; v++) others += v == best ? 0.0 : exp(x[v * stride] - top);
    return (Softmax){top, isfinite(top) ? log1p(others) : NAN};
}

static inline double log_probability(Softmax softmax, double x) { return x - softmax.top - softmax.log_total; }

/* exp(log_p) - target, without cancelling where both are near 1. */
static inline double probability_less(double log_p, double target) {
    return target > 0.5 ? expm1(log_p) + (1.0 - target) : exp(log_p) - target;
}

/* A random class for a position in the whole call or, one time in eight if it `may_ignore`, `ignored`. */
static inline double random_label(const ft_args *args, int64_t position, bool may_ignore, double ignored) {
    if (may_ignore && ft_random(args, 2 * position) < 0.125) return ignored;
    return floor((double)ft_dim(args, "V") * ft_random(args, 2 * position + 1));
}

static inline void require_labels(const ft_args *args, int64_t count, bool may_ignore, double ignored) {
    const double *label = ft_in(args, "label"), classes = (double)ft_dim(args, "V");
    for (int64_t i = 0; label && i < count; i++) {
        if ((label[i] >= 0 && label[i] < classes) || (may_ignore && label[i] == ignored)) continue;
        ft_refuse(args, "label %lld is %.0f, which is neither a class from 0 to %.0f nor ignored", (long long)i,
                  label[i], classes - 1);
    }
}

#endif
