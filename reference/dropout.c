#include "philox.h"

void reference(const ft_args *args) {
    const int64_t N = ft_dim(args, "N"), first = ft_start(args, "N");
    const Random random = random_of(args);
    const double *x = ft_in(args, "x"), p = ft_attr(args, "p");
    double *y = ft_out(args, "y"), *mask = ft_out(args, "mask");

    for (int64_t i = 0; i < N; i++) {
        y[i] = drop(random, p, x[i], first + i);
        if (mask) mask[i] = keep(random, p, first + i);
    }
}
