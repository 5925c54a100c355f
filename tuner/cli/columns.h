/* A table for people, with its columns aligned. */
#ifndef TUNER_CLI_COLUMNS_H
#define TUNER_CLI_COLUMNS_H

#include <glib.h>
#include <stdio.h>

typedef struct Columns Columns;

/* The headings are separated by bars, and one that starts with '>' is aligned to the right: "op|shape|>time". */
Columns *columns_new(const char *headings);
void columns_free(Columns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, columns_free)

/* Fills the next cell; a new row starts when one is full. Control characters become spaces. */
void columns_add(Columns *columns, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same with a string that this frees, such as call_describe's. NULL leaves the cell empty. */
void columns_take(Columns *columns, char *text);

/* Leaves out a column whose cells are all empty, and prints nothing if there is no row. */
void columns_print(const Columns *columns, FILE *stream);

#endif
