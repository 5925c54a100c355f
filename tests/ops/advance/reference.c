#include <fusetune/reference.h>

void reference(const ft_args *args) {
    const double *x = ft_in(args, "x");
    double *y = ft_out(args, "y"), *cursor = ft_out(args, "cursor");
    for (int64_t i = 0; i < ft_dim(args, "N"); i++) y[i] = x[i];
    if (cursor) cursor[0]++;
}
