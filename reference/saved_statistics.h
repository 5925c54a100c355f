/* Makes the mean and rstd that a forward pass would have saved for the tensor NORMALISED, which the includer names. */
#ifndef REFERENCE_SAVED_STATISTICS_H
#define REFERENCE_SAVED_STATISTICS_H

#include "norm.h"

void make_mean(const ft_args *args, double *mean);
void make_rstd(const ft_args *args, double *rstd);

void make_mean(const ft_args *args, double *mean) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double *x = ft_in(args, NORMALISED);
    for (int64_t r = 0; r < rows; r++) mean[r] = mean_of(x + r * width, width);
}

void make_rstd(const ft_args *args, double *rstd) {
    const int64_t rows = ft_dim(args, "R"), width = ft_dim(args, "N");
    const double *x = ft_in(args, NORMALISED);
    for (int64_t r = 0; r < rows; r++) rstd[r] = centred_row(args, x + r * width, width, SAVED_EPS).rstd;
}

#endif
