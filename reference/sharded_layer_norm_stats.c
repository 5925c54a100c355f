#include "norm.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double *x = ft_in(args, "x");
    double *stats = ft_out(args, "stats");

    for (int64_t r = 0; r < rows; r++, x += width, stats += 2) {
        stats[0] = mean_of(x, width);
        stats[1] = squares_about(stats[0], x, width);
    }
}
