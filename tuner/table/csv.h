/* Tables in CSV files, as spreadsheets and people save them: separated by commas, semicolons, tabs or bars, with
 * quotes, a byte order mark, any line ending, spaces around cells, a title above the header, # comments, and empty rows
 * and columns. Every error is bad input, and names the file and, where there is one, the line and the column. */
#ifndef TUNER_TABLE_CSV_H
#define TUNER_TABLE_CSV_H

#include <stdint.h>

#include "harness/base/error.h"

enum { CSV_NO_COLUMN = -1 };

typedef struct Csv Csv;

/* The header is the line that has the most cells named in `expected`, a NULL-terminated list; it is an error if no line
 * has any. Rows and columns count from 0, and leave out the header, what is above it, and those that are empty. */
Csv *csv_read(const char *path, const char *const *expected, GError **error);
void csv_free(Csv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Csv, csv_free)

int csv_row_count(const Csv *csv);
int csv_column_count(const Csv *csv);
const char *csv_column_name(const Csv *csv, int column);

/* The column with exactly this name; else one that differs in letter case, or in spaces or hyphens for underscores;
 * else CSV_NO_COLUMN. */
int csv_find_column(const Csv *csv, const char *name);

/* A cell without the spaces around it; "" if it is empty. */
const char *csv_text(const Csv *csv, int row, int column);

/* These read 1024, 1024.0, 1.024E+03, a decimal comma and digits in groups. A cell such as 1,024 that could be either
 * is read as the rest of the file shows, and is an error if it does not. An empty cell is an error too. */
bool csv_number(const Csv *csv, int row, int column, double *value, GError **error);
bool csv_integer(const Csv *csv, int row, int column, int64_t *value, GError **error);

/* Sets an error about a cell, or about a whole row if `column` is CSV_NO_COLUMN, and returns false. */
bool csv_fail(const Csv *csv, int row, int column, GError **error, const char *format, ...) G_GNUC_PRINTF(5, 6);

#endif
