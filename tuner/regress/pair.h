/* One case of a regression run: a variant as it was, the same as it is today, and what comparing them found. */
#ifndef TUNER_REGRESS_PAIR_H
#define TUNER_REGRESS_PAIR_H

#include "tuner/regress/subject.h"

typedef struct {
    Call call;
    Variant variant; /* `op` is NULL until the side is set, and `binary` until it is built */
} Side;

typedef struct {
    Subject *subject;
    const Record *record; /* where the subject came from a store, else NULL */
    Bench *bench;
    Side before, today; /* with a counted subject, `before` is not set */
    bool retuned;       /* the two sides have different configs */
    GError *failure;    /* of a build that ran on another thread */

    bool settled;
    Verdict verdict;
    char *detail;                      /* or NULL */
    double ratio, before_us, today_us; /* NAN where nothing was timed or counted */
    double machine_ratio;              /* the stored binary's time now over its stored time, or NAN */
    bool machine_slower;               /* by more than days usually differ */
    int samples;                       /* of each side, on a GPU */
    Counts counts;                     /* today's, on the simulator */
} Pair;

/* Takes the subject. */
Pair *pair_new(Subject *subject, Bench *bench);
void pair_free(Pair *pair);

/* Gives the verdict, and takes `detail`, which may be NULL. */
void pair_settle(Pair *pair, Verdict verdict, char *detail);

/* Takes `failure`. Bad input is the case's own fault, and settles it; any other failure is passed on. */
bool pair_settle_bad_input(Pair *pair, Verdict verdict, const char *prefix, GError *failure, GError **error);

/* Reads a subject's call and config as this manifest has them. Bad input if it has no such call, or the config is not
 * legal for it. */
bool side_set(Side *side, const Op *op, const Subject *subject, const Gpu *gpu, GError **error);

/* Of a built side's binary and steps. */
Id side_code(const Side *side, const Gpu *gpu);

/* Builds, on all cores, every side of an array of Pair that is set and not yet built. */
bool pairs_build(GPtrArray *pairs, GError **error);

/* Sorts an array of Pair, the worst first. */
void pairs_sort(GPtrArray *pairs);

int pairs_count(const GPtrArray *pairs, Verdict verdict);

#endif
