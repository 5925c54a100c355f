/* A figure in the making: values for one of the scripts in scripts/plots.
 *
 * The script gets its rows as $data, and the array `names` with the length of the longest as `widest`. */
#ifndef TUNER_REPORT_FIGURE_H
#define TUNER_REPORT_FIGURE_H

#include "tuner/report/page.h"

typedef struct Figure Figure;

/* `kind` names the script. The heading and the GPU together must be those of no other figure of that kind. */
Figure *figure_new(const char *kind, const Gpu *gpu, const char *heading, ...) G_GNUC_PRINTF(3, 4);
void figure_free(Figure *figure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Figure, figure_free)

/* Variables. No text can be taken for a command. */
void figure_set_number(Figure *figure, const char *name, double value);
void figure_set_integer(Figure *figure, const char *name, long value);
void figure_set_text(Figure *figure, const char *name, const char *text);
void figure_set_texts(Figure *figure, const char *name, const GPtrArray *texts);

/* Adds to `names`, and returns the place there, which counts from 1. */
int figure_add_name(Figure *figure, const char *name);

/* A row of `count` numbers, any of which may be NAN. */
void figure_add_row(Figure *figure, const double *values, size_t count);
#define FIGURE_ADD(figure, ...) \
    figure_add_row(figure, (const double[]){__VA_ARGS__}, G_N_ELEMENTS(((const double[]){__VA_ARGS__})))

/* Ends a block of $data, and names it unless `name` is NULL. A block without rows is left out. */
void figure_end_block(Figure *figure, const char *name);

/* Puts it on the page, unless it has no rows. Its height in pixels is `base`, and `per_name` for each of its names. */
void figure_place(Figure *figure, Page *page, int base, int per_name);

#endif
