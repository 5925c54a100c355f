/* Gives back finalists, and the variants that they stand for. */
#include "tuner/store/rows.h"

#define RECORD_COLUMNS                                                                                                 \
    "case_id, op, dtype, shape, attrs, tensors, recipe, cache, call, label, arguments, bytes, flops, "                 \
    "device, arch, sms, measured, driver, shared_bytes, memory_bytes, l2_bytes, peak_bytes_per_second, peak_flops, "   \
    "created, copy_us, default_us, manifest_id, sources_id, path, relative_path, caveats, "                            \
    "config, build_id, code_id, steps_id, compiler, built_for, registers, spill_bytes, time_us, worst_ratio, counts, " \
    "cublaslt"

#define RECORD_ORDER "op, dtype, measured DESC, device, arch, sms, bytes, label, cache, case_id, place"

static char *take_copy(Rows *rows) { return g_strdup(row_take_text(rows)); }

static void take_case(Rows *rows, Record *record) {
    record->case_id = row_take_id(rows);
    record->op = take_copy(rows);
    if (!dtype_parse(row_take_text(rows), &record->dtype)) record->dtype = DTYPE_RAW;
    record->shape = take_copy(rows);
    record->attrs = take_copy(rows);
    record->with = take_copy(rows);
    record->recipe = take_copy(rows);
    record->cache = row_take_cache_mode(rows);
    record->call = take_copy(rows);
    record->label = take_copy(rows);
    record->arguments = take_copy(rows);
    record->bytes = row_take_real(rows);
    record->flops = row_take_real(rows);
}

static void take_gpu(Rows *rows, Gpu *gpu) {
    row_take_gpu(rows, gpu);
    gpu->driver = (int)row_take_integer(rows);
    gpu->shared_bytes = (int)row_take_integer(rows);
    gpu->memory_bytes = row_take_integer(rows);
    gpu->l2_bytes = row_take_integer(rows);
    gpu->peak_bytes_per_second = row_take_real(rows);
    gpu->peak_flops = row_take_real(rows);
}

static void take_round(Rows *rows, Record *record) {
    record->created_us = row_take_integer(rows);
    record->copy_us = row_take_real(rows);
    record->default_us = row_take_real(rows);
    record->manifest_id = row_take_id(rows);
    record->sources_id = row_take_id(rows);
    const char *path = row_take_text(rows);
    record->relative_path = g_strdup(row_take_optional(rows));
    record->path = record->relative_path ? g_strdup(path) : NULL;
    record->caveats = g_strdup(row_take_optional(rows));
}

static void take_variant(Rows *rows, Record *record) {
    record->config = take_copy(rows);
    record->build_id = row_take_id(rows);
    record->binary_id = row_take_id(rows);
    record->steps_id = row_take_id(rows);
    record->compiler = take_copy(rows);
    record->arch = (int)row_take_integer(rows);
    record->registers = (int)row_take_integer(rows);
    record->spill_bytes = (int)row_take_integer(rows);
    record->time_us = row_take_real(rows);
    record->worst_ratio = row_take_real(rows);
    record->counts = g_strdup(row_take_optional(rows));
    record->cublaslt = (size_t)row_take_integer(rows);
}

static void take_records(Store *store, const char *sql, GPtrArray *records) {
    g_autoptr(Rows) rows = sql_query(store, sql, NO_VALUES);
    for (const Record *before = NULL; rows_next(rows);) {
        Record *record = g_new0(Record, 1);
        take_case(rows, record);
        take_gpu(rows, &record->gpu);
        take_round(rows, record);
        take_variant(rows, record);
        record->rank = before && id_equal(before->case_id, record->case_id) ? before->rank + 1 : 0;
        g_ptr_array_add(records, record);
        before = record;
    }
}

/* `source` is a view, or a query, with the columns of `records`. */
static GPtrArray *read_records(Store *store, const char *source, const Selection *selection, GError **error) {
    g_autofree char *condition = sql_selection(selection);
    g_autofree char *sql =
        g_strdup_printf("SELECT " RECORD_COLUMNS " FROM %s WHERE %s ORDER BY " RECORD_ORDER, source, condition);
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    sql_begin_read(store);
    take_records(store, sql, records);
    return sql_end(store, error) ? g_steal_pointer(&records) : NULL;
}

