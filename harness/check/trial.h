/* Runs one variant on one pattern of one call, in the device's worker, and holds it to the answer. */
#ifndef HARNESS_CHECK_TRIAL_H
#define HARNESS_CHECK_TRIAL_H

#include "harness/check/checker.h"

/* The variant must be legal for the answer's call. The detail says what went wrong, but not in which call. */
bool trial_run(Bench *bench, const Answer *answer, Pattern pattern, const Variant *variant, Outcome *outcome,
               GError **error);

#endif
