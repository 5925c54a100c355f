/* The rows that both sweeps and imports add, inside a transaction of the caller's. */
#ifndef TUNER_STORE_ROWS_H
#define TUNER_STORE_ROWS_H

#include "tuner/store/sql.h"
#include "tuner/store/trials.h"

/* Returns the case's id. Without a store it does no more. */
Id case_row_insert(Store *store, const CaseKey *key);

typedef struct {
    Id case_id, build_id, reference_id;
    Status status;
    const char *detail;
    double time_us, worst_ratio;
    const json_t *samples_us;
    int driver;
    int64_t created_us;
    const char *origin;
    const json_t *imported;
} TrialRow;

void trial_row_insert(Store *store, const TrialRow *row);

/* A name that this program did not write gives a fault, and a cold cache. */
Status row_take_status(Rows *rows);
CacheMode row_take_cache_mode(Rows *rows);

/* Takes the columns device, arch, sms and measured. */
void row_take_gpu(Rows *rows, Gpu *gpu);

/* Compact JSON text for a column, or NULL for NULL. The caller frees it. */
char *column_json(const json_t *value);

#endif
