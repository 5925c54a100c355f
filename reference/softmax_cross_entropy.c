#include "classes.h"
#include "optional.h"

static double ignore_index(const ft_args *args) { return (double)ft_attr_i64(args, "ignore_index"); }

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), classes = ft_dim(args, "V");
    const bool uniform = ft_attr_is(args, "smooth_mode", "uniform");
    const double smoothing = ft_attr(args, "smoothing"), grad_scale = ft_attr(args, "grad_scale");
    const double elsewhere = smoothing / (double)(uniform ? classes : classes - 1);
    const double at_label = 1.0 - (uniform ? smoothing - elsewhere : smoothing), ignored = ignore_index(args);
    const double *x = ft_in(args, "x"), *label = ft_in(args, "label"), *dloss = ft_in(args, "dloss");
    double *loss = ft_out(args, "loss"), *total = ft_out(args, "total"), *dx = ft_out(args, "dx");

    for (int64_t r = 0; r < rows; r++, x += classes) {
        if (label[r] == ignored) continue;
        const Softmax softmax = softmax_of(x, classes, 1);
        for (int64_t v = 0; v < classes; v++) {
            const double target = v == (int64_t)label[r] ? at_label : elsewhere, log_p = log_probability(softmax, x[v]);
            if (target > 0.0) loss[r] -= target * log_p;
            if (dx) dx[r * classes + v] = grad_scale * value_or(dloss, r, 1.0) * probability_less(log_p, target);
        }
        *total += loss[r];
    }
}

void validate(const ft_args *args) { require_labels(args, ft_dim(args, "R"), true, ignore_index(args)); }

void make_label(const ft_args *args, double *label);
void make_label(const ft_args *args, double *label) {
    for (int64_t r = 0; r < ft_dim(args, "R"); r++)
        label[r] = random_label(args, ft_start(args, "R") + r, true, ignore_index(args));
}
