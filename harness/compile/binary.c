#include "harness/compile/binary.h"

#include <string.h>

#include "harness/op/part.h"

/* NOLINTBEGIN(misc-no-recursion): a piece has no pieces */

/* Packed, a binary is its JSON, its cubin and its PTX. */
#define PACKED_TYPE "(sayay)"

static const char *const KIND_NAMES[] = {[PARAM_INTEGER] = "integer", [PARAM_FLOAT] = "float", [PARAM_BYTES] = "bytes"};

Binary *binary_new(void) { return g_atomic_rc_box_new0(Binary); }

Binary *binary_ref(Binary *binary) { return g_atomic_rc_box_acquire(binary); }

static void binary_clear(void *data) {
    Binary *binary = data;
    for (int i = 0; i < binary->kernel_count; i++) g_free(binary->kernels[i].symbol);
    for (int i = 0; i < MAX_TENSORS; i++) g_free(binary->symbols[i]);
    for (int i = 0; i < binary->piece_count; i++) binary_unref(binary->pieces[i]);
    g_free(binary->kernels);
    g_free(binary->compiler);
    g_free(binary->failure);
    g_bytes_unref(binary->cubin);
    g_bytes_unref(binary->ptx);
}

void binary_unref(Binary *binary) {
    if (binary) g_atomic_rc_box_release_full(binary, binary_clear);
}

int binary_registers(const Binary *binary) {
    int most = 0;
    for (int i = 0; i < binary->kernel_count; i++) most = MAX(most, binary->kernels[i].registers);
    for (int i = 0; i < binary->piece_count; i++) most = MAX(most, binary_registers(binary->pieces[i]));
    return most;
}

int binary_spill_bytes(const Binary *binary) {
    int most = 0;
    for (int i = 0; i < binary->kernel_count; i++) most = MAX(most, binary->kernels[i].spill_bytes);
    for (int i = 0; i < binary->piece_count; i++) most = MAX(most, binary_spill_bytes(binary->pieces[i]));
    return most;
}

Variant variant_piece(const Variant *variant, int piece) {
    const Pieces pieces = pieces_of(variant->op, variant->dtype, &variant->config);
    return (Variant){pieces.ops[piece], variant->dtype, pieces.configs[piece], variant->binary->pieces[piece]};
}

/* A piece is packed whole, with a checksum, since it will be shipped. */
static json_t *piece_json(const Binary *piece) {
    g_autoptr(GBytes) packed = binary_pack(piece);
    g_autofree char *text = g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    return json_pack("[ss]", id_of_text(text).hex, text);
}

static Binary *piece_from_json(json_t *pair) {
    const char *checksum = NULL, *text = NULL;
    if (json_unpack(pair, "[ss]", &checksum, &text) != 0 || strcmp(checksum, id_of_text(text).hex) != 0) return NULL;
    size_t size = 0;
    void *data = g_base64_decode(text, &size);
    g_autoptr(GBytes) packed = g_bytes_new_take(data, size);
    return binary_unpack(packed);
}

static json_t *kernel_json(const Kernel *kernel) {
    json_t *params = json_array();
    for (int i = 0; i < kernel->param_count; i++)
        json_array_append_new(params, json_pack("[si]", KIND_NAMES[kernel->params[i].kind], kernel->params[i].size));
    return json_pack("{ss so si si si si si}", "symbol", kernel->symbol, "params", params, "registers",
                     kernel->registers, "spill_bytes", kernel->spill_bytes, "stack_bytes", kernel->stack_bytes,
                     "shared_bytes", kernel->shared_bytes, "max_threads", kernel->max_threads);
}

static json_t *own_json(const Binary *binary) {
    json_t *kernels = json_array(), *symbols = json_array();
    for (int i = 0; i < binary->kernel_count; i++) json_array_append_new(kernels, kernel_json(&binary->kernels[i]));
    for (int i = 0; i < MAX_TENSORS; i++)
        if (binary->symbols[i]) json_array_append_new(symbols, json_pack("[is]", i, binary->symbols[i]));
    return json_pack("{ss ss ss si ss* ss* so so}", "id", binary->id.hex, "sources", binary->sources.hex, "build",
                     binary->build.hex, "arch", binary->arch, "compiler", binary->compiler, "failure", binary->failure,
                     "kernels", kernels, "symbols", symbols);
}

json_t *binary_json(const Binary *binary) {
    json_t *object = own_json(binary), *pieces = binary->piece_count ? json_array() : NULL;
    for (int i = 0; i < binary->piece_count; i++) json_array_append_new(pieces, piece_json(binary->pieces[i]));
    if (pieces) json_object_set_new(object, "pieces", pieces);
    return object;
}

