#include "tuner/exchange/recording.h"

#include <string.h>

#include "tuner/store/describe.h"

#define US_PER_MS 1000.0

void recording_clear(Recording *recording) {
    case_key_clear(&recording->key);
    g_clear_pointer(&recording->trials, g_array_unref);
}

void recording_set_device(Recording *recording, const char *name) {
    char *device = recording->key.gpu.name;
    const char *end = NULL;
    g_strlcpy(device, name, sizeof recording->key.gpu.name);
    g_utf8_validate(device, -1, &end);
    device[end - device] = '\0';
}

void recording_read_case(Recording *recording, json_t *object) {
    const char *op = NULL, *dtype = NULL, *recipe = NULL, *cache = NULL, *device = NULL;
    json_t *shape = NULL, *attrs = NULL, *with = NULL;
    int measured = 0;
    if (json_unpack(object, "{ss ss so so so ss ss ss sb}", "op", &op, "dtype", &dtype, "shape", &shape, "attrs",
                    &attrs, "with", &with, "recipe", &recipe, "cache", &cache, "device", &device, "measured",
                    &measured) != 0)
        return;
    if (!json_is_object(shape) || !json_is_object(attrs) || !json_is_array(with)) return;

    case_key_clear(&recording->key);
    recording->key = (CaseKey){
        .op = g_strdup(op),
        .dtype = g_strdup(dtype),
        .shape = json_incref(shape),
        .attrs = json_incref(attrs),
        .with = json_incref(with),
        .recipe = g_strdup(recipe),
        .gpu.modelled = !measured,
    };
    if (!cache_mode_parse(cache, &recording->key.cache)) recording->key.cache = CACHE_COLD;
    recording_set_device(recording, device);
}

json_t *scaled_numbers(const json_t *value, double factor) {
    if (json_is_number(value)) return json_real(json_number_value(value) * factor);
    if (!json_is_array(value)) return NULL;
    g_autoptr(json_t) scaled = json_array();
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        if (!json_is_number(item) || json_array_append_new(scaled, scaled_numbers(item, factor)) != 0) return NULL;
    }
    return g_steal_pointer(&scaled);
}

/* Kernel Tuner writes "2023-12-22 09:54:05.502007+00:00" and KTT "2024-07-10 07:36:36 UTC". */
static int64_t parse_timestamp(const char *text) {
    if (!text) return 0;
    g_autofree char *bare = g_strndup(text, strlen(text) - (g_str_has_suffix(text, " UTC") ? strlen(" UTC") : 0));
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(bare, utc);
    return date ? g_date_time_to_unix(date) * G_USEC_PER_SEC + g_date_time_get_microsecond(date) : 0;
}

static double mean(const json_t *samples) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) sum += json_number_value(json_array_get(samples, i));
    return json_array_size(samples) ? sum / (double)json_array_size(samples) : NAN;
}

bool recording_add(Recording *recording, json_t *config, Status status, json_t *fields, GError **error) {
    const json_t *time = json_object_get(fields, "time"), *times = json_object_get(fields, "times");
    g_autoptr(json_t) samples_us = json_is_array(times) ? scaled_numbers(times, US_PER_MS) : NULL;
    const double time_us = json_is_number(time) ? json_number_value(time) * US_PER_MS : mean(samples_us);
    if (status == STATUS_OK && times && !samples_us) return fail_input(error, "its samples are not all numbers");
    if (status == STATUS_OK && !(time_us > 0 && isfinite(time_us)))
        return fail_input(error, "it has neither a time above 0 nor a kind of failure");

    const PlainTrial trial = {
        .config = json_incref(config),
        .status = status,
        .time_us = status == STATUS_OK ? time_us : NAN,
        .samples_us = status == STATUS_OK ? g_steal_pointer(&samples_us) : NULL,
        .created_us = parse_timestamp(json_string_value(json_object_get(fields, "timestamp"))),
        .imported = json_incref(fields),
    };
    g_array_append_val(recording->trials, trial);
    return true;
}

json_t *trial_fields(const PlainTrial *trial) {
    json_t *fields = json_is_object(trial->imported) ? json_copy(trial->imported) : json_object();
    if (!json_object_get(fields, "time")) json_object_set_new(fields, "time", json_real(trial->time_us / US_PER_MS));
    if (trial->imported) return fields;

    g_autofree char *date = describe_date(trial->created_us);
    json_object_set_new(fields, "times", scaled_numbers(trial->samples_us, 1 / US_PER_MS));
    json_object_set_new(fields, "timestamp", json_string(date));
    json_object_set_new(fields, "registers", json_integer(trial->registers));
    json_object_set_new(fields, "spill_bytes", json_integer(trial->spill_bytes));
    return fields;
}
