/* Adds what sweeps and regression runs find. */
#include <string.h>

#include "harness/base/path.h"
#include "harness/op/plan.h"
#include "tuner/store/rows.h"

static Id insert_case(Store *store, const Case *tuned) {
    g_auto(CaseKey) key = case_key(tuned);
    return case_row_insert(store, &key);
}

static void insert_build(Store *store, const Variant *variant) {
    const Binary *binary = variant->binary;
    g_autoptr(json_t) object = config_json(variant->op, &variant->config);
    g_autofree char *config = column_json(object);
    sql_run(store,
            "INSERT OR IGNORE INTO builds (id, config, sources_id, code_id, compiler, arch, registers, spill_bytes) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(sql_text(binary->build.hex), sql_text(config), sql_text(binary->sources.hex),
                   sql_text(binary->id.hex), sql_text(binary->compiler), sql_integer(binary->arch),
                   sql_integer(binary_registers(binary)), sql_integer(binary_spill_bytes(binary))));
}

static void insert_binary(Store *store, const Binary *binary) {
    const char *const insert_blob = "INSERT OR IGNORE INTO blobs (id, data) VALUES (?, ?)";
    const Id cubin = sql_insert(store, insert_blob, VALUES(sql_blob(binary->cubin)));
    const Id ptx = sql_insert(store, insert_blob, VALUES(sql_blob(binary->ptx)));
    g_autoptr(json_t) object = binary_json(binary);
    g_autofree char *kernels = column_json(object);
    sql_run(store, "INSERT OR IGNORE INTO binaries (id, cubin_id, ptx_id, kernels) VALUES (?, ?, ?, ?)",
            VALUES(sql_text(binary->build.hex), sql_text(cubin.hex), sql_text(ptx.hex), sql_text(kernels)));
}

static void insert_manifest(Store *store, const Op *op) {
    const bool in_catalogue = strcmp(op_argument(op), op->name) == 0;
    g_autofree char *relative = in_catalogue ? NULL : path_from_folder(store->folder, op->path);
    g_autofree char *caveats = op_caveats(op);
    sql_run(
        store, "INSERT OR IGNORE INTO manifests (id, path, relative_path, caveats, text) VALUES (?, ?, ?, ?, ?)",
        VALUES(sql_text(op->id.hex), sql_text(op->path), sql_text(relative), sql_text(caveats), sql_text(op->text)));
}

static json_t *samples_json(const double *samples_us, int count) {
    json_t *samples = count ? json_array() : NULL;
    for (int i = 0; i < count; i++) json_array_append_new(samples, json_real(samples_us[i]));
    return samples;
}

static double median_or_nan(const double *samples, int count) { return count ? timing_median(samples, count) : NAN; }

bool store_add_trials(Store *store, const Case *tuned, const Trial *trials, int count, GError **error) {
    sql_begin_write(store);
    const Id id = insert_case(store, tuned);
    for (const Trial *trial = trials; trial < trials + count; trial++) {
        const Outcome *outcome = trial->outcome;
        const bool compared = outcome->status == STATUS_OK || outcome->status == STATUS_WRONG;
        g_autoptr(json_t) samples = samples_json(trial->samples_us, trial->sample_count);
        const TrialRow row = {
            .case_id = id,
            .build_id = trial->variant->binary->build,
            .reference_id = trial->reference,
            .status = outcome->status,
            .detail = outcome->detail,
            .time_us = median_or_nan(trial->samples_us, trial->sample_count),
            .worst_ratio = compared ? outcome->worst_ratio : NAN,
            .samples_us = samples,
            .driver = tuned->gpu.driver,
            .created_us = g_get_real_time(),
        };
        insert_build(store, trial->variant);
        trial_row_insert(store, &row);
    }
    return sql_end(store, error);
}

/* A new round must come last even if the one before it was made on a machine whose clock ran ahead. */
static int64_t time_of_next_round(Store *store, Id tuned) {
    const int64_t now = g_get_real_time();
    const int64_t last =
        sql_query_integer(store, "SELECT max(created) FROM rounds WHERE case_id = ?", VALUES(sql_text(tuned.hex)));
    return MAX(now, last + 1);
}

static double finalist_time(const Finalist *finalist) {
    return median_or_nan(finalist->samples_us, finalist->sample_count);
}

static double default_time(Store *store, const Call *call, const Round *round) {
    Config config;
    if (store->failure || !config_default(call->op, call->dtype, &config, &store->failure)) return NAN;
    for (int i = 0; i < round->finalist_count; i++)
        if (config_equal(&round->finalists[i].variant->config, &config)) return finalist_time(&round->finalists[i]);
    return NAN;
}

/* Of two that tie, the one that the caller put first comes first. */
static int place_in_round(const Round *round, int index) {
    const double time = finalist_time(&round->finalists[index]);
    int place = 0;
    for (int i = 0; i < round->finalist_count; i++) {
        const double other = finalist_time(&round->finalists[i]);
        place += other < time || (other == time && i < index);
    }
    return place;
}

