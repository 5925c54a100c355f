#include "activation.h"
#include "optional.h"

void reference(const ft_args *args) {
    const int64_t M = ft_dim(args, "M"), N = ft_dim(args, "N"), K = ft_dim(args, "K");
    const Activation kind = (Activation)ft_attr_i64(args, "kind");
    const double *x = ft_in(args, "x"), *w = ft_in(args, "w"), *bias = ft_in(args, "bias"),
                 alpha = ft_attr(args, "alpha");
    double *y = ft_out(args, "y"), *z = ft_out(args, "z");

    for (int64_t m = 0; m < M; m++) {
        for (int64_t n = 0; n < N; n++) {
            double sum = value_or(bias, n, 0);
            for (int64_t k = 0; k < K; k++) sum += x[m * K + k] * w[n * K + k];
            if (z) z[m * N + n] = sum;
            y[m * N + n] = activate(kind, sum, alpha);
        }
    }
}
