#include "norm.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double eps = ft_attr(args, "eps");
    const double *x = ft_in(args, "x"), *gamma = ft_in(args, "gamma");
    double *y = ft_out(args, "y"), *rstd = ft_out(args, "rstd");

    for (int64_t r = 0; r < rows; r++, x += width, y += width) {
        const NormRow row = row_about(0.0, x, width, eps);
        for (int64_t i = 0; i < width; i++) y[i] = normalised(row, i) * value_or(gamma, i, 1.0);
        rstd[r] = row.rstd;
    }
}
