/* The queries of a call of block_sparse_attention. */
#ifndef REFERENCE_ATTENTION_H
#define REFERENCE_ATTENTION_H

#include "attention_query.h"

static inline int64_t query_count(const ft_args *args) {
    return ft_dim(args, "B") * ft_dim(args, "H") * ft_dim(args, "L");
}

static inline int64_t block_count(const ft_args *args) {
    return (ft_dim(args, "L") - 1) / ft_attr_i64(args, "block") + 1;
}

static inline Query query_at(const ft_args *args, int64_t row) {
    const int64_t H = ft_dim(args, "H"), L = ft_dim(args, "L"), D = ft_dim(args, "D"), n = block_count(args);
    const int64_t i = row % L, b = row / L / H, h = ft_start(args, "H") + row / L % H;
    const int64_t block = ft_attr_i64(args, "block"), head_start = (row - i) * D;
    const double *layout = ft_in(args, "layout"), *mask = ft_in(args, "mask"), scale = ft_attr(args, "scale");
    return (Query){
        .args = args,
        .length = L,
        .width = D,
        .block = block,
        .last_key = ft_attr_i64(args, "causal") ? i : L - 1,
        .head_start = head_start,
        .position = (((ft_start(args, "B") + b) * ft_whole_dim(args, "H") + h) * L + i) * L,
        .q = ft_in(args, "q") + row * D,
        .k = ft_in(args, "k") + head_start,
        .v = ft_in(args, "v") + head_start,
        .layout = layout ? layout + ((ft_dim(args, "A") > 1 ? h : 0) * n + i / block) * n : NULL,
        .mask = mask ? mask + b * L : NULL,
        .scale = scale == 0.0 ? 1.0 / sqrt((double)D) : scale,
        .p = ft_attr(args, "p"),
        .random = random_of(args),
    };
}

/* Either output may be NULL. */
static inline void attend(const ft_args *args, double *y, double *lse) {
    double *P = ft_scratch(args, ft_dim(args, "L"));
    for (int64_t row = 0, rows = query_count(args); row < rows; row++) {
        const Query query = query_at(args, row);
        const double log_sum_exp = find_probabilities(&query, P);
        if (lse) lse[row] = log_sum_exp;
        if (y) find_output(&query, P, y + row * query.width);
    }
}

void validate(const ft_args *args) {
    static const char *const names[] = {"q", "k", "v"};
    const int64_t count = query_count(args) * ft_dim(args, "D");
    for (size_t tensor = 0; tensor < sizeof names / sizeof *names; tensor++) {
        const double *values = ft_in(args, names[tensor]);
        for (int64_t i = 0; i < count; i++) {
            if (!isfinite(values[i])) ft_refuse(args, "%s must be finite, but holds %g", names[tensor], values[i]);
        }
    }
}

#endif
