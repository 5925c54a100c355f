#include <fusetune/reference.h>
#include <math.h>

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "rows"), cols = ft_dim(args, "cols");
    const double *x = ft_in(args, "x"), *gamma = ft_in(args, "gamma"), *beta = ft_in(args, "beta");
    double *y = ft_out(args, "y"), *mean = ft_out(args, "mean"), *rstd = ft_out(args, "rstd");
    const double eps = ft_attr(args, "eps");

    for (int64_t row = 0; row < rows; row++, x += cols, y += cols) {
        double variance = 0;
        for (int64_t i = 0; i < cols; i++) mean[row] += x[i] / (double)cols;
        mean[row] = ft_inexact(args, mean[row]);
        for (int64_t i = 0; i < cols; i++) variance += (x[i] - mean[row]) * (x[i] - mean[row]) / (double)cols;
        rstd[row] = 1 / sqrt(variance + eps);
        for (int64_t i = 0; i < cols; i++) y[i] = (x[i] - mean[row]) * rstd[row] * gamma[i] + (beta ? beta[i] : 0);
    }
}
