/* Calls from JSON: the manifest's own, and those that a command line or a store gives. */
#include <inttypes.h>
#include <string.h>

#include "harness/op/logic.h"
#include "harness/op/suggest.h"

/* How far past the least size that is large enough to look for one that the op's rules accept. */
enum { LARGE_TRIES = 4096 };

static json_t *first_shape(const Op *op) { return json_array_get(json_object_get(op->logic->manifest, "shapes"), 0); }

static const json_t *own_or_first(const Op *op, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return value ? value : json_object_get(first_shape(op), key);
}

static bool check_keys(const Op *op, const json_t *object, GError **error) {
    const char *names[MAX_DIMS + MAX_ATTRS + 1] = {0};
    for (int i = 0; i < op->dim_count; i++) names[i] = op->dims[i].name;
    for (int i = 0; i < op->attr_count; i++) names[op->dim_count + i] = op->attrs[i].name;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, key, value) {
        static const char *const others[] = {"with", "without", "recipe", NULL};
        if (g_strv_contains(names, key) || g_strv_contains(others, key)) continue;
        g_autofree char *hint = suggest(key, names);
        return fail_input(error, "%s has no dim or attr '%s'%s", op->name, key, hint);
    }
    return true;
}

static bool set_presence(Call *call, const json_t *list, bool present, GError **error) {
    const Op *op = call->op;
    if (list && !json_is_array(list)) return fail_input(error, "'with' and 'without' are lists of optional tensors");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name) return fail_input(error, "'with' and 'without' are lists of optional tensors");
        const int tensor = op_find_tensor(op, name);
        if (tensor >= 0 && op->tensors[tensor].optional) {
            call->present[tensor] = present;
            continue;
        }
        const char *optional[MAX_TENSORS + 1] = {0};
        for (int other = 0, count = 0; other < op->tensor_count; other++)
            if (op->tensors[other].optional) optional[count++] = op->tensors[other].name;
        g_autofree char *hint = suggest(name, optional);
        return fail_input(error, "%s has no optional tensor '%s'%s", op->name, name, hint);
    }
    return true;
}

static bool set_recipe(Call *call, const json_t *value, GError **error) {
    if (!value) return true;
    const char *text = json_string_value(value);
    if (text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.")] &&
        g_strlcpy(call->recipe, text, sizeof call->recipe) < sizeof call->recipe)
        return true;
    return fail_input(error, "a recipe is one word of at most %zu letters, digits, '_', '-' and '.'",
                      sizeof call->recipe - 1);
}

static bool set_attrs(Call *call, const json_t *object, GError **error) {
    const Op *op = call->op;
    for (int i = 0; i < op->attr_count; i++) {
        const Attr *attr = &op->attrs[i];
        const json_t *value =
            attr->required ? own_or_first(op, object, attr->name) : json_object_get(object, attr->name);
        call->attrs[i] = attr->fallback;
        if (!value && attr->required)
            return fail_input(error, "%s needs a value for the attr %s", op->name, attr->name);
        if (value && !attr_parse(attr, value, &call->attrs[i], error)) return false;
    }
    return true;
}

/* Defaults may use each other in any order, so each round takes those whose dims are known. */
static bool set_default_dims(Call *call, uint32_t *known, GError **error) {
    const Op *op = call->op;
    for (int round = 0; round < op->dim_count; round++) {
        for (int i = 0; i < op->dim_count; i++) {
            const Expr fallback = op->dims[i].fallback;
            if (*known >> i & 1 || !fallback || op_node(op, fallback)->uses.dims & ~*known) continue;
            ft_value value;
            if (!expr_evaluate(op->logic->pool, fallback, call, NULL, 0, &value))
                return fail_input(error, "the default of %s's dim %s overflows or divides by zero", op->name,
                                  op->dims[i].name);
            call->dims[i] = value.i64;
            *known |= 1U << i;
        }
    }
    return true;
}

static bool set_given_dims(Call *call, const json_t *object, GError **error) {
    const Op *op = call->op;
    for (int i = 0; i < op->dim_count; i++) {
        const json_t *value = json_object_get(object, op->dims[i].name);
        call->dims[i] = DIM_UNKNOWN;
        if (value && !integer_parse(op->dims[i].name, value, &call->dims[i], error)) return false;
        if (value && call->dims[i] < 0)
            return fail_input(error, "%s must be at least %" PRId64, op->dims[i].name, op->dims[i].least);
    }
    return true;
}

static bool set_other_dims(Call *call, GError **error) {
    const Op *op = call->op;
    uint32_t known = 0;
    for (int i = 0; i < op->dim_count; i++) {
        if (call->dims[i] == DIM_UNKNOWN && !op->dims[i].fallback && !call_uses_dim(call, i))
            call->dims[i] = op->dims[i].least;
        if (call->dims[i] != DIM_UNKNOWN) known |= 1U << i;
    }
    if (!set_default_dims(call, &known, error)) return false;

    int missing = -1;
    for (int i = op->dim_count - 1; i >= 0; i--)
        if (call->dims[i] == DIM_UNKNOWN && (missing < 0 || !op->dims[i].fallback)) missing = i;
    return missing < 0 || fail_input(error, "%s needs a value for the dim %s", op->name, op->dims[missing].name);
}

