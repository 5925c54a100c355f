#include "tuner/store/rows.h"

char *column_json(const json_t *value) { return value ? json_dumps(value, JSON_COMPACT) : NULL; }

char *column_samples(const double *samples_us, int count) {
    if (count == 0) return NULL;
    g_autoptr(json_t) samples = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(samples, json_real(samples_us[i]));
    return column_json(samples);
}

CaseRow case_row(const Case *tuned) {
    const Call *call = &tuned->call;
    return (CaseRow){
        .op = call->op->name,
        .dtype = dtype_name(call->dtype),
        .shape = call_shape_json(call),
        .attrs = call_attrs_json(call, true),
        .tensors = call_with_json(call),
        .recipe = call->recipe,
        .cache = tuned->cache,
        .gpu = &tuned->gpu,
    };
}

void case_row_clear(CaseRow *row) {
    json_decref(row->shape);
    json_decref(row->attrs);
    json_decref(row->tensors);
}

Id case_row_insert(Store *store, const CaseRow *row) {
    g_autofree char *shape = column_json(row->shape);
    g_autofree char *attrs = column_json(row->attrs);
    g_autofree char *tensors = column_json(row->tensors);
    const Values key =
        VALUES(sql_text(row->op), sql_text(row->dtype), sql_text(shape), sql_text(attrs), sql_text(tensors),
               sql_text(row->recipe), sql_text(cache_mode_name(row->cache)), sql_text(row->gpu->name),
               sql_integer(row->gpu->arch), sql_integer(row->gpu->sms), sql_integer(!row->gpu->modelled));
    if (!store) return sql_id(key);
    return sql_insert(store,
                      "INSERT OR IGNORE INTO cases (id, op, dtype, shape, attrs, tensors, recipe, cache, device, arch, "
                      "sms, measured) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      key);
}

Id case_id(const Case *tuned) {
    g_auto(CaseRow) row = case_row(tuned);
    return case_row_insert(NULL, &row);
}

void trial_row_insert(Store *store, const TrialRow *row) {
    g_autofree char *samples = column_samples(row->samples_us, row->sample_count);
    g_autofree char *imported = column_json(row->imported);
    g_autofree char *detail = row->detail && *row->detail ? g_utf8_make_valid(row->detail, -1) : NULL;
    sql_insert(store,
               "INSERT OR IGNORE INTO trials (id, case_id, build_id, status, time_us, worst_ratio, driver, created, "
               "detail, samples_us, origin, imported, reference_id) "
               "VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, nullif(?, ''))",
               VALUES(sql_text(row->case_id.hex), sql_text(row->build_id.hex), sql_text(status_name(row->status)),
                      sql_real(row->time_us), sql_real(row->worst_ratio), sql_integer(row->driver),
                      sql_integer(row->created_us), sql_text(detail), sql_text(samples), sql_text(row->origin),
                      sql_text(imported), sql_text(row->reference_id.hex)));
}
