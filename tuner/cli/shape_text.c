#include "tuner/cli/shape_text.h"

#include <inttypes.h>

#include "tuner/cli/option.h"

typedef struct {
    int64_t first, last, factor, step;
} Range;

char **shape_text_split(const char *text, GError **error) {
    if (!g_utf8_validate(text, -1, NULL)) {
        fail_input(error, "this is not UTF-8");
        return NULL;
    }
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part)) g_strv_builder_add(builder, *part);

    g_auto(GStrv) items = g_strv_builder_end(builder);
    if (*items) return g_steal_pointer(&items);
    fail_input(error, "the value is empty");
    return NULL;
}

static bool add_pair(json_t *pairs, const char *item, GError **error) {
    g_auto(GStrv) sides = g_strsplit(item, "=", 2);
    if (!sides[1] || !*g_strstrip(sides[0]) || !*g_strstrip(sides[1]))
        return fail_input(error, "'%s' is not NAME=VALUE", item);
    if (json_object_get(pairs, sides[0])) return fail_input(error, "'%s' is given twice", sides[0]);
    json_object_set_new(pairs, sides[0], json_string(sides[1]));
    return true;
}

json_t *shape_text_pairs(const char *text, GError **error) {
    g_auto(GStrv) items = shape_text_split(text, error);
    if (!items) return NULL;
    g_autoptr(json_t) pairs = json_object();
    for (char **item = items; *item; item++)
        if (!add_pair(pairs, *item, error)) return NULL;
    return g_steal_pointer(&pairs);
}

static bool range_parse(const char *text, Range *range, GError **error) {
    enum { FIRST = 1, LAST, KIND, AMOUNT };
    g_autoptr(GRegex) form = g_regex_new("^(\\d+)\\.\\.(\\d+)(?::([x*+]?)(\\d+))?$", G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return fail_input(error, "'%s' is not a range such as 256..4096, 256..4096:x4 or 256..4096:+256", text);

    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    *range = (Range){.factor = 2};
    if (g_strv_length(parts) > AMOUNT) {
        const bool multiplies = *parts[KIND] == 'x' || *parts[KIND] == '*';
        range->factor = 1;
        if (!option_integer(parts[AMOUNT], multiplies ? 2 : 1, INT64_MAX, multiplies ? &range->factor : &range->step,
                            error))
            return false;
    }
    return option_integer(parts[FIRST], range->step ? 0 : 1, INT64_MAX, &range->first, error) &&
           option_integer(parts[LAST], range->first, INT64_MAX, &range->last, error);
}

/* Stops one past the limit, which shape_text_cross reports. */
static json_t *list_values(json_t *value, GError **error) {
    const char *text = json_string_value(value);
    if (!strstr(text, "..")) return json_pack("[O]", value);
    Range range = {0};
    if (!range_parse(text, &range, error)) return NULL;

    json_t *values = json_array();
    for (int64_t at = range.first; at <= range.last && json_array_size(values) <= MAX_CALLS;) {
        json_array_append_new(values, json_sprintf("%" PRId64, at));
        if (__builtin_mul_overflow(at, range.factor, &at) || __builtin_add_overflow(at, range.step, &at)) break;
    }
    return values;
}

json_t *shape_text_cross(json_t *objects, const char *name, const json_t *values, GError **error) {
    g_autoptr(json_t) taken = objects;
    if (json_array_size(taken) * json_array_size(values) > MAX_CALLS) {
        fail_input(error, "the values of '%s' make more than the limit of %d calls", name, MAX_CALLS);
        return NULL;
    }
    json_t *crossed = json_array();
    for (size_t i = 0; i < json_array_size(taken); i++) {
        for (size_t j = 0; j < json_array_size(values); j++) {
            json_t *object = json_copy(json_array_get(taken, i));
            json_object_set(object, name, json_array_get(values, j));
            json_array_append_new(crossed, object);
        }
    }
    return crossed;
}

json_t *shape_text_expand(const char *text, GError **error) {
    g_autoptr(json_t) pairs = shape_text_pairs(text, error);
    if (!pairs) return NULL;
    g_autoptr(json_t) shapes = json_pack("[{}]");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (pairs, name, value) {
        g_autoptr(json_t) values = list_values(value, error);
        if (!values) return NULL;
        shapes = shape_text_cross(shapes, name, values, error);
        if (!shapes) return NULL;
    }
    return g_steal_pointer(&shapes);
}
