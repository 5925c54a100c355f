/* One row of a norm, forward and backward. An RMS norm is the case whose mean is taken as 0. */
#ifndef REFERENCE_NORM_H
#define REFERENCE_NORM_H

#include <fusetune/reference.h>
#include <math.h>

#include "optional.h"

/* The eps behind the saved statistics that are made for a backward op. */
#define SAVED_EPS 1e-5

typedef struct {
    const double *x;
    int64_t width;
    double mean, rstd;
} NormRow;

static inline double mean_of(const double *x, int64_t width) {
    double sum = 0.0;
    for (int64_t i = 0; i < width; i++) sum += x[i];
    return sum / (double)width;
}

static inline double squares_about(double centre, const double *x, int64_t width) {
    double sum = 0.0;
    for (int64_t i = 0; i < width; i++) sum += (x[i] - centre) * (x[i] - centre);
    return sum;
}

static inline NormRow row_about(double centre, const double *x, int64_t width, double eps) {
    return (NormRow){x, width, centre, 1.0 / sqrt(squares_about(centre, x, width) / (double)width + eps)};
}

static inline NormRow centred_row(const ft_args *args, const double *x, int64_t width, double eps) {
    return row_about(ft_inexact(args, mean_of(x, width)), x, width, eps);
}

static inline double normalised(NormRow row, int64_t i) { return (row.x[i] - row.mean) * row.rstd; }

/* Writes row r of y, mean and rstd. */
static inline void write_layer_norm(const ft_args *args, int64_t r, NormRow row) {
    const double *gamma = ft_in(args, "gamma"), *beta = ft_in(args, "beta");
    double *y = ft_out(args, "y") + r * row.width;
    for (int64_t i = 0; i < row.width; i++)
        y[i] = normalised(row, i) * value_or(gamma, i, 1.0) + value_or(beta, i, 0.0);
    ft_out(args, "mean")[r] = row.mean;
    ft_out(args, "rstd")[r] = row.rstd;
}

/* Row r of the tensor `name`, with its saved mean and rstd. */
static inline NormRow saved_row(const ft_args *args, const char *name, int64_t r) {
    const int64_t width = ft_dim(args, "N");
    return (NormRow){ft_in(args, name) + r * width, width, ft_in(args, "mean")[r], ft_in(args, "rstd")[r]};
}

/* With g = dy * gamma and h the normalised row. */
typedef struct {
    double g, gh;
} GradientSums;

static inline GradientSums gradient_sums(NormRow row, const double *dy, const double *gamma) {
    GradientSums sums = {0.0, 0.0};
    for (int64_t i = 0; i < row.width; i++) {
        const double g = dy[i] * value_or(gamma, i, 1.0);
        sums.g += g;
        sums.gh += g * normalised(row, i);
    }
    return sums;
}

/* `sums` are over `whole_width` columns, of which the row may be a shard. */
static inline void write_dx(NormRow row, const double *dy, const double *gamma, GradientSums sums, double whole_width,
                            double *dx) {
    for (int64_t i = 0; i < row.width; i++) {
        const double g = dy[i] * value_or(gamma, i, 1.0);
        dx[i] = row.rstd * (g - sums.g / whole_width - normalised(row, i) * sums.gh / whole_width);
    }
}

static inline void add_parameter_gradients(NormRow row, const double *dy, double *dgamma, double *dbeta) {
    for (int64_t i = 0; i < row.width; i++) {
        add_if_present(dgamma, i, dy[i] * normalised(row, i));
        add_if_present(dbeta, i, dy[i]);
    }
}

#endif
