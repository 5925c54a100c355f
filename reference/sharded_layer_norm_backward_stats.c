#define NORMALISED "x"
#include "saved_statistics.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double *dy = ft_in(args, "dy"), *gamma = ft_in(args, "gamma");
    double *sums = ft_out(args, "sums"), *dgamma = ft_out(args, "dgamma"), *dbeta = ft_out(args, "dbeta");

    for (int64_t r = 0; r < rows; r++, dy += width, sums += 2) {
        const NormRow row = saved_row(args, "x", r);
        const GradientSums own = gradient_sums(row, dy, gamma);
        sums[0] = own.g;
        sums[1] = own.gh;
        add_parameter_gradients(row, dy, dgamma, dbeta);
    }
}
