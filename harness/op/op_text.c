/* What people are told about an op, in the manifest's own words. */
#include <string.h>

#include "harness/op/logic.h"

static const json_t *tensor_entry(const Op *op, const Tensor *tensor) {
    return json_object_get(json_object_get(op->logic->manifest, "tensors"), tensor->name);
}

static void append_expr(GString *text, const json_t *expr) {
    if (json_is_string(expr))
        g_string_append(text, json_string_value(expr));
    else
        g_string_append_printf(text, "%.15g", json_number_value(expr));
}

/* An integer's range says which data are valid, as for a label. A real one's narrows what was checked. */
static const json_t *narrowed_range(const Op *op, const Tensor *tensor) {
    const bool real = tensor->dtype == DTYPE_COUNT || dtype_is_float(tensor->dtype);
    return real ? json_object_get(tensor_entry(op, tensor), "range") : NULL;
}

/* Tensors with the same range are named together, at the first of them. */
static void append_range(GString *text, const Op *op, const Tensor *tensor) {
    const json_t *range = narrowed_range(op, tensor);
    int count = 0;
    for (const Tensor *other = op->tensors; range && other < op->tensors + op->tensor_count; other++) {
        if (!json_equal(range, narrowed_range(op, other))) continue;
        if (other < tensor) return;
        g_string_append_printf(text, "%s%s", count++ ? ", " : "; ", other->name);
    }
    if (count == 0) return;
    g_string_append_printf(text, " %s checked only in [", count == 1 ? "is" : "are");
    append_expr(text, json_array_get(range, 0));
    g_string_append(text, ", ");
    append_expr(text, json_array_get(range, 1));
    g_string_append(text, "]");
}

static void append_tensor_caveats(GString *text, const Op *op, const Tensor *tensor) {
    append_range(text, op, tensor);
    if (tensor->tolerance.reason)
        g_string_append_printf(text, "; %s has an extra tolerance of %g absolute and %g relative (%s)", tensor->name,
                               tensor->tolerance.absolute, tensor->tolerance.relative, tensor->tolerance.reason);
}

char *op_caveats(const Op *op) {
    g_autoptr(GString) text = g_string_new(op->reference_kernel ? "; the reference is a CUDA kernel" : "");
    for (int i = 0; i < op->tensor_count; i++) append_tensor_caveats(text, op, &op->tensors[i]);
    for (char *letter = text->str; *letter; letter++)
        if (g_ascii_iscntrl(*letter)) *letter = ' ';
    return text->len ? g_strdup(text->str + strlen("; ")) : NULL;
}

static void append_list(GString *text, const char *opening, const json_t *list) {
    if (!list) return;
    g_string_append_printf(text, "%s[", opening);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (i) g_string_append(text, ", ");
        append_expr(text, json_array_get(list, i));
    }
    g_string_append_c(text, ']');
}

static void append_shape(GString *text, const json_t *owner) {
    const json_t *shape = json_object_get(owner, "shape"), *when = json_object_get(owner, "when");
    if (json_is_object(json_array_get(shape, 0))) {
        for (size_t i = 0; i < json_array_size(shape); i++) {
            if (i) g_string_append(text, ", else");
            append_shape(text, json_array_get(shape, i));
        }
        return;
    }
    append_list(text, " ", shape);
    append_list(text, " with strides ", json_object_get(owner, "strides"));
    if (when) append_expr(g_string_append(text, " if "), when);
}

static void append_tensor(GString *text, const Op *op, const Tensor *tensor) {
    static const char *const roles[] = {[ROLE_IN] = "in", [ROLE_OUT] = "out", [ROLE_INOUT] = "inout"};
    g_string_append_printf(text, "%s: %s%s, %s", tensor->name, tensor->optional ? "optional " : "", roles[tensor->role],
                           tensor->dtype == DTYPE_COUNT ? "T" : dtype_name(tensor->dtype));
    append_shape(text, tensor_entry(op, tensor));
    const json_t *align = json_object_get(tensor_entry(op, tensor), "align");
    if (!align) g_string_append(text, ", aligned to 256 bytes");
    if (json_is_integer(align) &&
        json_integer_value(align) > dtype_size(tensor->dtype == DTYPE_COUNT ? op->dtypes[0] : tensor->dtype))
        g_string_append_printf(text, ", aligned to %lld bytes", json_integer_value(align));
    g_string_append_c(text, '\n');
}

char *op_describe_arguments(const Op *op) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < op->tensor_count; i++) append_tensor(text, op, &op->tensors[i]);
    for (const Attr *attr = op->attrs; attr < op->attrs + op->attr_count; attr++) {
        g_autofree char *value = attr_text(attr, attr->fallback);
        if (!attr->required) g_string_append_printf(text, "%s: usually %s\n", attr->name, value);
    }
    for (int i = 0; i < op->logic->rule_count; i++)
        g_string_append_printf(text, "Needs %s\n", op->logic->rules[i].refusal);
    return g_string_free(text, FALSE);
}
