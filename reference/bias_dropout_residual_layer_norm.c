#include "norm.h"
#include "philox.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double p = ft_attr(args, "p"), eps = ft_attr(args, "eps");
    const Random random = random_of(args);
    const double *x = ft_in(args, "x"), *bias = ft_in(args, "bias"), *residual = ft_in(args, "residual");
    double *z = ft_out(args, "z");

    for (int64_t r = 0; r < rows; r++, x += width, residual += width, z += width) {
        const int64_t position = (ft_start(args, "R") + r) * width;
        for (int64_t i = 0; i < width; i++)
            z[i] = residual[i] + drop(random, p, x[i] + value_or(bias, i, 0.0), position + i);
        write_layer_norm(args, r, centred_row(args, z, width, eps));
    }
}
