#include "sequences.h"

void reference(const ft_args *args) {
    const Batch batch = batch_of(args, ft_dim(args, "L"));
    const double *x = ft_in(args, "x"), value = ft_attr(args, "value");
    double *y = ft_out(args, "y");

    for (int64_t b = 0; b < batch.B; b++)
        for (int64_t t = 0; t < batch.L; t++)
            for (int64_t d = 0, at = step(&batch, t, b); d < batch.D; d++)
                y[at + d] = t < length(&batch, b) ? x[at + d] : value;
}

/* Lengths come in pairs that add up to L, so the batch is half full, as the manifest's "bytes" takes it to be. */
void make_lengths(const ft_args *args, double *lengths) {
    const int64_t L = ft_dim(args, "L"), first = ft_start(args, "B");
    for (int64_t b = first; b < first + ft_dim(args, "B"); b++) {
        const bool unpaired = b % 2 == 0 && b + 1 == ft_whole_dim(args, "B");
        const int64_t drawn = unpaired ? (L + 1) / 2 : (int64_t)(ft_random(args, b / 2) * (double)(L + 1));
        lengths[b - first] = (double)(b % 2 ? L - drawn : drawn);
    }
}
