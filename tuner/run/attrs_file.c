#include "tuner/run/attrs_file.h"

#include "harness/base/file.h"
#include "harness/op/call.h"

enum { MAX_FILE_BYTES = 1 << 20 };

static bool read_line(char *line, const Op *op, json_t *object, GError **error) {
    g_strstrip(line);
    if (!*line || *line == '#') return true;
    g_auto(GStrv) parts = g_strsplit(line, "=", 2);
    if (!parts[1]) return fail_input(error, "expected NAME=VALUE, not '%.80s'", line);
    const char *name = g_strstrip(parts[0]), *value = g_strstrip(parts[1]);
    if (op_find_attr(op, name) < 0 && op_find_dim(op, name) < 0)
        return fail_input(error, "%s has no attr or dim '%.80s'", op->name, name);
    if (json_object_get(object, name)) return fail_input(error, "'%s' is given twice", name);

    /* Reading it now puts a bad value at its line. */
    Call unused;
    json_object_set_new(object, name, json_string(value));
    return call_read(op, op->dtypes[0], object, &unused, error);
}

json_t *attrs_file_read(const char *path, const Op *op, GError **error) {
    g_autoptr(GBytes) file = file_read(path, MAX_FILE_BYTES, error);
    if (!file) return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(file, &size);
    if (!g_utf8_validate_len(text, size, NULL)) {
        fail_input(error, "%s: it is not UTF-8 text; save it as that", path);
        return NULL;
    }
    if (g_str_has_prefix(text, "\ufeff")) text = g_utf8_next_char(text);

    g_autoptr(json_t) object = json_object();
    g_auto(GStrv) lines = g_regex_split_simple("\\R", text, 0, 0);
    for (int i = 0; lines[i]; i++) {
        if (read_line(lines[i], op, object, error)) continue;
        g_prefix_error(error, "%s:%d: ", path, i + 1);
        return NULL;
    }
    return g_steal_pointer(&object);
}
