#include "activation.h"
#include "optional.h"

void reference(const ft_args *args) {
    const int64_t M = ft_dim(args, "M"), N = ft_dim(args, "N"), K = ft_dim(args, "K");
    const Activation kind = (Activation)ft_attr_i64(args, "kind");
    const double *dy = ft_in(args, "dy"), *x = ft_in(args, "x"), *w = ft_in(args, "w"), *z = ft_in(args, "z");
    const double alpha = ft_attr(args, "alpha");
    double *dx = ft_out(args, "dx"), *dw = ft_out(args, "dw"), *dbias = ft_out(args, "dbias");

    for (int64_t m = 0; m < M; m++) {
        for (int64_t n = 0; n < N; n++) {
            double e = dy[m * N + n] * activation_slope(kind, value_or(z, m * N + n, 0), alpha);
            add_if_present(dbias, n, e);
            if (kind != IDENTITY) e = ft_rounded(args, e); /* tensor cores take T */
            for (int64_t k = 0; k < K; k++) {
                dx[m * K + k] += e * w[n * K + k];
                dw[n * K + k] += e * x[m * K + k];
            }
        }
    }
}
