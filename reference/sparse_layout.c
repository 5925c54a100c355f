#include <stdlib.h>

#include "philox.h"

enum { DEFAULT_WINDOW = 4 };

/* The number of the window that block i lies in. */
static int64_t window_of(const ft_args *args, int64_t i) {
    if (ft_attr_is(args, "kind", "fixed")) return i / ft_attr_i64(args, "local_blocks");
    const double *windows = ft_in(args, "windows");
    if (!windows) return i / DEFAULT_WINDOW;

    const int64_t last = ft_dim(args, "W") - 1;
    int64_t number = 0;
    for (int64_t end = (int64_t)windows[0]; end <= i; end += (int64_t)windows[number < last ? number : last]) number++;
    return number;
}

static bool is_local(const ft_args *args, int64_t i, int64_t j) {
    if (ft_attr_is(args, "kind", "dense")) return true;
    if (ft_attr_is(args, "kind", "fixed") || ft_attr_is(args, "kind", "variable"))
        return window_of(args, i) == window_of(args, j);
    return llabs(i - j) <= ft_attr_i64(args, "window") / 2;
}

static bool is_fixed_global(const ft_args *args, int64_t h, int64_t j) {
    const int64_t n = ft_attr_i64(args, "blocks"), w = ft_attr_i64(args, "local_blocks");
    const int64_t g = ft_attr_i64(args, "global_blocks"), f = w - (1 + h % ft_attr_i64(args, "patterns")) * g;
    for (int64_t e = 0; e < n; e += w) {
        const int64_t first = e + f < n - g ? e + f : n - g;
        if (first <= j && j < first + g) return true;
    }
    return false;
}

static bool is_global(const ft_args *args, int64_t h, int64_t j) {
    if (ft_attr_is(args, "kind", "dense")) return false;
    if (ft_attr_is(args, "kind", "fixed")) return is_fixed_global(args, h, j);
    if (ft_attr_is(args, "kind", "bigbird")) return j < ft_attr_i64(args, "global_blocks");

    const double *globals = ft_in(args, "globals");
    if (!globals) return j == 0;
    for (int64_t range = 0, count = ft_dim(args, "G"); range < count; range++) {
        if (globals[2 * range] <= (double)j && (double)j < globals[2 * range + 1]) return true;
    }
    return false;
}

/* `words` holds the random word of each candidate. */
static bool is_picked(const double *words, int64_t candidates, int64_t j, int64_t picks) {
    int64_t ahead = 0;
    for (int64_t other = 0; other < candidates && ahead < picks; other++) {
        ahead += words[other] < words[j] || (words[other] == words[j] && other < j);
    }
    return ahead < picks;
}

void reference(const ft_args *args) {
    const int64_t n = ft_attr_i64(args, "blocks"), rows = ft_attr_i64(args, "heads") * n;
    const bool bigbird = ft_attr_is(args, "kind", "bigbird");
    const bool global_rows = ft_attr_i64(args, "horizontal") || bigbird || ft_attr_is(args, "kind", "bslongformer");
    const int64_t picks = bigbird || ft_attr_is(args, "kind", "variable") ? ft_attr_i64(args, "random_blocks") : 0;
    const Random random = random_of(args);
    double *layout = ft_out(args, "layout"), *words = ft_scratch(args, n);

    for (int64_t row = 0; row < rows; row++) {
        const int64_t h = row / n, i = row % n, candidates = ft_attr_i64(args, "causal") ? i + 1 : n;
        const bool global_row = global_rows && is_global(args, h, i);
        for (int64_t j = 0; j < candidates; j++) words[j] = random_word(random, row * n + j);
        for (int64_t j = 0; j < candidates; j++) {
            layout[row * n + j] =
                global_row || is_local(args, i, j) || is_global(args, h, j) || is_picked(words, candidates, j, picks);
        }
    }
}

void validate(const ft_args *args) {
    const double *windows = ft_in(args, "windows"), *globals = ft_in(args, "globals");
    for (int64_t i = 0; windows && i < ft_dim(args, "W"); i++) {
        if (windows[i] < 1) ft_refuse(args, "a window must have at least 1 block, not %.0f", windows[i]);
    }
    for (int64_t i = 0; globals && i < 2 * ft_dim(args, "G"); i += 2) {
        if (globals[i] < 0 || globals[i + 1] < globals[i])
            ft_refuse(args, "globals holds [%.0f, %.0f), which is not a range of blocks", globals[i], globals[i + 1]);
    }
}

void make_windows(const ft_args *args, double *windows);
void make_windows(const ft_args *args, double *windows) {
    for (int64_t i = 0; i < ft_dim(args, "W"); i++) windows[i] = 1 + floor(DEFAULT_WINDOW * ft_random(args, i));
}

/* Some ranges are empty, and some pass the last block. */
void make_globals(const ft_args *args, double *globals);
void make_globals(const ft_args *args, double *globals) {
    for (int64_t i = 0; i < 2 * ft_dim(args, "G"); i += 2) {
        globals[i] = floor((double)ft_attr_i64(args, "blocks") * ft_random(args, i));
        globals[i + 1] = globals[i] + floor(DEFAULT_WINDOW * ft_random(args, i + 1));
    }
}
