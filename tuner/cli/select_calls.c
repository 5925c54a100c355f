/* The calls of a command line. */
#include "tuner/cli/print.h"
#include "tuner/cli/select.h"
#include "tuner/cli/shape_file.h"
#include "tuner/cli/shape_text.h"

/* One op's part of the selection. */
typedef struct {
    const Options *options;
    const Op *op;
    json_t *manifest_shapes;
    GArray *calls;
    GHashTable *seen; /* the calls' ids */
} Picker;

typedef bool Knows(const Op *op, const char *name);

static bool knows_attr(const Op *op, const char *name) { return op_find_attr(op, name) >= 0; }

static bool knows_optional(const Op *op, const char *name) {
    const int tensor = op_find_tensor(op, name);
    return tensor >= 0 && op->tensors[tensor].optional;
}

static bool knows_dtype(const Op *op, const char *name) {
    Dtype dtype = DTYPE_COUNT;
    return dtype_parse(name, &dtype) && op_has_dtype(op, dtype);
}

static bool require_known(const GPtrArray *ops, Knows *knows, const char *kind, const char *name, GError **error) {
    for (guint i = 0; i < ops->len; i++)
        if (knows(ops->pdata[i], name)) return true;
    if (ops->len != 1) return fail_input(error, "none of these ops has the %s '%s'", kind, name);
    const Op *op = ops->pdata[0];
    return fail_input(error, "%s has no %s '%s'; 'fusetune ops %s' lists what it has", op->name, kind, name,
                      op_argument(op));
}

static bool check_names(const Options *options, const GPtrArray *ops, GError **error) {
    const char *name = NULL;
    json_t *value = NULL;
    size_t at = 0;
    for (guint i = 0; i < options->dtypes->len; i++)
        if (!require_known(ops, knows_dtype, "precision", dtype_name(g_array_index(options->dtypes, Dtype, i)), error))
            return false;
    json_object_foreach (options->attrs, name, value)
        if (!require_known(ops, knows_attr, "attr", name, error)) return false;

    g_autoptr(json_t) tensors = json_copy(options->with);
    json_array_extend(tensors, options->without);
    json_array_foreach (tensors, at, value) {
        name = json_string_value(value);
        if (!require_known(ops, knows_optional, "optional tensor", name, error)) return false;
        if (select_has_name(options->with, name) && select_has_name(options->without, name))
            return fail_input(error, "'%s' is given to both --with and --without", name);
    }
    return true;
}

/* As they were written, so that a dim which they leave to its default follows an attr that is changed. */
static json_t *read_manifest_shapes(const Op *op) {
    g_autoptr(json_t) manifest = select_manifest(op);
    return json_incref(json_object_get(manifest, "shapes"));
}

static void apply_presence(const Options *options, const Op *op, const json_t *first_shape, json_t *object) {
    if (options->recipe) json_object_set_new(object, "recipe", json_string(options->recipe));
    if (json_array_size(options->with) + json_array_size(options->without) == 0) return;

    const json_t *own = json_object_get(object, "with");
    const json_t *before = own ? own : json_object_get(first_shape, "with");
    json_t *with = json_array();
    for (const Tensor *tensor = op->tensors; tensor < op->tensors + op->tensor_count; tensor++) {
        const bool was =
            select_has_name(before, tensor->name) && !select_has_name(json_object_get(object, "without"), tensor->name);
        if (tensor->optional && (was || select_has_name(options->with, tensor->name)) &&
            !select_has_name(options->without, tensor->name))
            json_array_append_new(with, json_string(tensor->name));
    }
    json_object_set_new(object, "with", with);
    json_object_del(object, "without");
}

/* The objects for call_parse that one shape gives. --attr replaces what a manifest says, but not what a user's row
 * does. */
static json_t *apply_options(const Picker *picker, json_t *shape, bool from_manifest, GError **error) {
    json_t *base = json_copy(shape);
    json_object_del(base, "dtype");
    apply_presence(picker->options, picker->op, json_array_get(picker->manifest_shapes, 0), base);

    json_t *objects = json_pack("[o]", base);
    const char *name = NULL;
    json_t *values = NULL;
    json_object_foreach (picker->options->attrs, name, values)
        if (objects && knows_attr(picker->op, name) && (from_manifest || !json_object_get(shape, name)))
            objects = shape_text_cross(objects, name, values, error);
    return objects;
}

static bool wants_dtype(const Options *options, const json_t *shape, Dtype dtype) {
    const char *own = json_string_value(json_object_get(shape, "dtype"));
    if (own && !g_str_equal(own, dtype_name(dtype))) return false;
    return select_wants_dtype(options, dtype_name(dtype));
}

static bool add_calls(Picker *picker, Dtype dtype, json_t *shape, bool from_manifest, GError **error) {
    g_autoptr(json_t) objects = apply_options(picker, shape, from_manifest, error);
    for (size_t i = 0; i < json_array_size(objects); i++) {
        Call call;
        if (!call_parse(picker->op, dtype, json_array_get(objects, i), &call, error)) return false;
        if (g_hash_table_add(picker->seen, g_strdup(call_id(&call).hex))) g_array_append_val(picker->calls, call);
    }
    return objects != NULL;
}

static bool add_manifest_calls(Picker *picker, GError **error) {
    for (int d = 0; d < picker->op->dtype_count; d++) {
        const Dtype dtype = picker->op->dtypes[d];
        for (size_t i = 0; i < json_array_size(picker->manifest_shapes); i++)
            if (wants_dtype(picker->options, NULL, dtype) &&
                !add_calls(picker, dtype, json_array_get(picker->manifest_shapes, i), true, error))
                return false;
    }
    return true;
}

