#include <fusetune/reference.h>

void reference(const ft_args *args) {
    const double *x = ft_in(args, "x"), factor = ft_attr_i64(args, "again") ? 5 : 3;
    double *y = ft_out(args, "y");
    for (int64_t i = 0; i < ft_dim(args, "count"); i++) y[i] = factor * x[i];
}
