#include "tuner/npy/header.h"

enum { LONGEST_STRING = 32 };

static bool accept(const char **at, const char *token) {
    while (g_ascii_isspace(**at)) (*at)++;
    if (strncmp(*at, token, strlen(token)) != 0) return false;
    *at += strlen(token);
    return true;
}

static bool fail_expecting(const char *at, const char *expected, GError **error) {
    g_autofree char *start = g_strchomp(g_strndup(at, LONGEST_STRING));
    g_autofree char *shown = g_strescape(start, "\"");
    return fail_input(error, "its header is damaged: expected %s at \"%s\"", expected, shown);
}

static char *read_string(const char **at, GError **error) {
    const bool quoted = accept(at, "'") || accept(at, "\"");
    const char *start = *at, *end = start;
    while (quoted && g_ascii_isprint(*end) && *end != start[-1] && end - start < LONGEST_STRING) end++;
    if (!quoted || *end != start[-1]) {
        fail_expecting(start, "a string", error);
        return NULL;
    }
    *at = end + 1;
    return g_strndup(start, end - start);
}

static bool is_supported(char kind, guint64 size) {
    const bool is_word = size == 1 || size == 2 || size == 4 || size == 8;
    if (kind == 'f') return (is_word && size > 1) || size == sizeof(long double);
    return kind == 'b' ? size == 1 : (kind == 'i' || kind == 'u') && is_word;
}

static const char *describe_unsupported(char kind) {
    switch (kind) {
    case 'c': return "complex numbers";
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "text";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "opaque items, which is how NumPy saves bfloat16 and float8";
    default: return "elements of an unknown type";
    }
}

static bool read_type(const char **at, Npy *array, GError **error) {
    if (accept(at, "["))
        return fail_input(error, "it holds records with named fields; save one field as its own array");
    g_autofree char *type = read_string(at, error);
    if (!type) return false;
    const char *kind = type + (*type && strchr("<>|=", *type));
    guint64 size = 0;
    if (!*kind || !g_ascii_string_to_unsigned(kind + 1, 10, 1, INT_MAX, &size, NULL) || !is_supported(*kind, size))
        return fail_input(error, "it holds %s ('%s'); convert it with astype(float) or astype(int)",
                          describe_unsupported(*kind), type);
    array->kind = *kind;
    array->item_size = (int)size;
    array->big_endian = *type == '>';
    return true;
}

static bool read_order(const char **at, Npy *array, GError **error) {
    array->fortran_order = accept(at, "True");
    return array->fortran_order || accept(at, "False") || fail_expecting(*at, "True or False", error);
}

static bool read_extent(const char **at, Npy *array, GError **error) {
    if (!g_ascii_isdigit(**at)) return fail_expecting(*at, "a size", error);
    if (array->rank == MAX_RANK) return fail_input(error, "it has more axes than the limit of %d", MAX_RANK);
    char *end = NULL;
    const guint64 extent = g_ascii_strtoull(*at, &end, 10);
    if (extent > NPY_MAX_ELEMENTS || extent * array->count > NPY_MAX_ELEMENTS)
        return fail_input(error, "it has more elements than the limit of %d", NPY_MAX_ELEMENTS);
    array->extent[array->rank++] = (int64_t)extent;
    array->count *= (int64_t)extent;
    *at = end + (*end == 'L'); /* Python 2 wrote 3L */
    return true;
}

static bool read_shape(const char **at, Npy *array, GError **error) {
    if (!accept(at, "(")) return fail_expecting(*at, "a shape", error);
    array->rank = 0;
    array->count = 1;
    while (!accept(at, ")")) {
        if (!read_extent(at, array, error)) return false;
        if (!accept(at, ",") && **at != ')') return fail_expecting(*at, "',' or ')'", error);
    }
    return true;
}

static const struct {
    const char *key;
    bool (*read)(const char **at, Npy *array, GError **error);
} ENTRIES[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};

static bool read_entry(const char **at, Npy *array, bool *seen, GError **error) {
    g_autofree char *key = read_string(at, error);
    if (!key) return false;
    if (!accept(at, ":")) return fail_expecting(*at, "':'", error);
    for (size_t i = 0; i < G_N_ELEMENTS(ENTRIES); i++) {
        if (!g_str_equal(key, ENTRIES[i].key)) continue;
        seen[i] = true;
        return ENTRIES[i].read(at, array, error);
    }
    return fail_input(error, "its header has the unknown key '%s'", key);
}

bool npy_parse_header(const char *text, Npy *array, GError **error) {
    bool seen[G_N_ELEMENTS(ENTRIES)] = {0};
    if (!accept(&text, "{")) return fail_expecting(text, "'{'", error);
    while (!accept(&text, "}")) {
        if (!read_entry(&text, array, seen, error)) return false;
        if (!accept(&text, ",") && *text != '}') return fail_expecting(text, "',' or '}'", error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ENTRIES); i++)
        if (!seen[i]) return fail_input(error, "its header lacks '%s'", ENTRIES[i].key);
    return true;
}
