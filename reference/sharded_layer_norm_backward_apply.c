#define NORMALISED "x"
#include "saved_statistics.h"
#include "shards.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N"), shards = ft_dim(args, "P");
    const double whole = whole_width(args);
    const double *dy = ft_in(args, "dy"), *gamma = ft_in(args, "gamma");
    const double *sums = ft_in(args, "sums"), *counts = ft_in(args, "counts");
    double *dx = ft_out(args, "dx");

    for (int64_t r = 0; r < rows; r++, dy += width, dx += width) {
        GradientSums total = {0.0, 0.0};
        for (int64_t j = 0; j < shards; j++) {
            if (counts[j] == 0.0) continue;
            total.g += sums[2 * (j * rows + r)];
            total.gh += sums[2 * (j * rows + r) + 1];
        }
        write_dx(saved_row(args, "x", r), dy, gamma, total, whole, dx);
    }
}

/* As large as a sum of N terms of size 1 can be, so that both sums weigh in dx. */
void make_sums(const ft_args *args, double *sums);
void make_sums(const ft_args *args, double *sums) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N"), shards = ft_dim(args, "P");
    for (int64_t i = 0; i < shards * rows * 2; i++) {
        sums[i] = (double)width * made_spread(args, i / 2 / rows, i / 2 % rows, (int)(i % 2));
    }
}
