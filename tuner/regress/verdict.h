/* What a regression run finds for one case. */
#ifndef TUNER_REGRESS_VERDICT_H
#define TUNER_REGRESS_VERDICT_H

#include <stdbool.h>

/* The worst first. */
typedef enum {
    VERDICT_WRONG,
    VERDICT_GONE,
    VERDICT_SLOWER,
    VERDICT_UNDECIDED,
    VERDICT_SAME,
    VERDICT_FASTER,
    VERDICT_COUNT,
} Verdict;

const char *verdict_name(Verdict verdict);

/* Whether it fails the run. */
bool verdict_is_finding(Verdict verdict);

#endif
