/* The rows that both sweeps and imports add, inside a transaction of the caller's. */
#ifndef TUNER_STORE_ROWS_H
#define TUNER_STORE_ROWS_H

#include "tuner/store/sql.h"

/* A case as the store keys it. */
typedef struct {
    const char *op, *dtype;
    json_t *shape, *attrs, *tensors;
    const char *recipe;
    CacheMode cache;
    const Gpu *gpu;
} CaseRow;

/* It borrows from `tuned`. */
CaseRow case_row(const Case *tuned);
void case_row_clear(CaseRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseRow, case_row_clear)

/* Returns the case's id. Without a store it does no more. */
Id case_row_insert(Store *store, const CaseRow *row);

typedef struct {
    Id case_id, build_id, reference_id;
    Status status;
    const char *detail;
    double time_us, worst_ratio;
    const double *samples_us;
    int sample_count;
    int driver;
    int64_t created_us;
    const char *origin;
    const json_t *imported;
} TrialRow;

void trial_row_insert(Store *store, const TrialRow *row);

/* Compact JSON text for a column, or NULL for NULL or no samples. The caller frees it. */
char *column_json(const json_t *value);
char *column_samples(const double *samples_us, int count);

#endif
