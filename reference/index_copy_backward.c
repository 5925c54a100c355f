#include "row_index.h"

void reference(const ft_args *args) {
    const int64_t R = ft_dim(args, "R"), K = ft_dim(args, "K"), D = ft_dim(args, "D");
    const double *dy = ft_in(args, "dy"), *index = ft_in(args, "index");
    double *dx = ft_out(args, "dx"), *dsrc = ft_out(args, "dsrc");

    for (int64_t i = 0; i < R * D; i++) dx[i] = dy[i];
    for (int64_t k = 0; k < K; k++) {
        for (int64_t d = 0; d < D; d++) {
            dsrc[k * D + d] = dy[(int64_t)index[k] * D + d];
            dx[(int64_t)index[k] * D + d] = 0;
        }
    }
}
