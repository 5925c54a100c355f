/* Turns a failure into a detail that stands on its own. */
#ifndef HARNESS_CHECK_EXPLAIN_H
#define HARNESS_CHECK_EXPLAIN_H

#include "harness/check/checker.h"

/* Adds the op, config, shape and pattern, the source line of a fault on the simulator, and a command that repeats it.
 */
bool explain_failure(Bench *bench, const Answer *answer, Pattern pattern, const Variant *variant, Outcome *outcome,
                     GError **error);

/* Adds that the variant is right on ordinary values, and the manifest line that would accept it. */
void explain_extreme(const Variant *variant, Pattern pattern, Outcome *outcome);

/* Makes the outcome a fault. */
void explain_illegal_default(const Call *call, const Variant *variant, const char *refusal, Outcome *outcome);

#endif
