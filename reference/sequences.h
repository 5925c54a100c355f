/* A batch of sequences: [L, B, D] for axis 0, and [B, L, D] for axis 1. */
#ifndef REFERENCE_SEQUENCES_H
#define REFERENCE_SEQUENCES_H

#include <fusetune/reference.h>

typedef struct {
    int64_t L, B, D, axis;
    const double *lengths;
} Batch;

static inline Batch batch_of(const ft_args *args, int64_t L) {
    return (Batch){L, ft_dim(args, "B"), ft_dim(args, "D"), ft_attr_i64(args, "axis"), ft_in(args, "lengths")};
}

static inline int64_t length(const Batch *batch, int64_t b) {
    return batch->lengths ? (int64_t)batch->lengths[b] : batch->L;
}

/* Where step t of sequence b starts. */
static inline int64_t step(const Batch *batch, int64_t t, int64_t b) {
    return (batch->axis == 0 ? t * batch->B + b : b * batch->L + t) * batch->D;
}

#endif
