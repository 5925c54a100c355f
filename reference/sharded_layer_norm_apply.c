#include "norm.h"
#include "shards.h"

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N"), shards = ft_dim(args, "P");
    const double eps = ft_attr(args, "eps"), whole = whole_width(args);
    const double *x = ft_in(args, "x"), *stats = ft_in(args, "stats"), *counts = ft_in(args, "counts");

    for (int64_t r = 0; r < rows; r++) {
        double mean = 0.0, variance = 0.0;
        for (int64_t j = 0; j < shards; j++) {
            if (counts[j] > 0.0) mean += counts[j] * stats[2 * (j * rows + r)] / whole;
        }
        for (int64_t j = 0; j < shards; j++) {
            const double *shard = stats + 2 * (j * rows + r);
            if (counts[j] > 0.0) variance += (shard[1] + counts[j] * pow(shard[0] - mean, 2)) / whole;
        }
        write_layer_norm(args, r, (NormRow){x + r * width, width, mean, 1.0 / sqrt(variance + eps)});
    }
}

/* Every shard is like this one: its mean within a deviation of it, and its sum of squares within a half. */
void make_stats(const ft_args *args, double *stats);
void make_stats(const ft_args *args, double *stats) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N"), shards = ft_dim(args, "P");
    const double *x = ft_in(args, "x");
    for (int64_t r = 0; r < rows; r++, x += width) {
        const double mean = mean_of(x, width), squares = squares_about(mean, x, width);
        for (int64_t j = 0; j < shards; j++) {
            double *shard = stats + 2 * (j * rows + r);
            shard[0] = mean + sqrt(squares / (double)width) * made_spread(args, j, r, 0);
            shard[1] = squares * (1.0 + made_spread(args, j, r, 1) / 2);
        }
    }
}
