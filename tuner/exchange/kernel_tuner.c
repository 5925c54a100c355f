/* Kernel Tuner's cache files. */
#include <string.h>

#include "tuner/exchange/recording.h"
#include "tuner/store/describe.h"

/* The time that marked a failure until 2022. */
#define FAILED_TIME_MS 1e20

/* Its names for what became of a variant: fewer than ours. */
static const char *const FAILURES[STATUS_COUNT] = {
    [STATUS_WRONG] = "RuntimeFailedConfig",   [STATUS_FAULT] = "RuntimeFailedConfig",
    [STATUS_TIMEOUT] = "RuntimeFailedConfig", [STATUS_COMPILE_ERROR] = "CompilationFailedConfig",
    [STATUS_SKIPPED] = "InvalidConfig",
};

static Status read_status(const json_t *entry) {
    const json_t *time = json_object_get(entry, "time");
    const char *failure = json_string_value(json_object_get(entry, "__error__"));
    if (!failure) failure = json_string_value(time);
    if (!failure) return json_number_value(time) >= FAILED_TIME_MS ? STATUS_FAULT : STATUS_OK;
    if (strcmp(failure, FAILURES[STATUS_COMPILE_ERROR]) == 0) return STATUS_COMPILE_ERROR;
    if (strcmp(failure, FAILURES[STATUS_SKIPPED]) == 0) return STATUS_SKIPPED;
    return g_str_has_suffix(failure, "Config") ? STATUS_FAULT : STATUS_OK;
}

static bool read_entry(json_t *entry, const json_t *names, Recording *recording, GError **error) {
    if (!json_is_object(entry)) return fail_input(error, "it is not an object");
    g_autoptr(json_t) config = json_object();
    g_autoptr(json_t) fields = json_copy(entry);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || json_object_set(config, name, json_object_get(entry, name)) != 0)
            return fail_input(error, "it lacks the parameter '%s'", name ? name : "?");
        json_object_del(fields, name);
    }
    return recording_add(recording, config, read_status(entry), fields, error);
}

/* The file does not name its dims. These are the names of a grid's. */
static json_t *read_problem_size(json_t *size) {
    static const char *const AXES[] = {"x", "y", "z"};
    g_autoptr(json_t) sizes = json_is_array(size) ? json_incref(size) : json_pack("[O*]", size);
    g_autoptr(json_t) shape = json_object();
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        if (!json_is_number(json_array_get(sizes, i))) return NULL;
        g_autofree char *axis = i < G_N_ELEMENTS(AXES) ? g_strdup(AXES[i]) : g_strdup_printf("axis%zu", i);
        json_object_set(shape, axis, json_array_get(sizes, i));
    }
    make_whole_numbers_integers(shape);
    return json_object_size(shape) ? g_steal_pointer(&shape) : NULL;
}

bool kernel_tuner_read(json_t *root, Recording *recording, GError **error) {
    const json_t *names = json_object_get(root, "tune_params_keys");
    if (!json_is_array(names)) return fail_input(error, "it lacks the list 'tune_params_keys'");

    const char *device = json_string_value(json_object_get(root, "device_name"));
    recording_set_device(recording, device ? device : "");
    recording->key.op = g_strdup(json_string_value(json_object_get(root, "kernel_name")));
    recording->key.shape = read_problem_size(json_object_get(root, "problem_size"));
    recording_read_case(recording, json_object_get(root, CASE_FIELD));

    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach (json_object_get(root, "cache"), key, entry) {
        if (read_entry(entry, names, recording, error)) continue;
        g_prefix_error(error, "entry '%s': ", key);
        return false;
    }
    return true;
}

/* As Python's str gives it, since that is how an entry is looked up. */
static char *spell_as_python(const json_t *value) {
    if (json_is_boolean(value)) return g_strdup(json_is_true(value) ? "True" : "False");
    return json_is_null(value) ? g_strdup("None") : describe_value(value);
}

/* Each param of any trial, in the order in which they appear, with 0: its value where a design lacks it. */
static json_t *list_params(const GArray *trials) {
    json_t *params = json_object(), *value = NULL;
    const char *name = NULL;
    for (guint i = 0; i < trials->len; i++)
        json_object_foreach (g_array_index(trials, PlainTrial, i).config, name, value)
            json_object_set_new(params, name, json_integer(0));
    return params;
}

static void add_candidate(json_t *candidates, const char *name, json_t *value) {
    if (!json_object_get(candidates, name)) json_object_set_new(candidates, name, json_array());
    json_t *values = json_object_get(candidates, name);
    size_t place = 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (json_equal(json_array_get(values, i), value)) return;
        place += json_number_value(json_array_get(values, i)) <= json_number_value(value);
    }
    json_array_insert(values, place, value);
}

static void add_entry(json_t *cache, json_t *candidates, json_t *params, const PlainTrial *trial) {
    json_t *entry = json_copy(params), *value = NULL;
    json_object_update(entry, trial->config);
    g_autoptr(GString) key = g_string_new(NULL);
    const char *name = NULL, *comma = "";
    json_object_foreach (entry, name, value) {
        g_autofree char *spelled = spell_as_python(value);
        g_string_append_printf(key, "%s%s", comma, spelled);
        add_candidate(candidates, name, value);
        comma = ",";
    }

    /* Its simulation mode adds up the overheads, and needs them to be there. */
    json_object_update_missing_new(entry, trial_fields(trial));
    json_object_update_missing_new(
        entry, json_pack("{si si si}", "compile_time", 0, "verification_time", 0, "benchmark_time", 0));
    json_object_del(entry, UNITS_FIELD);
    if (trial->status != STATUS_OK) json_object_set_new(entry, "time", json_string(FAILURES[trial->status]));
    json_object_set_new(cache, key->str, entry);
}

static json_t *write_header(const CaseKey *key, json_t *params, json_t *candidates) {
    json_t *names = json_array(), *sizes = json_object_size(key->shape) ? json_array() : NULL, *value = NULL;
    const char *name = NULL;
    json_object_foreach (params, name, value) json_array_append_new(names, json_string(name));
    json_object_foreach (key->shape, name, value) json_array_append(sizes, value);
    g_autofree char *device = g_strconcat(key->gpu.name, key->gpu.modelled ? " (modelled)" : "", NULL);
    return json_pack("{ss ss so* so sO ss so}", "device_name", device, "kernel_name", key->op, "problem_size", sizes,
                     "tune_params_keys", names, "tune_params", candidates, "objective", "time", CASE_FIELD,
                     case_key_json(key));
}

void kernel_tuner_write(const CaseKey *key, const GArray *trials, FILE *stream) {
    g_autoptr(json_t) params = list_params(trials);
    g_autoptr(json_t) candidates = json_object();
    g_autoptr(json_t) cache = json_object();
    for (guint i = 0; i < trials->len; i++) add_entry(cache, candidates, params, &g_array_index(trials, PlainTrial, i));

    g_autoptr(json_t) header = write_header(key, params, candidates);
    fputc('{', stream);
    json_dumpf(header, stream, JSON_EMBED);
    fputs(",\n\"cache\": {", stream);

    const char *name = NULL, *comma = "";
    json_t *entry = NULL;
    json_object_foreach (cache, name, entry) {
        g_autoptr(json_t) member = json_pack("{sO}", name, entry);
        fprintf(stream, "%s\n", comma);
        json_dumpf(member, stream, JSON_EMBED);
        comma = ",";
    }
    /* To go on tuning, it cuts off exactly these three characters. */
    fputs("}\n}", stream);
}
