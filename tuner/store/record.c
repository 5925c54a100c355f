#include "tuner/store/record.h"

#include <string.h>

#include "tuner/cli/columns.h"
#include "tuner/cli/print.h"
#include "tuner/store/describe.h"

void record_free(Record *record) {
    char *const texts[] = {
        record->op,      record->shape,  record->attrs,     record->with,   record->recipe,
        record->call,    record->label,  record->arguments, record->path,   record->relative_path,
        record->caveats, record->config, record->compiler,  record->counts,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
    g_free(record);
}

static json_t *parse(const char *json) { return json ? json_loads(json, 0, NULL) : NULL; }

bool record_call(const Record *record, const Op *op, Call *call, GError **error) {
    g_autoptr(json_t) object = parse(record->call);
    if (!json_is_object(object)) return fail_input(error, "a stored call of %s is damaged", record->op);
    return call_parse(op, record->dtype, object, call, error);
}

bool record_config(const Record *record, const Call *call, Config *config, GError **error) {
    g_autoptr(json_t) object = parse(record->config);
    if (!json_is_object(object)) return fail_input(error, "a stored config of %s is damaged", record->op);
    return config_parse(call, &record->gpu, object, config, error);
}

double record_share_of_limit(const Record *record) {
    const Gpu *gpu = &record->gpu;
    const double moving = gpu->peak_bytes_per_second > 0 ? record->bytes / gpu->peak_bytes_per_second : NAN;
    const double flops_limit = gpu_flops_limit(gpu, record->dtype);
    const double computing = flops_limit > 0 && record->flops > 0 ? record->flops / flops_limit : NAN;
    return fmax(moving, computing) * G_USEC_PER_SEC / record->time_us;
}

json_t *record_json(const Record *record) {
    g_autofree char *created = describe_date(record->created_us);
    g_autofree char *device = g_utf8_make_valid(record->gpu.name, -1);
    json_t *object = json_pack("{s:s?, ss, so?, so?, so?, ss*, ss, so?}", "op", record->op, "dtype",
                               dtype_name(record->dtype), "shape", parse(record->shape), "attrs", parse(record->attrs),
                               "with", parse(record->with), "recipe", *record->recipe ? record->recipe : NULL, "cache",
                               cache_mode_name(record->cache), "config", parse(record->config));
    /* json_real gives NULL for NAN, which "o?" turns into null. */
    json_object_update_new(object, json_pack("{so?, ss, sb, sb}", "time_us", json_real(record->time_us), "device",
                                             device, "measured", !record->gpu.modelled, "stale", record->stale));
    json_object_update_new(
        object,
        json_pack("{so?, so?, so?, so?, si, si}", "default_us", json_real(record->default_us), "copy_us",
                  json_real(record->copy_us), "share_of_limit", json_real(record_share_of_limit(record)), "worst_ratio",
                  json_real(record->worst_ratio), "registers", record->registers, "spill_bytes", record->spill_bytes));
    json_object_update_new(object, json_pack("{si, si, si, ss, ss, ss*}", "arch", record->gpu.arch, "sms",
                                             record->gpu.sms, "driver", record->gpu.driver, "compiler",
                                             record->compiler, "created", created, "caveats", record->caveats));
    if (record->cublaslt) json_object_set_new(object, "cublaslt", json_integer((json_int_t)record->cublaslt));
    return object;
}

static void add_row(Columns *table, const Record *record) {
    const double gain = record->default_us / record->time_us, share = record_share_of_limit(record);
    columns_add(table, "%s", record->op);
    columns_add(table, "%s", dtype_name(record->dtype));
    columns_add(table, "%s%s", record->label, record->cache == CACHE_WARM ? " (warm cache)" : "");
    g_autoptr(json_t) config = parse(record->config);
    columns_take(table, describe_config(config));
    columns_take(table, describe_time(record->time_us));
    columns_add(table, "%s", record->gpu.modelled ? "modelled" : "");
    columns_take(table, isfinite(gain) ? g_strdup_printf("%.2fx", gain) : NULL);
    columns_take(table, isfinite(share) ? g_strdup_printf("%.0f%%", 100 * share) : NULL);
    columns_add(table, "%s", record->gpu.name);
    columns_add(table, "%s", record->stale ? "stale" : "");
}

static void print_notes(const GPtrArray *records) {
    g_autoptr(GString) notes = g_string_new(NULL);
    bool modelled = false;
    int stale = 0;
    for (guint i = 0; i < records->len; i++) {
        const Record *record = records->pdata[i];
        modelled |= record->gpu.modelled;
        stale += record->stale;
        g_autofree char *caveat = record->caveats ? g_strdup_printf("%s: %s\n", record->op, record->caveats) : NULL;
        if (caveat && !strstr(notes->str, caveat)) g_string_append(notes, caveat);
    }
    if (modelled) g_string_append(notes, "A modelled time comes from the simulator's counts; no GPU measured it.\n");
    if (stale)
        g_string_append_printf(notes, "%d %s stale, as the sources have changed: run 'fusetune sweep --refresh'.\n",
                               stale, stale == 1 ? "winner is" : "winners are");
    g_autofree char *clean = print_sanitize(notes->str);
    if (*clean) printf("\n%s", clean);
}

void records_print(const GPtrArray *records, bool as_json) {
    if (as_json) {
        for (guint i = 0; i < records->len; i++) print_json_line(record_json(records->pdata[i]));
        return;
    }
    g_autoptr(Columns) table = columns_new("op|dtype|shape|config|>time||>vs default|>of limit|device|");
    for (guint i = 0; i < records->len; i++) add_row(table, records->pdata[i]);
    columns_print(table, stdout);
    print_notes(records);
}
