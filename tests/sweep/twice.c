#include <fusetune/reference.h>

void reference(const ft_args *args) {
    const int64_t n = ft_dim(args, "n");
    const double *x = ft_in(args, "x");
    double *y = ft_out(args, "y");
    for (int64_t i = 0; i < n; i++) y[i] = 2 * x[i];
}
