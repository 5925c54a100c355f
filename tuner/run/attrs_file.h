/* A text file of NAME=VALUE lines, each an attr or a dim of an op. Empty lines and those that start with # are skipped.
 */
#ifndef TUNER_RUN_ATTRS_FILE_H
#define TUNER_RUN_ATTRS_FILE_H

#include "harness/op/op.h"

/* An object for call_parse, with strings for values. An error names the file and the line. */
json_t *attrs_file_read(const char *path, const Op *op, GError **error);

#endif
