/* Errors and exit codes. A function that can fail returns false or NULL and sets a GError in the FT_ERROR domain,
 * whose code is the exit code that it deserves. A message names the file, the place and the cause, starts in lower case
 * and has no full stop. */
#ifndef HARNESS_BASE_ERROR_H
#define HARNESS_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

typedef enum { EXIT_FINE = 0, EXIT_FINDING = 1, EXIT_BAD_INPUT = 2, EXIT_ENVIRONMENT = 3 } ExitCode;

#define FT_ERROR g_quark_from_static_string("fusetune")

/* Both return false, so that a caller can return their result. */
bool fail_input(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_environment(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An error from another domain, such as GLib's own, counts as the environment's. */
ExitCode error_exit_code(const GError *error);

#endif
