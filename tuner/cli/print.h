/* Results go to stdout, and everything else to stderr. All of this is safe on any thread. */
#ifndef TUNER_CLI_PRINT_H
#define TUNER_CLI_PRINT_H

#include "harness/base/error.h"
#include "harness/base/json.h"

/* One line of JSON Lines, flushed. Takes the reference. */
void print_json_line(json_t *object);

/* "fusetune: " and the text, on stderr. */
void print_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For an error after which a command goes on; main prints the one that ends it. */
void print_error(const GError *error);

/* A line on stderr as it is, such as a step of a long job. */
void print_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Where stderr is a terminal, keeps one line below everything else, cut to its width. NULL removes it. */
void print_status(const char *text);

/* Fails if anything written to stdout was lost. */
bool print_finish(GError **error);

/* A copy that is valid UTF-8, with a space for each control character but the newline. The caller frees it. */
char *print_sanitize(const char *text);

#endif
