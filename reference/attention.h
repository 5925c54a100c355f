/* One query's attention. */
#ifndef REFERENCE_ATTENTION_H
#define REFERENCE_ATTENTION_H

#include <string.h>

#include "philox.h"

/* A query, with its head's keys and values. */
typedef struct {
    const ft_args *args;
    int64_t length, width, block, last_key;
    int64_t head_start; /* of the head in a [B,H,L,D] tensor */
    int64_t position;   /* of its first pair in the whole [B,H,L,L] */
    const double *q, *k, *v, *layout, *mask;
    double scale, p;
    Random random;
} Query;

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

static inline bool is_live(const Query *query, int64_t j) {
    return j <= query->last_key && !(query->mask && query->mask[j] != 0.0) &&
           !(query->layout && query->layout[j / query->block] == 0.0);
}

static inline double dropped(const Query *query, int64_t j, double value) {
    return drop(query->random, query->p, value, query->position + j);
}

static inline double dot(const Query *query, const double *a, const double *b) {
    double sum = 0.0;
    for (int64_t d = 0; d < query->width; d++) sum += a[d] * b[d];
    return sum;
}

static inline void add_scaled(const Query *query, double *sum, double factor, const double *row) {
    for (int64_t d = 0; d < query->width; d++) sum[d] += factor * row[d];
}

/* Writes the query's row of P, and returns its log-sum-exp. */
static inline double find_probabilities(const Query *query, double *P) {
    double top = -INFINITY, total = 0.0;
    for (int64_t j = 0; j < query->length; j++) {
        P[j] = is_live(query, j) ? query->scale * dot(query, query->q, query->k + j * query->width) : -INFINITY;
        if (P[j] > top) top = P[j];
    }
    for (int64_t j = 0; j < query->length; j++) {
        P[j] = P[j] == -INFINITY ? 0.0 : exp(P[j] - top);
        total += P[j];
    }
    for (int64_t j = 0; j < query->length && total != 0.0; j++) P[j] /= total;
    return top + log(total);
}

/* Tensor cores take their operands in T. */
static inline void find_output(const Query *query, const double *P, double *y) {
    memset(y, 0, (size_t)query->width * sizeof *y);
    for (int64_t j = 0; j < query->length; j++) {
        if (P[j] != 0.0)
            add_scaled(query, y, ft_rounded(query->args, dropped(query, j, P[j])), query->v + j * query->width);
    }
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
