#include "tuner/cli/option.h"

#include <inttypes.h>
#include <math.h>

enum { DECIMAL = 10 };

bool option_flag(const char *text G_GNUC_UNUSED, void *target, GError **error G_GNUC_UNUSED) {
    *(bool *)target = true;
    return true;
}

bool option_text(const char *text, void *target, GError **error) {
    *(const char **)target = text;
    return *text || fail_input(error, "the value is empty");
}

bool option_texts(const char *text, void *target, GError **error) {
    GPtrArray **texts = target;
    if (!*texts) *texts = g_ptr_array_new();
    const char *checked = NULL;
    if (!option_text(text, (void *)&checked, error)) return false;
    g_ptr_array_add(*texts, (void *)checked);
    return true;
}

bool option_integer(const char *text, int64_t least, int64_t most, int64_t *value, GError **error) {
    if (g_ascii_string_to_signed(text, DECIMAL, least, most, value, NULL)) return true;
    return fail_input(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text, least, most);
}

bool option_count(const char *text, void *target, GError **error) {
    int64_t count = 0;
    if (!option_integer(text, 1, G_MAXINT, &count, error)) return false;
    *(int *)target = (int)count;
    return true;
}

bool option_unsigned(const char *text, void *target, GError **error) {
    if (g_ascii_string_to_unsigned(text, DECIMAL, 0, G_MAXUINT64, target, NULL)) return true;
    return fail_input(error, "'%s' is not a whole number from 0 to 2^64 - 1", text);
}

/* Returns what follows the number, or NULL. */
static const char *read_positive(const char *text, double *value) {
    char *rest = NULL;
    *value = g_ascii_strtod(text, &rest);
    return isfinite(*value) && *value > 0 ? rest : NULL;
}

bool option_positive(const char *text, void *target, GError **error) {
    const char *rest = read_positive(text, target);
    return (rest && !*rest) || fail_input(error, "'%s' is not a number above 0", text);
}

bool option_duration(const char *text, void *target, GError **error) {
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};

    double *seconds = target;
    const char *unit = read_positive(text, seconds);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(UNITS); i++) {
        if (!g_str_equal(unit, UNITS[i].name)) continue;
        *seconds *= UNITS[i].seconds;
        return true;
    }
    return fail_input(error, "'%s' is not a time such as 90s, 10m or 2h", text);
}
