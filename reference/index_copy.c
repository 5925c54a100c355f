#include "row_index.h"

void reference(const ft_args *args) {
    const int64_t R = ft_dim(args, "R"), K = ft_dim(args, "K"), D = ft_dim(args, "D");
    const double *x = ft_in(args, "x"), *index = ft_in(args, "index"), *src = ft_in(args, "src");
    double *y = ft_out(args, "y");

    for (int64_t i = 0; i < R * D; i++) y[i] = x[i];
    for (int64_t k = 0; k < K; k++)
        for (int64_t d = 0; d < D; d++) y[(int64_t)index[k] * D + d] = src[k * D + d];
}
