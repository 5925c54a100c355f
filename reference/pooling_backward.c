#include "pooling.h"

static void spread(const Pooling *pooling, const Window *window, double dy, const double *x, double *dx) {
    const double y = power_sum(pooling, window, x);
    if (pooling->power > 1 && y == 0) return;
    for (int64_t cell = 0; cell < window->cells; cell++) {
        const int64_t at = cell_of(pooling, window, cell);
        dx[at] += dy * pow(x[at] / y, pooling->power - 1) / divisor(pooling, window);
    }
}

void reference(const ft_args *args) {
    const Pooling pooling = read_pooling(args);
    const double *dy = ft_in(args, "dy"), *x = ft_in(args, "x");
    double *dx = ft_out(args, "dx");

    for (int64_t i = 0; i < output_count(&pooling); i++) {
        const Window window = window_of(&pooling, i);
        if (is_empty(&window)) continue;
        if (pooling.kind == KIND_MAX)
            dx[find_maximum(&pooling, &window, x)] += dy[i];
        else
            spread(&pooling, &window, dy[i], x, dx);
    }
}
