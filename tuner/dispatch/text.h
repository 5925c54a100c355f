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

/* Appends an array of 64-bit words, which compiles several times faster than one of bytes. Zeros pad its end. */
void text_words(GString *out, const char *name, GBytes *bytes);

#endif
