#include <fusetune/reference.h>
#include <math.h>

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "rows"), cols = ft_dim(args, "cols");
    const double *x = ft_in(args, "x"), scale = ft_attr(args, "scale");
    double *y = ft_out(args, "y");

    for (int64_t row = 0; row < rows; row++, x += cols, y += cols) {
        double most = -INFINITY, sum = 0;
        for (int64_t i = 0; i < cols; i++) most = fmax(most, scale * x[i]);
        for (int64_t i = 0; i < cols; i++) sum += y[i] = x[i] == -INFINITY ? 0 : exp(scale * x[i] - most);
        for (int64_t i = 0; i < cols; i++) y[i] = sum == 0 ? 0 : y[i] / sum;
    }
}
