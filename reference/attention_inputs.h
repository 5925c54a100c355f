/* Makes layouts and masks, by the call's recipe:
 *
 *   recipe    layout                                          mask
 *   tenth     a tenth of each row: the diagonal, and others   hides up to the last quarter
 *   ragged    half at random, and none of the second row      a quarter at random, and all of every third sequence
 *   one_key   all                                             all but the first key
 *   other     all                                             up to the last quarter
 */
#ifndef REFERENCE_ATTENTION_INPUTS_H
#define REFERENCE_ATTENTION_INPUTS_H

#include <fusetune/reference.h>
#include <math.h>
#include <string.h>

void make_layout(const ft_args *args, double *layout);
void make_mask(const ft_args *args, double *mask);

static inline bool recipe_is(const ft_args *args, const char *name) { return strcmp(ft_recipe(args), name) == 0; }

/* Any non-zero byte counts as set. */
static inline double byte_if(bool set, int64_t index) { return set ? (double)(1 + index * 37 % UINT8_MAX) : 0.0; }

static inline void choose_a_tenth(const ft_args *args, int64_t row, int64_t n, double *layout) {
    double wanted = round((double)n / 10) - 1, left = (double)n - 1;
    for (int64_t j = 0; j < n; j++) {
        const bool diagonal = j == row % n;
        const bool chosen = !diagonal && ft_random(args, row * n + j) * left-- < wanted;
        wanted -= chosen;
        layout[row * n + j] = diagonal || chosen;
    }
}

void make_layout(const ft_args *args, double *layout) {
    const int64_t n = (ft_dim(args, "L") - 1) / ft_attr_i64(args, "block") + 1, rows = ft_dim(args, "A") * n;
    if (recipe_is(args, "tenth")) {
        for (int64_t row = 0; row < rows; row++) choose_a_tenth(args, row, n, layout);
        return;
    }
    const bool ragged = recipe_is(args, "ragged");
    for (int64_t i = 0; i < rows * n; i++) layout[i] = byte_if(!ragged || (i / n != 1 && ft_random(args, i) < 0.5), i);
}

static inline bool is_hidden(const ft_args *args, int64_t b, int64_t j, int64_t length) {
    if (recipe_is(args, "one_key")) return j > 0;
    if (recipe_is(args, "ragged")) return b % 3 == 2 || ft_random(args, b * length + j) < 0.25;
    return (double)j >= (double)length * (1.0 - ft_random(args, b) / 4);
}

void make_mask(const ft_args *args, double *mask) {
    const int64_t length = ft_dim(args, "L"), first = ft_start(args, "B") * length;
    for (int64_t i = first; i < first + ft_dim(args, "B") * length; i++)
        mask[i - first] = byte_if(is_hidden(args, i / length, i % length, length), i);
}

#endif
