/* Attrs' values, and integers, as JSON and command lines give them. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "harness/op/op.h"

enum { MOST_SHOWN = 100, ROUND_TRIP_DIGITS = 17 };

static bool fail_value(GError **error, const char *name, const char *wanted, const json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    return fail_input(error, "%s must be %s, not %.*s", name, wanted, MOST_SHOWN, text);
}

static bool real_of(const json_t *value, double *real) {
    const char *text = json_string_value(value);
    char *end = NULL;
    *real = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    return text ? end != text && !*end : json_is_number(value);
}

static bool integer_of(const json_t *value, int64_t *integer) {
    *integer = json_integer_value(value);
    if (json_is_integer(value)) return true;
    const char *text = json_string_value(value);
    if (text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, integer, NULL)) return true;

    const double exact_limit = 0x1p53;
    double real = 0;
    if (!real_of(value, &real) || !(fabs(real) < exact_limit) || real != floor(real)) return false;
    *integer = (int64_t)real;
    return true;
}

bool integer_parse(const char *name, const json_t *value, int64_t *integer, GError **error) {
    return integer_of(value, integer) || fail_value(error, name, "a whole number that fits in 64 bits", value);
}

static bool unsigned_of(const json_t *value, AttrValue *result) {
    const char *text = json_string_value(value);
    const bool hexadecimal = text && g_str_has_prefix(text, "0x");
    if (text && g_ascii_string_to_unsigned(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, 0, UINT64_MAX,
                                           &result->u64, NULL))
        return true;
    return integer_of(value, &result->i64) && result->i64 >= 0;
}

static bool choice_parse(const Attr *attr, const json_t *value, AttrValue *result, GError **error) {
    const char *text = json_string_value(value);
    for (result->i64 = 0; text && attr->choices[result->i64]; result->i64++)
        if (g_ascii_strcasecmp(text, attr->choices[result->i64]) == 0) return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)attr->choices);
    g_autofree char *wanted = g_strconcat("one of ", choices, NULL);
    return fail_value(error, attr->name, wanted, value);
}

bool attr_parse(const Attr *attr, const json_t *value, AttrValue *result, GError **error) {
    switch (attr->type) {
    case ATTR_I64: return integer_parse(attr->name, value, &result->i64, error);
    case ATTR_U64:
        return unsigned_of(value, result) || fail_value(error, attr->name, "a whole number from 0 to 2^64 - 1", value);
    case ATTR_ENUM: return choice_parse(attr, value, result, error);
    default:
        return (real_of(value, &result->f64) && !isnan(result->f64)) ||
               fail_value(error, attr->name, "a number", value);
    }
}

char *real_text(double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = DBL_DIG; digits <= ROUND_TRIP_DIGITS; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (g_ascii_strtod(text, NULL) == value) break;
    }
    return g_strdup(text);
}

char *attr_text(const Attr *attr, AttrValue value) {
    switch (attr->type) {
    case ATTR_I64: return g_strdup_printf("%" PRId64, value.i64);
    case ATTR_U64: return g_strdup_printf("%" PRIu64, value.u64);
    case ATTR_ENUM: return g_strdup(attr->choices[value.i64]);
    default: return real_text(value.f64);
    }
}

json_t *attr_json(const Attr *attr, AttrValue value) {
    if (attr->type == ATTR_I64 || (attr->type == ATTR_U64 && value.i64 >= 0)) return json_integer(value.i64);
    if (attr->type == ATTR_F64 && isfinite(value.f64)) return json_real(value.f64);
    g_autofree char *text = attr_text(attr, value);
    return json_string(text);
}