static void insert_finalist(Store *store, const Case *tuned, Id round, int place, const Finalist *finalist,
                            size_t cublaslt) {
    const Variant *variant = finalist->variant;
    insert_build(store, variant);
    insert_binary(store, variant->binary);
    insert_manifest(store, variant->op);

    const Judgement judgement = plan_judge(&tuned->call, &tuned->gpu, &variant->config);
    g_autoptr(json_t) array = samples_json(finalist->samples_us, finalist->sample_count);
    g_autofree char *samples = column_json(array);
    g_autofree char *counts = column_json(finalist->counts);
    sql_run(store,
            "INSERT INTO finalists (round_id, place, build_id, manifest_id, steps_id, time_us, worst_ratio, "
            "samples_us, counts, cublaslt) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
            VALUES(sql_text(round.hex), sql_integer(place), sql_text(variant->binary->build.hex),
                   sql_text(variant->op->id.hex), sql_text(judgement.steps.hex), sql_real(finalist_time(finalist)),
                   sql_real(finalist->worst_ratio), sql_text(samples), sql_text(counts),
                   sql_integer(judgement.products ? (int64_t)cublaslt : 0)));
}

static bool add_round(Store *store, const Case *tuned, const char *kind, const Round *round, GError **error) {
    static const Timing untimed;
    const Timing *timing = round->timing ? round->timing : &untimed;
    const Call *call = &tuned->call;
    const Gpu *gpu = &tuned->gpu;
    g_autoptr(json_t) object = call_json(call);
    g_autofree char *whole = column_json(object);
    g_autofree char *label = call_describe(call);
    g_autofree char *arguments = call_arguments(call);

    sql_begin_write(store);
    const Id tuned_id = insert_case(store, tuned);
    const Id id = sql_insert(
        store,
        "INSERT INTO rounds (id, case_id, kind, created, goal, call, label, arguments, bytes, flops, default_us, "
        "copy_us, sm_clock_mhz, memory_clock_mhz, throttle_reasons, driver, shared_bytes, memory_bytes, l2_bytes, "
        "peak_bytes_per_second, peak_flops) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)",
        VALUES(sql_text(tuned_id.hex), sql_text(kind), sql_integer(time_of_next_round(store, tuned_id)),
               sql_text(round->goal.hex), sql_text(whole), sql_text(label), sql_text(arguments),
               sql_real(call_bytes(call)), sql_real(call_flops(call)), sql_real(default_time(store, call, round)),
               sql_real(timing->copy_us), sql_integer(timing->sm_clock_mhz), sql_integer(timing->memory_clock_mhz),
               sql_integer((int64_t)timing->throttle_reasons), sql_integer(gpu->driver), sql_integer(gpu->shared_bytes),
               sql_integer(gpu->memory_bytes), sql_integer(gpu->l2_bytes), sql_real(gpu->peak_bytes_per_second),
               sql_real(gpu->peak_flops)));
    for (int i = 0; i < round->finalist_count; i++)
        insert_finalist(store, tuned, id, place_in_round(round, i), &round->finalists[i], timing->cublaslt);
    return sql_end(store, error);
}

bool store_add_round(Store *store, const Case *tuned, const Round *round, GError **error) {
    return add_round(store, tuned, "final", round, error);
}

bool store_add_portable(Store *store, const Case *tuned, const Variant *variant, GError **error) {
    const Finalist only = {.variant = variant, .worst_ratio = NAN};
    return add_round(store, tuned, "portable", &(Round){.finalists = &only, .finalist_count = 1}, error);
}

bool store_retire(Store *store, const Record *record, GError **error) {
    sql_begin_write(store);
    sql_insert(store, "INSERT INTO rounds (id, case_id, created, kind) VALUES (?, ?, ?, 'final')",
               VALUES(sql_text(record->case_id.hex), sql_integer(time_of_next_round(store, record->case_id))));
    return sql_end(store, error);
}

bool store_add_comparisons(Store *store, const Comparison *comparisons, int count, GError **error) {
    const int64_t now = g_get_real_time();
    sql_begin_write(store);
    for (const Comparison *found = comparisons; found < comparisons + count; found++)
        sql_insert(store,
                   "INSERT OR IGNORE INTO comparisons (id, case_id, build_id, created, verdict, ratio, stored_us, "
                   "today_us, detail, device, measured, driver) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(sql_text(found->record->case_id.hex), sql_text(found->record->build_id.hex), sql_integer(now),
                          sql_text(found->verdict), sql_real(found->ratio), sql_real(found->stored_us),
                          sql_real(found->today_us), sql_text(found->detail), sql_text(found->gpu->name),
                          sql_integer(!found->gpu->modelled), sql_integer(found->gpu->driver)));
    return sql_end(store, error);
}