GPtrArray *store_winners(Store *store, const Selection *selection, GError **error) {
    return read_records(store, "winners", selection, error);
}

GPtrArray *store_finalists(Store *store, const Selection *selection, GError **error) {
    return read_records(store, "standings", selection, error);
}

GPtrArray *store_portables(Store *store, const Selection *selection, GError **error) {
    const char *const latest =
        "(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY op, dtype ORDER BY created DESC, round_id) AS age "
        "FROM records WHERE kind = 'portable') WHERE age = 1)";
    return read_records(store, latest, &(Selection){.ops = selection ? selection->ops : NULL}, error);
}

static void fail_damaged(Store *store, const Record *record, const char *part) {
    if (store->failure) return;
    fail_input(&store->failure, "the store '%s' is damaged: the %s of %s at %s is missing or changed", store->path,
               part, record->op, record->label);
}

static const Op *restore_op(Store *store, const Record *record) {
    Op *op = g_hash_table_lookup(store->ops, record->manifest_id.hex);
    if (op) return op;

    g_autoptr(Rows) rows =
        sql_query(store, "SELECT text, path FROM manifests WHERE id = ?", VALUES(sql_text(record->manifest_id.hex)));
    if (!rows_next(rows)) {
        fail_damaged(store, record, "manifest");
        return NULL;
    }
    const char *text = row_take_text(rows);
    op = op_parse(text, row_take_text(rows), &store->failure);
    if (op) g_hash_table_insert(store->ops, g_strdup(record->manifest_id.hex), op);
    return op;
}

/* SQLite keeps no checksums, and these bytes will be shipped. */
static GBytes *take_intact_blob(Rows *rows) {
    const Id id = row_take_id(rows);
    g_autoptr(GBytes) data = row_take_blob(rows);
    return id_equal(id, sql_id(VALUES(sql_blob(data)))) ? g_steal_pointer(&data) : NULL;
}

static Binary *restore_binary(Store *store, const Record *record) {
    g_autoptr(Rows) rows = sql_query(store,
                                     "SELECT kernels, cubin.id, cubin.data, ptx.id, ptx.data FROM binaries "
                                     "JOIN blobs cubin ON cubin.id = cubin_id JOIN blobs ptx ON ptx.id = ptx_id "
                                     "WHERE binaries.id = ?",
                                     VALUES(sql_text(record->build_id.hex)));
    Binary *binary = NULL;
    if (rows_next(rows)) {
        g_autoptr(json_t) kernels = row_take_json(rows);
        g_autoptr(GBytes) cubin = take_intact_blob(rows);
        g_autoptr(GBytes) ptx = take_intact_blob(rows);
        if (kernels && cubin && ptx) binary = binary_from_json(kernels, cubin, ptx);
    }
    if (!binary) fail_damaged(store, record, "binary");
    return binary;
}

char *store_locate(const Store *store, const Record *record) {
    if (!record->path) return NULL;
    g_autofree char *moved = g_build_filename(store->folder, record->relative_path, NULL);
    char *real = realpath(moved, NULL);
    return real ? real : g_strdup(record->path);
}

const Op *store_manifest(Store *store, const Record *record, GError **error) {
    sql_begin_read(store);
    const Op *op = restore_op(store, record);
    return sql_end(store, error) ? op : NULL;
}

bool store_restore(Store *store, const Record *record, Case *tuned, Variant *variant, GError **error) {
    sql_begin_read(store);
    const Op *op = restore_op(store, record);
    g_autoptr(Binary) binary = restore_binary(store, record);
    if (!sql_end(store, error)) return false;

    *tuned = (Case){.cache = record->cache, .gpu = record->gpu};
    *variant = (Variant){.op = op, .dtype = record->dtype};
    if (!record_call(record, op, &tuned->call, error)) return false;
    if (!record_config(record, &tuned->call, &variant->config, error)) return false;
    variant->binary = g_steal_pointer(&binary);
    return true;
}
