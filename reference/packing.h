/* The offsets of B sequences of at most L rows each, packed into M rows. */
#ifndef REFERENCE_PACKING_H
#define REFERENCE_PACKING_H

#include <fusetune/reference.h>
#include <math.h>

/* The op's L. */
static int64_t longest(const ft_args *args);

/* Each length is drawn around the mean of what is left, within the bounds that let the rest fit. */
void make_offsets(const ft_args *args, double *offsets) {
    const int64_t B = ft_dim(args, "B");
    const double L = (double)longest(args), M = (double)ft_dim(args, "M");
    for (int64_t b = 0; b < B; b++) {
        const double left = M - offsets[b], later = (double)(B - 1 - b), mean = left / (later + 1);
        const double drawn = round(mean + (2 * ft_random(args, b) - 1) * fmin(mean, L - mean));
        offsets[b + 1] = offsets[b] + fmax(fmin(drawn, fmin(left, L)), left - later * L);
    }
}

void validate(const ft_args *args) {
    const int64_t B = ft_dim(args, "B");
    const double *offsets = ft_in(args, "offsets"), L = (double)longest(args), M = (double)ft_dim(args, "M");
    if (offsets[0] != 0 || offsets[B] != M)
        ft_refuse(args, "offsets must run from 0 to %.0f, not from %.0f to %.0f", M, offsets[0], offsets[B]);
    for (int64_t b = 0; b < B; b++) {
        const double rows = offsets[b + 1] - offsets[b];
        if (rows < 0 || rows > L)
            ft_refuse(args, "offsets give sequence %lld %.0f rows, not 0 to %.0f", (long long)b, rows, L);
    }
}

#endif
