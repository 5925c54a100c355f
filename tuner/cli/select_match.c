/* The command line as a filter on cases that exist already. */
#include "tuner/cli/select.h"

bool select_has_name(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (g_strcmp0(json_string_value(json_array_get(names, i)), name) == 0) return true;
    return false;
}

bool select_wants_dtype(const Options *options, const char *name) {
    for (guint i = 0; i < options->dtypes->len; i++)
        if (g_strcmp0(dtype_name(g_array_index(options->dtypes, Dtype, i)), name) == 0) return true;
    return options->dtypes->len == 0;
}

/* The call's dims and attrs are numbers or an enum's strings; what was typed is always a string. */
static bool same_value(const json_t *actual, const json_t *typed) {
    if (!json_is_number(actual)) return json_equal(actual, typed);
    char *rest = NULL;
    return g_ascii_strtod(json_string_value(typed), &rest) == json_number_value(actual) && !*rest;
}

static bool matches_shape(const json_t *values, json_t *shape) {
    const char *name = NULL;
    json_t *typed = NULL;
    json_object_foreach (shape, name, typed)
        if (!same_value(json_object_get(values, name), typed)) return false;
    return true;
}

static bool matches_attrs(const json_t *values, json_t *attrs) {
    const char *name = NULL;
    json_t *choices = NULL;
    json_object_foreach (attrs, name, choices) {
        bool found = !json_object_get(values, name);
        for (size_t i = 0; i < json_array_size(choices); i++)
            found |= same_value(json_object_get(values, name), json_array_get(choices, i));
        if (!found) return false;
    }
    return true;
}

static size_t count_among(const json_t *names, const json_t *present) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(names); i++)
        count += select_has_name(present, json_string_value(json_array_get(names, i)));
    return count;
}

static bool matches_presence(const Options *options, const json_t *key) {
    const json_t *present = json_object_get(key, "with");
    return count_among(options->with, present) == json_array_size(options->with) &&
           count_among(options->without, present) == 0 &&
           (!options->recipe || g_strcmp0(options->recipe, json_string_value(json_object_get(key, "recipe"))) == 0);
}

bool select_matches_key(const Options *options, const json_t *shapes, const json_t *key) {
    g_autoptr(json_t) values = json_object();
    json_object_update(values, json_object_get(key, "shape"));
    json_object_update(values, json_object_get(key, "attrs"));
    json_object_set(values, "dtype", json_object_get(key, "dtype"));
    json_object_set(values, "recipe", json_object_get(key, "recipe"));

    bool shape_found = json_array_size(shapes) == 0;
    for (size_t i = 0; i < json_array_size(shapes) && !shape_found; i++)
        shape_found = matches_shape(values, json_array_get(shapes, i));
    return shape_found && select_wants_dtype(options, json_string_value(json_object_get(key, "dtype"))) &&
           matches_attrs(values, options->attrs) && matches_presence(options, key);
}

bool select_matches(const Options *options, const json_t *shapes, const Call *call) {
    g_autoptr(json_t) key =
        json_pack("{ss so so so ss}", "dtype", dtype_name(call->dtype), "shape", call_shape_json(call), "attrs",
                  call_attrs_json(call, true), "with", call_with_json(call), "recipe", call->recipe);
    return select_matches_key(options, shapes, key);
}
