/* One case and its trials, as the files of other tuners hold them (docs/store.md).
 *
 * Both formats pass through the fields of a Kernel Tuner entry: `time` and `times`, overheads such as `compile_time`,
 * all in milliseconds, `timestamp`, and any metrics. The units that T4 gives for metrics go under UNITS_FIELD. */
#ifndef TUNER_EXCHANGE_RECORDING_H
#define TUNER_EXCHANGE_RECORDING_H

#include "tuner/store/trials.h"

#define UNITS_FIELD "__units__"

/* Under this key our own exports say all that they know of the case. */
#define CASE_FIELD "fusetune"

typedef struct {
    CaseKey key; /* what the file does not say is NULL or empty */
    GArray *trials;
} Recording;

void recording_clear(Recording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

/* Fills the key from what case_key_json wrote, if `object` is that. */
void recording_read_case(Recording *recording, json_t *object);

/* Names the GPU, cut to the length that a Gpu holds. */
void recording_set_device(Recording *recording, const char *name);

/* Adds a trial. One that is ok must have a time above 0. */
bool recording_add(Recording *recording, json_t *config, Status status, json_t *fields, GError **error);

/* A trial's fields, whether it was imported or made here. */
json_t *trial_fields(const PlainTrial *trial);

/* A copy of a number, or of an array of numbers, times `factor`. NULL for anything else. */
json_t *scaled_numbers(const json_t *value, double factor);

/* The readers' errors name the entry, but not the file. The writers take an array of PlainTrial. */
bool kernel_tuner_read(json_t *root, Recording *recording, GError **error);
void kernel_tuner_write(const CaseKey *key, const GArray *trials, FILE *stream);

/* `unit` is the unit of time, such as "ms"; NULL to take the file's word. */
bool t4_read(json_t *root, const char *unit, Recording *recording, GError **error);
void t4_write(const CaseKey *key, const GArray *trials, FILE *stream);

#endif
