/* Stored values as people read them. The caller frees each result. */
#ifndef TUNER_STORE_DESCRIBE_H
#define TUNER_STORE_DESCRIBE_H

#include <stdint.h>

#include "harness/base/json.h"

/* A string as it is, and a number in the fewest digits that give it back. */
char *describe_value(const json_t *value);

/* "BLOCK=128,VEC=4", from an object or from its text. */
char *describe_pairs(json_t *object);
char *describe_pairs_text(const char *json);

/* A config as its pairs. A composed op's would fill a page, so it is "tuned steps: norm,qkv". */
char *describe_config(json_t *config);

/* "bias,mask" */
char *describe_names(const json_t *array);

/* "12.35 us" */
char *describe_time(double time_us);

/* "2027-01-02T09:30:00Z" */
char *describe_date(int64_t created_us);

#endif
