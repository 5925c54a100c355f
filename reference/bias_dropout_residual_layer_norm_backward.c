#define NORMALISED "z"
#include "philox.h"
#include "saved_statistics.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double p = ft_attr(args, "p");
    const Random random = random_of(args);
    const double *dy = ft_in(args, "dy"), *dz = ft_in(args, "dz"), *gamma = ft_in(args, "gamma");
    double *dx = ft_out(args, "dx"), *dresidual = ft_out(args, "dresidual");
    double *dbias = ft_out(args, "dbias"), *dgamma = ft_out(args, "dgamma"), *dbeta = ft_out(args, "dbeta");

    for (int64_t r = 0; r < rows; r++, dy += width, dx += width, dresidual += width) {
        const NormRow row = saved_row(args, "z", r);
        write_dx(row, dy, gamma, gradient_sums(row, dy, gamma), (double)width, dresidual);
        add_parameter_gradients(row, dy, dgamma, dbeta);

        const int64_t position = (ft_start(args, "R") + r) * width;
        for (int64_t i = 0; i < width; i++) {
            dresidual[i] += value_or(dz, r * width + i, 0.0);
            dx[i] = drop(random, p, dresidual[i], position + i);
            add_if_present(dbias, i, dx[i]);
        }
    }
}
