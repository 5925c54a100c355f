/* Shapes from a CSV file. */
#ifndef TUNER_CLI_SHAPE_FILE_H
#define TUNER_CLI_SHAPE_FILE_H

#include "harness/op/op.h"

/* Appends an object for each row to `shapes`, with a string for each cell that is not empty, and to `places` the file
 * and line that each came from, as strings. A column is a dim or an attr of one of the ops, "dtype" or "recipe"; any
 * other is passed over with a notice. */
bool shape_file_read(const char *path, const GPtrArray *ops, json_t *shapes, json_t *places, GError **error);

#endif
