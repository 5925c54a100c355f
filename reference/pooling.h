/* The windows of pooling and its gradient. */
#ifndef REFERENCE_POOLING_H
#define REFERENCE_POOLING_H

#include <fusetune/reference.h>
#include <math.h>

typedef enum { KIND_MAX, KIND_AVG, KIND_SUM, KIND_LP } Kind;

typedef struct {
    int64_t extent, size, stride, padding, windows;
} Axis;

/* Both layouts are [outer][d][h][w][inner]. */
typedef struct {
    Kind kind;
    double power;
    bool counts_padding;
    int64_t outer, inner;
    Axis d, h, w;
} Pooling;

/* A window along one axis: its cells inside x, and its length with the padding. */
typedef struct {
    int64_t first, cells, padded;
} Range;

typedef struct {
    int64_t outer, inner, cells;
    Range d, h, w;
} Window;

static inline Axis read_axis(const ft_args *args, const char *dim, const char *k, const char *s, const char *p) {
    const int64_t extent = ft_dim(args, dim);
    if (ft_attr_i64(args, "global")) return (Axis){extent, extent, 1, 0, 1};

    Axis axis = {extent, ft_attr_i64(args, k), ft_attr_i64(args, s), ft_attr_i64(args, p), 0};
    const int64_t slack = extent + 2 * axis.padding - axis.size;
    axis.windows = 1 + slack / axis.stride + (ft_attr_is(args, "convention", "full") && slack % axis.stride != 0);
    return axis;
}

static inline Pooling read_pooling(const ft_args *args) {
    const int64_t channels = ft_dim(args, "C"), inner = ft_attr_is(args, "layout", "nhwc") ? channels : 1;
    return (Pooling){
        .kind = (Kind)ft_attr_i64(args, "kind"),
        .power = ft_attr_is(args, "kind", "lp") ? ft_attr(args, "power") : 1,
        .counts_padding = ft_attr_i64(args, "count_include_pad"),
        .outer = ft_dim(args, "N") * channels / inner,
        .inner = inner,
        .d = read_axis(args, "D", "kd", "sd", "pd"),
        .h = read_axis(args, "H", "kh", "sh", "ph"),
        .w = read_axis(args, "W", "kw", "sw", "pw"),
    };
}

static inline int64_t output_count(const Pooling *pooling) {
    return pooling->outer * pooling->d.windows * pooling->h.windows * pooling->w.windows * pooling->inner;
}

/* Takes the last coordinate off a row-major position. */
static inline int64_t peel(int64_t *position, int64_t extent) {
    const int64_t coordinate = *position % extent;
    *position /= extent;
    return coordinate;
}

static inline int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }

static inline Range peel_range(int64_t *position, const Axis *axis) {
    const int64_t start = peel(position, axis->windows) * axis->stride - axis->padding;
    const int64_t end = at_most(start + axis->size, axis->extent + axis->padding);
    const int64_t first = start < 0 ? 0 : at_most(start, axis->extent);
    return (Range){first, at_most(end, axis->extent) - first, end - start};
}

/* The window of y[position]. */
static inline Window window_of(const Pooling *pooling, int64_t position) {
    Window window = {.inner = peel(&position, pooling->inner)};
    window.w = peel_range(&position, &pooling->w);
    window.h = peel_range(&position, &pooling->h);
    window.d = peel_range(&position, &pooling->d);
    window.outer = position;
    window.cells = window.d.cells * window.h.cells * window.w.cells;
    return window;
}

static inline bool is_empty(const Window *window) { return !window->d.cells || !window->h.cells || !window->w.cells; }

/* The position in x of a window's cell, counting in d, h, w order. */
static inline int64_t cell_of(const Pooling *pooling, const Window *window, int64_t cell) {
    const int64_t w = window->w.first + peel(&cell, window->w.cells);
    const int64_t h = window->h.first + peel(&cell, window->h.cells);
    const int64_t d = window->d.first + cell;
    const int64_t pixel = ((window->outer * pooling->d.extent + d) * pooling->h.extent + h) * pooling->w.extent + w;
    return pixel * pooling->inner + window->inner;
}

/* The position in x of the first NaN, or else of the first maximum. */
static inline int64_t find_maximum(const Pooling *pooling, const Window *window, const double *x) {
    int64_t best = cell_of(pooling, window, 0);
    for (int64_t cell = 1; cell < window->cells && !isnan(x[best]); cell++) {
        const int64_t at = cell_of(pooling, window, cell);
        if (isnan(x[at]) || x[at] > x[best]) best = at;
    }
    return best;
}

/* (Σ x^power)^(1/power), which for every kind but lp is the plain sum. */
static inline double power_sum(const Pooling *pooling, const Window *window, const double *x) {
    double sum = 0;
    for (int64_t cell = 0; cell < window->cells; cell++) sum += pow(x[cell_of(pooling, window, cell)], pooling->power);
    return pooling->power == 3 ? cbrt(sum) : pooling->power == 2 ? sqrt(sum) : sum;
}

static inline double divisor(const Pooling *pooling, const Window *window) {
    if (pooling->kind != KIND_AVG) return 1;
    return (double)(pooling->counts_padding ? window->d.padded * window->h.padded * window->w.padded : window->cells);
}

#endif
