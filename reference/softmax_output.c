#include "classes.h"

static double ignore_label(const ft_args *args) { return (double)ft_attr_i64(args, "ignore_label"); }

static int64_t positions(const ft_args *args) { return ft_dim(args, "R") * ft_dim(args, "S"); }

static void count_valid(const ft_args *args, double *count) {
    const double *label = ft_in(args, "label"), ignored = ignore_label(args);
    for (int64_t i = 0, end = positions(args); i < end; i++) *count += label[i] != ignored;
}

static double divisor(const ft_args *args) {
    if (ft_has(args, "target")) return 1.0;
    if (ft_attr_is(args, "normalization", "valid")) return fmax(*ft_totals(args, 1, count_valid), 1.0);
    return (double)(ft_whole_dim(args, "S") *
                    (ft_attr_is(args, "normalization", "batch") ? ft_whole_dim(args, "R") : 1));
}

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), classes = ft_dim(args, "V"), size = ft_dim(args, "S");
    const bool use_ignore = ft_attr_i64(args, "use_ignore");
    const double scale = ft_attr(args, "grad_scale") / divisor(args), ignored = ignore_label(args);
    const double smoothing = ft_attr(args, "smooth_alpha"), elsewhere = smoothing / (double)(classes - 1);
    const double *x = ft_in(args, "x"), *target = ft_in(args, "target"), *labels = ft_in(args, "label");
    double *y = ft_out(args, "y"), *dx = ft_out(args, "dx");

    for (int64_t position = 0; position < rows * size; position++) {
        const int64_t r = position / size, s = position % size, first = r * classes * size + s;
        const Softmax softmax = softmax_of(x + first, classes, size);
        const double label = labels ? labels[position] : NAN;
        const bool has_gradient = dx && !(use_ignore && label == ignored);
        for (int64_t v = 0, i = first; v < classes; v++, i += size) {
            const double log_p = log_probability(softmax, x[i]);
            const double from_label = (double)v == label ? 1.0 - smoothing : elsewhere;
            y[i] = exp(log_p);
            if (has_gradient) dx[i] = scale * probability_less(log_p, target ? target[i] : from_label);
        }
    }
}

void validate(const ft_args *args) {
    require_labels(args, positions(args), ft_attr_i64(args, "use_ignore"), ignore_label(args));
}

void make_label(const ft_args *args, double *label);
void make_label(const ft_args *args, double *label) {
    const int64_t rows = ft_dim(args, "R"), size = ft_dim(args, "S");
    const bool use_ignore = ft_attr_i64(args, "use_ignore");
    const double ignored = ignore_label(args);
    for (int64_t r = 0; r < rows; r++) {
        const int64_t first = (ft_start(args, "R") + r) * ft_whole_dim(args, "S") + ft_start(args, "S");
        for (int64_t s = 0; s < size; s++) label[r * size + s] = random_label(args, first + s, use_ignore, ignored);
    }
}
