#include "harness/base/error.h"

bool fail_input(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(FT_ERROR, EXIT_BAD_INPUT, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_environment(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(FT_ERROR, EXIT_ENVIRONMENT, format, arguments));
    va_end(arguments);
    return false;
}

ExitCode error_exit_code(const GError *error) {
    return error->domain == FT_ERROR ? (ExitCode)error->code : EXIT_ENVIRONMENT;
}