static bool check_dtype(const Op *op, Dtype dtype, GError **error) {
    if (op_has_dtype(op, dtype)) return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < op->dtype_count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", dtype_name(op->dtypes[i]));
    return fail_input(error, "%s has no precision %s; it has %s", op->name, dtype_name(dtype), names->str);
}

bool call_read(const Op *op, Dtype dtype, const json_t *object, Call *call, GError **error) {
    memset(call, 0, sizeof *call);
    call->op = op;
    call->dtype = dtype;
    for (int i = 0; i < op->tensor_count; i++) call->present[i] = !op->tensors[i].optional;
    if (!json_is_object(object)) return fail_input(error, "a call is an object of dims and attrs");
    return check_dtype(op, dtype, error) && check_keys(op, object, error) &&
           set_presence(call, own_or_first(op, object, "with"), true, error) &&
           set_presence(call, json_object_get(object, "without"), false, error) &&
           set_recipe(call, own_or_first(op, object, "recipe"), error) && set_attrs(call, object, error) &&
           set_given_dims(call, object, error);
}

bool call_parse(const Op *op, Dtype dtype, const json_t *object, Call *call, GError **error) {
    return call_read(op, dtype, object, call, error) && set_other_dims(call, error) && call_validate(call, error);
}

static GArray *list_calls(const Op *op, Dtype dtype, const char *key, GError **error) {
    if (!check_dtype(op, dtype, error)) return NULL;
    const json_t *list = json_object_get(op->logic->manifest, key);
    g_autoptr(GArray) calls = g_array_new(FALSE, TRUE, sizeof(Call));
    g_array_set_size(calls, json_array_size(list));
    for (guint i = 0; i < calls->len; i++) {
        if (call_parse(op, dtype, json_array_get(list, i), &g_array_index(calls, Call, i), error)) continue;
        g_prefix_error(error, "%s: %s[%u] in %s: ", op->logic->argument, key, i, dtype_name(dtype));
        return NULL;
    }
    return g_steal_pointer(&calls);
}

GArray *call_list_shapes(const Op *op, Dtype dtype, GError **error) { return list_calls(op, dtype, "shapes", error); }
GArray *call_list_checks(const Op *op, Dtype dtype, GError **error) { return list_calls(op, dtype, "checks", error); }

/* Sets the object's first dim, and tells whether a tensor then has more than `elements` elements. */
static bool exceeds_with(const Op *op, Dtype dtype, json_t *object, int64_t first_dim, int64_t elements) {
    json_object_set_new(object, op->dims[0].name, json_integer(first_dim));
    Call call;
    if (!call_read(op, dtype, object, &call, NULL) || !set_other_dims(&call, NULL)) return false;
    for (int i = 0; i < op->tensor_count; i++)
        if (call.present[i] && call_view(&call, i).count > elements) return true;
    return false;
}

static bool grow_first_shape(const Op *op, Dtype dtype, int64_t elements, Call *call, GError **error) {
    g_autoptr(json_t) object = op->dim_count ? json_deep_copy(first_shape(op)) : NULL;
    int64_t low = 0, high = 1;
    while (object && high <= INT64_MAX / 4 && !exceeds_with(op, dtype, object, high, elements)) {
        low = high;
        high *= 2;
    }
    while (object && high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        *(exceeds_with(op, dtype, object, middle, elements) ? &high : &low) = middle;
    }
    for (int64_t size = high; object && size < high + LARGE_TRIES; size++)
        if (exceeds_with(op, dtype, object, size, elements) && call_parse(op, dtype, object, call, NULL)) return true;
    return fail_input(error, "%s: its first shape cannot be grown past %" PRId64 " elements; give it a \"large\" call",
                      op->logic->argument, elements);
}

bool call_large(const Op *op, Dtype dtype, int64_t elements, Call *call, GError **error) {
    if (!check_dtype(op, dtype, error)) return false;
    g_autoptr(json_t) object = json_deep_copy(json_object_get(op->logic->manifest, "large"));
    if (!object) return grow_first_shape(op, dtype, elements, call, error);

    const Call empty = {.op = op, .dtype = dtype};
    for (int i = 0; i < op->dim_count; i++) {
        if (!op->logic->large[i]) continue;
        ft_value value;
        if (!expr_evaluate(op->logic->pool, op->logic->large[i], &empty, &elements, 0, &value))
            return fail_input(error, "%s: large.%s overflows or divides by zero", op->logic->argument,
                              op->dims[i].name);
        json_object_set_new(object, op->dims[i].name, json_integer(value.i64));
    }
    if (call_parse(op, dtype, object, call, error)) return true;
    g_prefix_error(error, "%s: large: ", op->logic->argument);
    return false;
}