static bool param_from_json(json_t *pair, KernelParam *param) {
    const char *kind = NULL;
    if (json_unpack(pair, "[si]", &kind, &param->size) != 0 || param->size <= 0) return false;
    for (param->kind = 0; param->kind < G_N_ELEMENTS(KIND_NAMES); param->kind++)
        if (strcmp(kind, KIND_NAMES[param->kind]) == 0) return true;
    return false;
}

static bool kernel_from_json(json_t *object, Kernel *kernel) {
    const char *symbol = NULL;
    json_t *params = NULL;
    if (json_unpack(object, "{ss so si si si si si}", "symbol", &symbol, "params", &params, "registers",
                    &kernel->registers, "spill_bytes", &kernel->spill_bytes, "stack_bytes", &kernel->stack_bytes,
                    "shared_bytes", &kernel->shared_bytes, "max_threads", &kernel->max_threads) != 0 ||
        json_array_size(params) > MAX_KERNEL_PARAMS)
        return false;
    kernel->symbol = g_strdup(symbol);
    kernel->param_count = (int)json_array_size(params);
    for (int i = 0; i < kernel->param_count; i++)
        if (!param_from_json(json_array_get(params, i), &kernel->params[i])) return false;
    return true;
}

static bool symbol_from_json(json_t *pair, Binary *binary) {
    int tensor = 0;
    const char *symbol = NULL;
    if (json_unpack(pair, "[is]", &tensor, &symbol) != 0) return false;
    if (tensor < 0 || tensor >= MAX_TENSORS || binary->symbols[tensor]) return false;
    binary->symbols[tensor] = g_strdup(symbol);
    return true;
}

static bool is_text(GBytes *bytes) {
    size_t size = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return size > 0 && text[size - 1] == '\0';
}

Binary *binary_from_json(const json_t *object, GBytes *cubin, GBytes *ptx) {
    g_autoptr(Binary) binary = binary_new();
    const char *id = NULL, *sources = NULL, *build = NULL, *compiler = NULL, *failure = NULL;
    json_t *kernels = NULL, *symbols = NULL;
    if (json_unpack((json_t *)object, "{ss ss ss si s?s s?s so so}", "id", &id, "sources", &sources, "build", &build,
                    "arch", &binary->arch, "compiler", &compiler, "failure", &failure, "kernels", &kernels, "symbols",
                    &symbols) != 0)
        return NULL;
    g_strlcpy(binary->id.hex, id, sizeof binary->id.hex);
    g_strlcpy(binary->build.hex, build, sizeof binary->build.hex);
    g_strlcpy(binary->sources.hex, sources, sizeof binary->sources.hex);
    binary->compiler = g_strdup(compiler);
    binary->failure = g_strdup(failure);
    if (failure) return g_steal_pointer(&binary);

    if (!cubin || !is_text(ptx)) return NULL;
    binary->cubin = g_bytes_ref(cubin);
    binary->ptx = g_bytes_ref(ptx);
    binary->kernel_count = (int)json_array_size(kernels);
    binary->kernels = g_new0(Kernel, binary->kernel_count);
    for (int i = 0; i < binary->kernel_count; i++)
        if (!kernel_from_json(json_array_get(kernels, i), &binary->kernels[i])) return NULL;
    for (size_t i = 0; i < json_array_size(symbols); i++)
        if (!symbol_from_json(json_array_get(symbols, i), binary)) return NULL;
    const json_t *pieces = json_object_get(object, "pieces");
    binary->piece_count = (int)MIN(json_array_size(pieces), MAX_PARTS);
    for (int i = 0; i < binary->piece_count; i++) {
        binary->pieces[i] = piece_from_json(json_array_get(pieces, i));
        if (!binary->pieces[i]) return NULL;
    }
    return g_steal_pointer(&binary);
}

static GVariant *bytes_variant(GBytes *bytes) {
    if (!bytes) return g_variant_new_array(G_VARIANT_TYPE_BYTE, NULL, 0);
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true);
}

GBytes *binary_pack(const Binary *binary) {
    g_autoptr(json_t) object = own_json(binary);
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new("(s@ay@ay)", text, bytes_variant(binary->cubin), bytes_variant(binary->ptx)));
    return g_variant_get_data_as_bytes(packed);
}

/* A copy, since the driver wants a cubin aligned. */
static GBytes *variant_bytes(GVariant *array) {
    return g_bytes_new(g_variant_get_data(array), g_variant_get_size(array));
}

Binary *binary_unpack(GBytes *bytes) {
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PACKED_TYPE), bytes, false));
    g_autoptr(GVariant) cubin_part = NULL, ptx_part = NULL;
    const char *text = NULL;
    g_variant_get(packed, "(&s@ay@ay)", &text, &cubin_part, &ptx_part);
    g_autoptr(json_t) object = json_loads(text, 0, NULL);
    g_autoptr(GBytes) cubin = variant_bytes(cubin_part), ptx = variant_bytes(ptx_part);
    return object ? binary_from_json(object, cubin, ptx) : NULL;
}
/* NOLINTEND(misc-no-recursion) */
