/* An index of K distinct rows out of R. */
#ifndef REFERENCE_ROW_INDEX_H
#define REFERENCE_ROW_INDEX_H

#include <fusetune/reference.h>

/* One row from each of K equal bands, shuffled. */
void make_index(const ft_args *args, double *index) {
    const int64_t K = ft_dim(args, "K"), R = ft_dim(args, "R");
    for (int64_t k = 0; k < K; k++) {
        const int64_t first = k * R / K, band = (k + 1) * R / K - first;
        const int64_t place = (int64_t)(ft_random(args, K + k) * (double)(k + 1));
        index[k] = index[place];
        index[place] = (double)(first + (int64_t)(ft_random(args, k) * (double)band));
    }
}

void validate(const ft_args *args) {
    const double *index = ft_in(args, "index");
    double *seen = ft_scratch(args, ft_dim(args, "R"));
    for (int64_t k = 0; k < ft_dim(args, "K"); k++)
        if (seen[(int64_t)index[k]]++ > 0) ft_refuse(args, "index[%lld] names row %.0f again", (long long)k, index[k]);
}

#endif
