/* The tensor `offsets`, which cuts N elements into K segments: checking it, making it and walking it. */
#ifndef REFERENCE_SEGMENTS_H
#define REFERENCE_SEGMENTS_H

#include <fusetune/reference.h>
#include <math.h>
#include <string.h>

#include "models.h"

/* The part of a segment that lies in this slice, as indices into the slice. It is empty if begin >= end. */
typedef struct {
    int64_t begin, end;
} Segment;

static inline Segment segment_in_slice(const ft_args *args, int64_t k) {
    const double *offsets = ft_in(args, "offsets");
    const double start = (double)ft_start(args, "N"), length = (double)ft_dim(args, "N");
    return (Segment){(int64_t)fmax(offsets[k] - start, 0.0), (int64_t)fmin(offsets[k + 1] - start, length)};
}

void validate(const ft_args *args) {
    const int64_t segments = ft_dim(args, "K");
    const double *offsets = ft_in(args, "offsets"), length = (double)ft_whole_dim(args, "N");
    if (offsets[0] != 0.0) ft_refuse(args, "offsets must start at 0, not at %.0f", offsets[0]);
    if (offsets[segments] != length)
        ft_refuse(args, "offsets must end at N = %.0f, not at %.0f", length, offsets[segments]);
    for (int64_t k = 0; k < segments; k++) {
        if (offsets[k + 1] < offsets[k]) ft_refuse(args, "offsets decrease after entry %lld", (long long)k);
    }
}

/* A third of the segments are empty, the last among them, and the others' sizes span three orders of magnitude. */
static inline double awkward_size(const ft_args *args, int64_t k, int64_t segments) {
    const bool empty = k > 0 && (k == segments - 1 || ft_random(args, 2 * k) < 1.0 / 3);
    return empty ? 0.0 : pow(1000.0, ft_random(args, 2 * k + 1));
}

/* The sizes of the model that the recipe names, else awkward ones. They are scaled to add up to N. */
void make_offsets(const ft_args *args, double *offsets);
void make_offsets(const ft_args *args, double *offsets) {
    const int64_t segments = ft_dim(args, "K");
    const double length = (double)ft_whole_dim(args, "N");
    const Model model = model_named(ft_recipe(args));
    offsets[0] = 0.0;
    for (int64_t k = 0; k < segments; k++) {
        offsets[k + 1] = offsets[k] + (model.count ? model.sizes[k % model.count] : awkward_size(args, k, segments));
    }
    const double total = offsets[segments];
    for (int64_t k = 1; k <= segments; k++) offsets[k] = round(offsets[k] / total * length);
}

#endif
