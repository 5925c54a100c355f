#include "tuner/exchange/winners.h"

#include "harness/base/path.h"
#include "tuner/cli/options.h"
#include "tuner/exchange/document.h"
#include "tuner/store/describe.h"

enum { TIME_DIGITS = 4 };

static json_t *parse(const char *json) { return json_loads(json, 0, NULL); }

/* Written by hand, since the time is rounded and an attr such as 1e-05 must stay as short as it is exact. */
static void write_value(json_t *value, FILE *stream) {
    if (json_is_real(value)) {
        g_autofree char *number = describe_value(value);
        fputs(number, stream);
    } else if (json_is_object(value)) {
        const char *name = NULL, *comma = "";
        json_t *member = NULL;
        fputc('{', stream);
        json_object_foreach (value, name, member) {
            g_autoptr(json_t) key = json_string(name);
            fputs(comma, stream);
            write_value(key, stream);
            fputs(": ", stream);
            write_value(member, stream);
            comma = ", ";
        }
        fputc('}', stream);
    } else {
        json_dumpf(value, stream, JSON_ENCODE_ANY);
    }
}

static json_t *winner_json(const Store *store, const Record *record) {
    g_autofree char *located = store_locate(store, record);
    g_autofree char *relative = located ? path_from_folder(".", located) : NULL;
    g_autofree char *manifest = relative ? g_utf8_make_valid(relative, -1) : NULL;
    g_autofree char *time = g_strdup_printf("%.*g", TIME_DIGITS, record->time_us);
    json_t *object = json_pack("{ss ss so? so? so?}", "op", record->op, "dtype", dtype_name(record->dtype), "shape",
                               parse(record->shape), "config", parse(record->config), "time_us",
                               json_real(g_ascii_strtod(time, NULL)));
    json_object_update_new(object, json_pack("{ss sb si si}", "device", record->gpu.name, "measured",
                                             !record->gpu.modelled, "arch", record->gpu.arch, "sms", record->gpu.sms));
    json_object_update_new(object, json_pack("{ss so? so? so? ss*}", "cache", cache_mode_name(record->cache), "attrs",
                                             parse(record->attrs), "with", parse(record->with), "call",
                                             parse(record->call), "manifest", manifest));
    return object;
}

void winners_write(const Store *store, const GPtrArray *winners, FILE *stream) {
    for (guint i = 0; i < winners->len; i++) {
        g_autoptr(json_t) object = winner_json(store, winners->pdata[i]);
        write_value(object, stream);
        fputc('\n', stream);
    }
}

static char *member_json(const json_t *object, const char *name) {
    return json_dumps(json_object_get(object, name), JSON_COMPACT | JSON_ENCODE_ANY);
}

static Record *read_winner(json_t *object, GError **error) {
    g_autoptr(Record) record = g_new0(Record, 1);
    const char *op = NULL, *dtype = NULL, *device = NULL, *cache = NULL, *manifest = NULL;
    int measured = 0;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{ss ss s{} s{} sF ss sb si si ss s{} s[] s{} s?s}", "op", &op, "dtype",
                       &dtype, "shape", "config", "time_us", &record->time_us, "device", &device, "measured", &measured,
                       "arch", &record->gpu.arch, "sms", &record->gpu.sms, "cache", &cache, "attrs", "with", "call",
                       "manifest", &manifest) != 0) {
        fail_input(error, "this is not a winner as 'fusetune export' writes them: %s", problem.text);
        return NULL;
    }
    if (!options_parse_dtype(dtype, &record->dtype, error)) return NULL;
    if (!cache_mode_parse(cache, &record->cache)) {
        fail_input(error, "'cache' is '%s', not cold or warm", cache);
        return NULL;
    }
    const char *recipe = json_string_value(json_object_get(json_object_get(object, "call"), "recipe"));
    record->op = g_strdup(op);
    record->path = g_strdup(manifest);
    record->recipe = g_strdup(recipe ? recipe : "");
    record->shape = member_json(object, "shape");
    record->attrs = member_json(object, "attrs");
    record->with = member_json(object, "with");
    record->call = member_json(object, "call");
    record->config = member_json(object, "config");
    record->label = describe_pairs_text(record->shape);
    record->copy_us = record->default_us = record->worst_ratio = NAN;
    record->gpu.modelled = !measured;
    g_strlcpy(record->gpu.name, device, sizeof record->gpu.name);
    return g_steal_pointer(&record);
}

GPtrArray *winners_read(const char *path, GError **error) {
    g_autoptr(GString) text = document_read(path, error);
    g_autoptr(json_t) lines = text ? document_parse_lines(text, path, error) : NULL;
    if (!lines) return NULL;

    g_autoptr(GPtrArray) winners = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        if (json_is_null(json_array_get(lines, i))) continue;
        Record *record = read_winner(json_array_get(lines, i), error);
        if (!record) {
            g_prefix_error(error, "%s:%zu: ", path, i + 1);
            return NULL;
        }
        g_ptr_array_add(winners, record);
    }
    if (winners->len > 0) return g_steal_pointer(&winners);
    fail_input(error, "'%s' holds no winners", path);
    return NULL;
}
