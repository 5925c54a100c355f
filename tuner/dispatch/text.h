/* Pieces of a header's text. */
#ifndef TUNER_DISPATCH_TEXT_H
#define TUNER_DISPATCH_TEXT_H

#include "harness/base/error.h"

enum { PAGE_WIDTH = 120 };

/* Appends a comment, wrapped to the page; a newline starts a new line in it. Whatever the text holds, it stays inside.
 */
void text_comment(GString *out, int indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Appends code, indented by so many levels, and a newline. */
void text_line(GString *out, int indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Appends one of the files under include/fusetune, without its includes of the others. */
bool text_runtime_file(GString *out, const char *name, GError **error);

/* Appends an array, given as a string: gcc reads that four times as fast as a list of 64-bit words. Not for no bytes.
 */
void text_bytes(GString *out, const char *name, GBytes *bytes);

#endif
