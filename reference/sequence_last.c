#include "sequences.h"

void reference(const ft_args *args) {
    const Batch batch = batch_of(args, ft_dim(args, "L"));
    const double *x = ft_in(args, "x");
    double *y = ft_out(args, "y");

    for (int64_t b = 0; b < batch.B; b++)
        for (int64_t d = 0; d < batch.D; d++) y[b * batch.D + d] = x[step(&batch, length(&batch, b) - 1, b) + d];
}
