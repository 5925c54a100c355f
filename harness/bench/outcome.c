#include "harness/bench/outcome.h"

static const char *const NAMES[STATUS_COUNT] = {"ok", "wrong", "fault", "timeout", "compile_error", "skipped"};

const char *status_name(Status status) { return NAMES[status]; }

bool status_parse(const char *name, Status *status) {
    for (*status = 0; *status < STATUS_COUNT; (*status)++)
        if (g_str_equal(name, NAMES[*status])) return true;
    return false;
}

void outcome_set(Outcome *outcome, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* JSON takes only UTF-8, and the cut may fall inside a character. */
    g_autofree char *valid = g_utf8_make_valid(detail, -1);
    const char *end = NULL;
    g_utf8_validate(valid, (gssize)MIN(strlen(valid), sizeof outcome->detail - 1), &end);
    g_strlcpy(outcome->detail, valid, (size_t)(end - valid) + 1);
    outcome->status = status;
}
