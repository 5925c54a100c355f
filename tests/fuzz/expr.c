/* Reads any bytes as a manifest if they start with a brace, and otherwise as an expression in one. What is accepted is
 * then evaluated and translated. */
#include "harness/op/plan.h"
#include "harness/op/translate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *manifest_around(const char *expression) {
    g_autoptr(json_t) manifest = json_loads(
        "{\"name\": \"f\", \"source\": \"k.cu\", \"reference\": \"r.c\", \"dims\": [\"N\"], \"shapes\": [{\"N\": 3}],"
        " \"attrs\": {\"x\": 0.5, \"u\": {\"type\": \"u64\", \"default\": 7}, \"e\": {\"choices\": [\"a\", \"b\"]}},"
        " \"tensors\": {\"y\": {\"role\": \"out\", \"shape\": [\"N\"], \"optional\": true}},"
        " \"launches\": [{\"kernel\": \"k\", \"grid\": [1], \"block\": [1], \"args\": [\"v\"]}], \"flops\": \"v\"}",
        0, NULL);
    json_object_set_new(manifest, "let", json_pack("{ss}", "v", expression));
    return json_dumps(manifest, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *input = g_strndup((const char *)data, size);
    g_autofree char *text = *input == '{' ? g_strdup(input) : manifest_around(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(Op) op = op_parse(text, "f.json", &error);
    g_assert(!op != !error);
    if (!op) return 0;

    g_autoptr(GArray) calls = call_list_shapes(op, op->dtypes[0], NULL);
    for (guint i = 0; i < calls->len; i++) {
        call_flops(&g_array_index(calls, Call, i));
        call_bytes(&g_array_index(calls, Call, i));
    }
    g_free(op_caveats(op));
    g_free(op_describe_arguments(op));
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(Translation) translation = translation_new(op, "f", code);
    translate_preparer(translation);
    for (int i = 0; i < op->design_count; i++) translate_planner(translation, i);
    return 0;
}
