#include <fusetune/reference.h>
#include <math.h>

static void softmax_row(const double *dy, const double *y, int64_t keys, double scale, double *dx) {
    double total = 0.0;
    for (int64_t k = 0; k < keys; k++) total += dy[k] * y[k];
    for (int64_t k = 0; k < keys; k++) dx[k] = scale * y[k] * (dy[k] - total);
}

static void log_softmax_row(const double *dy, const double *y, int64_t keys, double scale, double *dx) {
    double total = 0.0;
    for (int64_t k = 0; k < keys; k++) total += y[k] == -INFINITY ? 0.0 : dy[k];
    for (int64_t k = 0; k < keys; k++) dx[k] = y[k] == -INFINITY ? 0.0 : scale * (dy[k] - exp(y[k]) * total);
}

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "B") * ft_dim(args, "H") * ft_dim(args, "Q"), keys = ft_dim(args, "K");
    const bool logarithm = ft_attr_i64(args, "log");
    const double scale = ft_attr(args, "scale");
    const double *dy = ft_in(args, "dy"), *y = ft_in(args, "y");
    double *dx = ft_out(args, "dx");

    for (int64_t r = 0; r < rows; r++, dy += keys, y += keys, dx += keys)
        (logarithm ? log_softmax_row : softmax_row)(dy, y, keys, scale, dx);
}