/* What became of a shape that the user gave. */
typedef struct {
    bool used;
    GError *refusal; /* the first op's */
} Fate;

static void refuse(Fate *fate, GError *refusal, GError **first_of_op) {
    if (!fate->refusal) fate->refusal = g_error_copy(refusal);
    if (!*first_of_op) *first_of_op = g_error_copy(refusal);
    g_error_free(refusal);
}

/* Sets `misfit` to the reason of the first shape that the op does not fit. */
static void add_given_calls(Picker *picker, const json_t *shapes, Fate *fates, GError **misfit) {
    const Op *op = picker->op;
    for (int d = 0; d < op->dtype_count; d++) {
        for (size_t i = 0; i < json_array_size(shapes) && picker->calls->len <= MAX_CALLS; i++) {
            json_t *shape = json_array_get(shapes, i);
            const char *own = json_string_value(json_object_get(shape, "dtype"));
            GError *refusal = NULL;
            if (own && !knows_dtype(op, own))
                fail_input(&refusal, "%s has no precision '%s'", op->name, own);
            else if (wants_dtype(picker->options, shape, op->dtypes[d]))
                fates[i].used |= add_calls(picker, op->dtypes[d], shape, false, &refusal);
            if (refusal) refuse(&fates[i], refusal, misfit);
        }
    }
}

static json_t *gather_shapes(const Options *options, const GPtrArray *ops, json_t *places, GError **error) {
    g_autoptr(json_t) shapes = json_copy(options->shapes);
    for (size_t i = 0; i < json_array_size(shapes); i++) json_array_append_new(places, json_string("--shape: "));
    for (guint i = 0; i < options->shape_files->len; i++)
        if (!shape_file_read(options->shape_files->pdata[i], ops, shapes, places, error)) return NULL;
    return g_steal_pointer(&shapes);
}

json_t *select_shapes(const Options *options, const GPtrArray *ops, GError **error) {
    g_autoptr(json_t) places = json_array();
    return gather_shapes(options, ops, places, error);
}

static void fate_clear(void *fate) { g_clear_error(&((Fate *)fate)->refusal); }

static bool check_fates(const GArray *fates, const json_t *places, guint op_count, GError **error) {
    for (guint i = 0; i < fates->len; i++) {
        const Fate *fate = &g_array_index(fates, Fate, i);
        if (!fate->refusal || (fate->used && op_count > 1)) continue;
        g_propagate_prefixed_error(error, g_error_copy(fate->refusal), "%s%s",
                                   json_string_value(json_array_get(places, i)),
                                   op_count > 1 ? "this shape fits none of these ops; for one, " : "");
        return false;
    }
    return true;
}

static bool pick_for_op(Picker *picker, const json_t *shapes, GArray *fates, GPtrArray *notices, GError **error) {
    const Op *op = picker->op;
    const guint before = picker->calls->len;
    g_autoptr(GError) misfit = NULL;
    if (json_array_size(shapes) > 0)
        add_given_calls(picker, shapes, &g_array_index(fates, Fate, 0), &misfit);
    else if (!add_manifest_calls(picker, error))
        return false;

    const bool left_out = picker->calls->len == before;
    if (misfit)
        g_ptr_array_add(notices, g_strdup_printf("leaving %s out%s: %s", op->name, left_out ? "" : " of some shapes",
                                                 misfit->message));
    else if (left_out)
        g_ptr_array_add(notices, g_strdup_printf("leaving %s out: it has no shape in these precisions", op->name));
    return picker->calls->len <= MAX_CALLS || fail_input(error, "this is more than the limit of %d calls", MAX_CALLS);
}

GArray *select_calls(const Options *options, const GPtrArray *ops, GError **error) {
    g_autoptr(json_t) places = json_array();
    g_autoptr(json_t) shapes = check_names(options, ops, error) ? gather_shapes(options, ops, places, error) : NULL;
    if (!shapes) return NULL;

    g_autoptr(GArray) fates = g_array_new(false, true, sizeof(Fate));
    g_array_set_clear_func(fates, fate_clear);
    g_array_set_size(fates, (guint)json_array_size(shapes));
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Call));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < ops->len; i++) {
        g_autoptr(json_t) manifest_shapes = read_manifest_shapes(ops->pdata[i]);
        Picker picker = {options, ops->pdata[i], manifest_shapes, calls, seen};
        if (!pick_for_op(&picker, shapes, fates, notices, error)) return NULL;
    }
    if (!check_fates(fates, places, ops->len, error)) return NULL;
    if (calls->len == 0) {
        fail_input(error, "these options select no call; give a --shape");
        return NULL;
    }
    for (guint i = 0; i < notices->len; i++) print_notice("%s", (const char *)notices->pdata[i]);
    return g_steal_pointer(&calls);
}

json_t *select_call_object(const Options *options, const Op *op, GError **error) {
    g_autoptr(GPtrArray) ops = g_ptr_array_new();
    g_ptr_array_add(ops, (void *)op);
    if (!check_names(options, ops, error)) return NULL;

    g_autoptr(json_t) manifest_shapes = read_manifest_shapes(op);
    g_autoptr(json_t) empty = json_object();
    const Picker picker = {options, op, .manifest_shapes = manifest_shapes};
    g_autoptr(json_t) objects = apply_options(&picker, empty, false, error);
    if (json_array_size(objects) == 1) return json_incref(json_array_get(objects, 0));
    if (objects) fail_input(error, "this command makes one call, so an attr can have only one value");
    return NULL;
}
