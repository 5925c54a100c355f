#include "classes.h"

static double ignore_label(const ft_args *args) { return (double)ft_attr_i64(args, "ignore_label"); }

static int64_t all_positions(const ft_args *args) { return ft_whole_dim(args, "R") * ft_whole_dim(args, "S"); }

/* The part of the whole call's labels that this slice is given. */
typedef struct {
    int64_t first_row, rows, first_position, size;
} Labels;

/* `valid` counts them all, so there the manifest gives `label` extents that are not sliced. */
static Labels labels_of(const ft_args *args) {
    if (ft_attr_is(args, "normalization", "valid"))
        return (Labels){0, ft_whole_dim(args, "R"), 0, ft_whole_dim(args, "S")};
    return (Labels){ft_start(args, "R"), ft_dim(args, "R"), ft_start(args, "S"), ft_dim(args, "S")};
}

static double divisor(const ft_args *args) {
    const double *label = ft_in(args, "label"), ignored = ignore_label(args);
    const int64_t positions = all_positions(args);
    if (!label) return 1.0;
    if (ft_attr_is(args, "normalization", "null")) return (double)ft_whole_dim(args, "S");
    if (ft_attr_is(args, "normalization", "batch")) return (double)positions;
    double valid = 0.0;
    for (int64_t i = 0; i < positions; i++) valid += label[i] != ignored;
    return fmax(valid, 1.0);
}

void reference(const ft_args *args) {
    const int64_t rows = ft_dim(args, "R"), classes = ft_dim(args, "V"), size = ft_dim(args, "S");
    const bool use_ignore = ft_attr_i64(args, "use_ignore");
    const double scale = ft_attr(args, "grad_scale") / divisor(args), ignored = ignore_label(args);
    const double smoothing = ft_attr(args, "smooth_alpha"), elsewhere = smoothing / (double)(classes - 1);
    const double *x = ft_in(args, "x"), *target = ft_in(args, "target"), *labels = ft_in(args, "label");
    const Labels given = labels_of(args);
    const int64_t first_label =
        (ft_start(args, "R") - given.first_row) * given.size + ft_start(args, "S") - given.first_position;
    double *y = ft_out(args, "y"), *dx = ft_out(args, "dx");

    for (int64_t position = 0; position < rows * size; position++) {
        const int64_t r = position / size, s = position % size, first = r * classes * size + s;
        const Softmax softmax = softmax_of(x + first, classes, size);
        const double label = labels ? labels[first_label + r * given.size + s] : NAN;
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
    require_labels(args, all_positions(args), ft_attr_i64(args, "use_ignore"), ignore_label(args));
}

void make_label(const ft_args *args, double *label);
void make_label(const ft_args *args, double *label) {
    const Labels labels = labels_of(args);
    const int64_t whole_size = ft_whole_dim(args, "S");
    const bool use_ignore = ft_attr_i64(args, "use_ignore");
    const double ignored = ignore_label(args);
    for (int64_t r = labels.first_row; r < labels.first_row + labels.rows; r++) {
        for (int64_t s = labels.first_position; s < labels.first_position + labels.size; s++)
            *label++ = random_label(args, r * whole_size + s, use_ignore, ignored);
    }
}
