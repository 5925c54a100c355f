/* Some of a tensor's elements, numbered in row-major order. Shared by host and device. */
#ifndef HARNESS_GPU_WINDOW_H
#define HARNESS_GPU_WINDOW_H

#include "harness/op/element.h"

enum { WINDOW_RANK = 8 };

/* Axes run from the innermost outwards, and those that adjoin in memory are merged: a dense run has rank 1. */
typedef struct {
    int64_t first, count;
    int64_t extent[WINDOW_RANK], stride[WINDOW_RANK];
    int rank;
} Window;

/* Where element number `index` is, in elements from the tensor's start. */
PORTABLE int64_t window_offset(const Window *window, int64_t index) {
    int64_t offset = window->first;
    for (int axis = 0; axis < window->rank - 1; axis++) {
        offset += index % window->extent[axis] * window->stride[axis];
        index /= window->extent[axis];
    }
    return offset + index * window->stride[window->rank - 1];
}

#endif
