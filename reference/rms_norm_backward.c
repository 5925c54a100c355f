#include "norm.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double *dy = ft_in(args, "dy"), *x = ft_in(args, "x"), *gamma = ft_in(args, "gamma"),
                 *rstd = ft_in(args, "rstd");
    double *dx = ft_out(args, "dx"), *dgamma = ft_out(args, "dgamma");

    for (int64_t r = 0; r < rows; r++, dy += width, x += width, dx += width) {
        const NormRow row = {x, width, 0.0, rstd[r]};
        const GradientSums sums = {.g = 0.0, .gh = gradient_sums(row, dy, gamma).gh};
        write_dx(row, dy, gamma, sums, (double)width, dx);
        add_parameter_gradients(row, dy, dgamma, NULL);
    }
}

void make_rstd(const ft_args *args, double *rstd);
void make_rstd(const ft_args *args, double *rstd) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double *x = ft_in(args, "x");
    for (int64_t r = 0; r < rows; r++) rstd[r] = row_about(0.0, x + r * width, width, SAVED_EPS).rstd;
}
