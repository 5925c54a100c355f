#include "sequences.h"

void reference(const ft_args *args) {
    const Batch batch = batch_of(args, ft_attr_i64(args, "seq_len"));
    const double *dy = ft_in(args, "dy");
    double *dx = ft_out(args, "dx");

    for (int64_t b = 0; b < batch.B; b++)
        for (int64_t d = 0; d < batch.D; d++) dx[step(&batch, length(&batch, b) - 1, b) + d] = dy[b * batch.D + d];
}
