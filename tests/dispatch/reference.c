#include <fusetune/reference.h>
#include <math.h>

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), columns = ft_dim(args, "N"), period = ft_dim(args, "K");
    const double *x = ft_in(args, "x"), *weights = ft_in(args, "weights"), *bias = ft_in(args, "bytes");
    const double factor = pow(2, ft_attr(args, "power"));
    const bool centred = ft_attr_is(args, "mode", "centred");
    double *y = ft_out(args, "y");
    for (int64_t row = 0; row < rows; row++, x += columns, y += columns) {
        double mean = 0;
        for (int64_t i = 0; i < columns && centred; i++) mean += x[i] / (double)columns;
        for (int64_t i = 0; i < columns; i++)
            y[i] = (x[i] - mean) * weights[i % 4] * factor + (bias ? bias[i % period] : 0);
    }
}
