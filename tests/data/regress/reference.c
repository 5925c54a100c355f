#include <fusetune/reference.h>

void reference(const ft_args *args) {
    const double *x = ft_in(args, "x");
    double *y = ft_out(args, "y");
    for (int64_t i = 0; i < 4 * ft_dim(args, "groups"); i++) y[i] = 2 * x[i];
}
