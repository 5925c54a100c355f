#include "channels.h"
#include "optional.h"

/* y is NULL without the relu. */
static double gradient(const double *dy, const double *y, int64_t at) { return y && y[at] <= 0.0 ? 0.0 : dy[at]; }

void reference(const ft_args *args) {
    const Layout layout = layout_of(args);
    const bool training = ft_attr_i64(args, "training");
    const double *dy = ft_in(args, "dy"), *x = ft_in(args, "x"),
                 *y = ft_attr_i64(args, "relu") ? ft_in(args, "y") : NULL;
    const double *gamma = ft_in(args, "gamma"), *mean = ft_in(args, "mean"), *rstd = ft_in(args, "rstd");
    double *dx = ft_out(args, "dx"), *dgamma = ft_out(args, "dgamma"), *dbeta = ft_out(args, "dbeta");

    for (int64_t c = 0; c < layout.channels; c++) {
        double sum_g = 0.0, sum_gh = 0.0;
        for (int64_t i = 0; i < layout.count; i++) {
            const int64_t at = place(layout, c, i);
            sum_g += gradient(dy, y, at);
            sum_gh += gradient(dy, y, at) * (x[at] - mean[c]) * rstd[c];
        }
        add_if_present(dbeta, c, sum_g);
        add_if_present(dgamma, c, sum_gh);
        for (int64_t i = 0; i < layout.count; i++) {
            const int64_t at = place(layout, c, i);
            const double h = (x[at] - mean[c]) * rstd[c];
            const double through_statistics = training ? (sum_g + h * sum_gh) / (double)layout.count : 0.0;
            dx[at] = value_or(gamma, c, 1.0) * rstd[c] * (gradient(dy, y, at) - through_statistics);
        }
    }
}
