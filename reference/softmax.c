#include <fusetune/reference.h>
#include <math.h>

typedef struct {
    const double *x, *mask;
    int64_t keys, last_visible;
} Row;

static bool is_live(Row row, int64_t k) {
    return !(row.mask && row.mask[k] != 0.0) && k <= row.last_visible && row.x[k] != -INFINITY;
}

static void softmax_row(Row row, double scale, bool logarithm, double *y) {
    double top = -INFINITY, total = 0.0;
    for (int64_t k = 0; k < row.keys; k++) {
        if (is_live(row, k)) top = fmax(top, row.x[k]);
    }
    for (int64_t k = 0; k < row.keys; k++) {
        if (is_live(row, k)) total += exp(scale * (row.x[k] - top));
    }
    const double log_total = log(total);
    for (int64_t k = 0; k < row.keys; k++) {
        const double log_y = is_live(row, k) ? scale * (row.x[k] - top) - log_total : -INFINITY;
        y[k] = logarithm ? log_y : exp(log_y);
    }
}

void reference(const ft_args *args) {
    const int64_t heads = ft_dim(args, "H"), queries = ft_dim(args, "Q"), keys = ft_dim(args, "K");
    const int64_t rows = ft_dim(args, "B") * heads * queries, mask_rows = ft_dim(args, "M");
    const int64_t first_query = ft_start(args, "Q"), all_queries = ft_whole_dim(args, "Q");
    const bool causal = ft_attr_i64(args, "causal"), logarithm = ft_attr_i64(args, "log");
    const double scale = ft_attr(args, "scale");
    const double *x = ft_in(args, "x"), *mask = ft_in(args, "mask");
    double *y = ft_out(args, "y");

    for (int64_t r = 0; r < rows; r++) {
        const int64_t b = r / (heads * queries), q = first_query + r % queries;
        const Row row = {
            .x = x + r * keys,
            .mask = mask ? mask + (b * mask_rows + (mask_rows > 1 ? q : 0)) * keys : NULL,
            .keys = keys,
            .last_visible = causal ? q + keys - all_queries : keys,
        };
        softmax_row(row, scale, logarithm, y + r * keys);
    }
}

/* Hides about a quarter of the entries, by any non-zero byte, and all of every third row. */
void make_mask(const ft_args *args, double *mask);
void make_mask(const ft_args *args, double *mask) {
    const int64_t keys = ft_dim(args, "K"), per_batch = ft_dim(args, "M") * keys;
    const int64_t first = ft_start(args, "B") * per_batch, end = first + ft_dim(args, "B") * per_batch;
    for (int64_t i = first; i < end; i++) {
        const bool hidden = i / keys % 3 == 2 || ft_random(args, 2 * i) < 0.25;
        mask[i - first] = hidden ? 1.0 + floor(UINT8_MAX * ft_random(args, 2 * i + 1)) : 0.0;
    }
}
