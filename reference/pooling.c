#include "pooling.h"

void reference(const ft_args *args) {
    const Pooling pooling = read_pooling(args);
    const double *x = ft_in(args, "x");
    double *y = ft_out(args, "y");

    for (int64_t i = 0; i < output_count(&pooling); i++) {
        const Window window = window_of(&pooling, i);
        if (is_empty(&window)) continue;
        y[i] = pooling.kind == KIND_MAX ? x[find_maximum(&pooling, &window, x)]
                                        : power_sum(&pooling, &window, x) / divisor(&pooling, &window);
    }
}
