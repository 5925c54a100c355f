#include "norm.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double eps = ft_attr(args, "eps");
    const double *x = ft_in(args, "x");

    for (int64_t r = 0; r < rows; r++) write_layer_norm(args, r, centred_row(args, x + r * width, width, eps));
}
