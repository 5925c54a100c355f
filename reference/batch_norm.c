#include <math.h>

#include "channels.h"
#include "optional.h"

typedef struct {
    double mean, variance;
} Statistics;

static Statistics statistics_of(const double *x, Layout layout, int64_t c) {
    double total = 0.0, squares = 0.0;
    for (int64_t i = 0; i < layout.count; i++) total += x[place(layout, c, i)];
    const double mean = total / (double)layout.count;
    for (int64_t i = 0; i < layout.count; i++) squares += pow(x[place(layout, c, i)] - mean, 2);
    return (Statistics){mean, squares / (double)layout.count};
}

void reference(const ft_args *args) {
    const Layout layout = layout_of(args);
    const bool training = ft_attr_i64(args, "training"), relu = ft_attr_i64(args, "relu");
    const double eps = ft_attr(args, "eps"), momentum = ft_attr(args, "momentum"), n = (double)layout.count;
    const double correction = ft_attr_i64(args, "unbiased") && n > 1 ? n / (n - 1) : 1.0;
    const double *x = ft_in(args, "x"), *gamma = ft_in(args, "gamma"), *beta = ft_in(args, "beta");
    double *running_mean = ft_out(args, "running_mean"), *running_var = ft_out(args, "running_var");
    double *y = ft_out(args, "y"), *mean = ft_out(args, "mean"), *rstd = ft_out(args, "rstd");

    for (int64_t c = 0; c < layout.channels; c++) {
        const Statistics used = training ? statistics_of(x, layout, c) : (Statistics){running_mean[c], running_var[c]};
        if (training) {
            running_mean[c] = momentum * running_mean[c] + (1.0 - momentum) * used.mean;
            running_var[c] = momentum * running_var[c] + (1.0 - momentum) * used.variance * correction;
        }
        mean[c] = ft_inexact(args, used.mean);
        rstd[c] = 1.0 / sqrt(used.variance + eps);
        for (int64_t i = 0; i < layout.count; i++) {
            const int64_t at = place(layout, c, i);
            const double value = (x[at] - mean[c]) * rstd[c] * value_or(gamma, c, 1.0) + value_or(beta, c, 0.0);
            y[at] = relu && value < 0.0 ? 0.0 : value;
        }
    }
}
