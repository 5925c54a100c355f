#include <fusetune/reference.h>
#include <math.h>

void reference(const ft_args *args) {
    const int64_t n = ft_dim(args, "n");
    const double *g = ft_in(args, "g"), lr = ft_attr(args, "lr");
    double *p = ft_out(args, "p"), *m = ft_out(args, "m"), squares = 0;

    for (int64_t i = 0; i < n; i++) {
        squares += g[i] * g[i];
        m[i] = 0.9 * m[i] + g[i];
        p[i] -= lr * m[i];
    }
    *ft_out(args, "norm") = sqrt(squares);
    *ft_out(args, "sign") = ft_either(args, sqrt(squares) - 1, 1) ? 1 : -1;
}
