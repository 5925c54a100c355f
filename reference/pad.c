#include "packing.h"

static int64_t longest(const ft_args *args) { return ft_attr_i64(args, "seq_len"); }

void reference(const ft_args *args) {
    const int64_t B = ft_dim(args, "B"), L = longest(args), D = ft_dim(args, "D");
    const double *x = ft_in(args, "x"), *offsets = ft_in(args, "offsets"), value = ft_attr(args, "value");
    double *y = ft_out(args, "y");

    for (int64_t b = 0; b < B; b++) {
        const int64_t first = (int64_t)offsets[b], rows = (int64_t)offsets[b + 1] - first;
        for (int64_t i = 0; i < L * D; i++) y[b * L * D + i] = i < rows * D ? x[first * D + i] : value;
    }
}
