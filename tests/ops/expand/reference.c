#include <fusetune/reference.h>

void reference(const ft_args *args) {
    const int64_t segments = ft_dim(args, "K"), width = ft_dim(args, "E");
    const double *offsets = ft_in(args, "offsets"), *x = ft_in(args, "x"), *bias = ft_in(args, "bias");
    double *y = ft_out(args, "y"), *sizes = ft_out(args, "sizes");
    double *calls = ft_out(args, "calls"), *biased = ft_out(args, "biased");

    for (int64_t k = 0; k < segments; k++) {
        for (int64_t e = 0; e < width; e++) {
            const double value = x[ft_attr_is(args, "layout", "columns") ? e * segments + k : k * 3 * width + e];
            for (int64_t row = (int64_t)offsets[k]; row < (int64_t)offsets[k + 1]; row++)
                y[row * width + e] = ft_attr(args, "gain") * value + (bias ? bias[e] : 0);
        }
        if (sizes) sizes[k] = offsets[k + 1] - offsets[k];
    }
    if (calls) calls[0]++;
    if (biased) biased[0] = 1;
}
