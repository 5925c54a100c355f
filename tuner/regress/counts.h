/* Verdicts from the simulator's counts. The model alone would miss a change that another limit hides at this shape, so
 * each count that is known to cost time on a GPU is watched too. */
#ifndef TUNER_REGRESS_COUNTS_H
#define TUNER_REGRESS_COUNTS_H

#include "harness/bench/profile.h"
#include "tuner/regress/verdict.h"

typedef enum {
    COUNT_MODELLED_US,
    COUNT_BYTES_MOVED,
    COUNT_GLOBAL_ACCESSES,
    COUNT_SPILL_BYTES,
    COUNT_LOCAL_BYTES,
    COUNT_BANK_CONFLICTS,
    COUNT_BLOCKS_PER_SM,
    COUNT_SLOWEST_BLOCK,
    COUNT_INSTRUCTIONS,
    COUNT_LAUNCHES,
    COUNT_BLOCKS,
    COUNT_KINDS,
} CountKind;

typedef struct {
    double of[COUNT_KINDS];
} Counts;

Counts counts_from_profile(const Profile *profile);

/* An object with the names that `fusetune profile` uses. Reading fails unless it has them all. */
json_t *counts_json(const Counts *counts);
bool counts_parse(const json_t *object, Counts *counts, GError **error);

/* Slower, faster or same. The model decides if it moved by more than `threshold`, a fraction; otherwise the counts do,
 * and one that got worse outweighs one that got better. */
Verdict counts_verdict(const Counts *before, const Counts *today, int sms, double threshold);

/* By the model alone: for two different configs, whose counts differ by design. */
Verdict counts_model_verdict(const Counts *before, const Counts *today, double threshold);

/* "bytes_moved 1024 -> 1536 (+50%)" for each count that moved, the worse ones first; NULL if none did. */
char *counts_describe_moves(const Counts *before, const Counts *today, int sms, double threshold);

#endif
