#include "tuner/exchange/listing.h"

#include <string.h>

#include "tuner/cli/print.h"
#include "tuner/store/describe.h"

const char LISTING_CSV_HEADER[] =
    "op,dtype,shape,attrs,with,recipe,cache,device,measured,config,status,time_us,winner,worst_ratio,registers,"
    "spill_bytes,created,origin,detail\n";

/* What is not known is null. */
static json_t *trial_json(const CaseKey *key, const PlainTrial *trial) {
    g_autofree char *date = trial->created_us ? describe_date(trial->created_us) : NULL;
    json_t *object = case_key_json(key);
    json_object_update_new(object, json_pack("{sO? ss so? sb so?}", "config", trial->config, "status",
                                             status_name(trial->status), "time_us", json_real(trial->time_us), "winner",
                                             trial->winner, "worst_ratio", json_real(trial->worst_ratio)));
    json_object_set_new(object, "registers", trial->origin ? json_null() : json_integer(trial->registers));
    json_object_set_new(object, "spill_bytes", trial->origin ? json_null() : json_integer(trial->spill_bytes));
    json_object_update_new(
        object, json_pack("{ss? ss? ss?}", "created", date, "origin", trial->origin, "detail", trial->detail));
    return object;
}

static char *describe_cell(json_t *value) {
    if (json_is_null(value)) return g_strdup("");
    if (json_is_object(value)) return describe_pairs(value);
    return json_is_array(value) ? describe_names(value) : describe_value(value);
}

static void write_cell(json_t *value, FILE *stream) {
    g_autofree char *text = describe_cell(value);
    if (!*text || json_is_number(value) || json_is_boolean(value)) {
        fputs(text, stream);
        return;
    }
    g_autofree char *clean = g_strstrip(g_strdelimit(print_sanitize(text), "\n", ' '));
    g_autoptr(GString) cell = g_string_new(clean);
    g_string_replace(cell, "\"", "\"\"", 0);
    /* A spreadsheet would run a cell that starts with one of these, quoted or not. */
    fprintf(stream, "\"%s%s\"", *clean && strchr("=+-@", *clean) ? "'" : "", cell->str);
}

void listing_write_csv(const CaseKey *key, const GArray *trials, FILE *stream) {
    for (guint i = 0; i < trials->len; i++) {
        g_autoptr(json_t) object = trial_json(key, &g_array_index(trials, PlainTrial, i));
        for (void *at = json_object_iter(object); at;) {
            write_cell(json_object_iter_value(at), stream);
            at = json_object_iter_next(object, at);
            fputc(at ? ',' : '\n', stream);
        }
    }
}

void listing_write_json(const CaseKey *key, const GArray *trials, FILE *stream) {
    for (guint i = 0; i < trials->len; i++) {
        const PlainTrial *trial = &g_array_index(trials, PlainTrial, i);
        g_autoptr(json_t) object = trial_json(key, trial);
        json_object_set(object, "samples_us", trial->samples_us);
        json_object_set(object, "imported", trial->imported);
        json_dumpf(object, stream, 0);
        fputc('\n', stream);
    }
}
