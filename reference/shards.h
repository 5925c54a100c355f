/* The tensor `counts` of a sharded layer norm, and the pairs that are gathered from its shards. */
#ifndef REFERENCE_SHARDS_H
#define REFERENCE_SHARDS_H

#include <fusetune/reference.h>
#include <math.h>
#include <string.h>

static inline double whole_width(const ft_args *args) {
    const double *counts = ft_in(args, "counts");
    double width = 0.0;
    for (int64_t j = 0; j < ft_dim(args, "P"); j++) width += counts[j];
    return width;
}

void validate(const ft_args *args) {
    const double *counts = ft_in(args, "counts");
    for (int64_t j = 0; j < ft_dim(args, "P"); j++) {
        if (counts[j] < 0.0) ft_refuse(args, "counts[%lld] is negative", (long long)j);
    }
    if (whole_width(args) < 1.0) ft_refuse(args, "counts are all 0");
}

/* Shards of slightly uneven widths. With the recipe "idle_shard" the second has no columns. */
static inline double made_count(const ft_args *args, int64_t j) {
    return j == 1 && strcmp(ft_recipe(args), "idle_shard") == 0 ? 0.0 : (double)(ft_dim(args, "N") + j % 2);
}

void make_counts(const ft_args *args, double *counts);
void make_counts(const ft_args *args, double *counts) {
    for (int64_t j = 0; j < ft_dim(args, "P"); j++) counts[j] = made_count(args, j);
}

/* A number in [-1, 1) for half of the pair [j][r]. It is NaN for a shard without columns, which must not be read. */
static inline double made_spread(const ft_args *args, int64_t j, int64_t r, int half) {
    const int64_t pair = j * ft_whole_dim(args, "R") + ft_start(args, "R") + r;
    return made_count(args, j) > 0.0 ? 2.0 * ft_random(args, 2 * pair + half) - 1.0 : NAN;
}

#endif
