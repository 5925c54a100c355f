/* Checks variants against their op's reference (docs/checking.md).
 *
 * As with a Bench, a variant's failure goes into the Outcome, with a detail that explains it and a command that repeats
 * it. A binary that failed to compile gives compile_error, and a variant that is not legal for the call is skipped. A
 * reference that does not compile, crashes or hangs is bad input, and the error names the op. */
#ifndef HARNESS_CHECK_CHECK_H
#define HARNESS_CHECK_CHECK_H

#include "harness/bench/bench.h"

enum { DEFAULT_SEED = 1 };

/* Keeps expected values and tolerances, so that each is computed once, and drops the least recently used beyond a
 * limit. Safe on any thread. The ops that it has seen must outlive it. */
typedef struct Checker Checker;

Checker *checker_new(uint64_t seed);
void checker_free(Checker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checker, checker_free)

/* Computes what check_candidate and check_finalist will need for this call, so that the device need not wait. */
bool checker_prepare(Checker *checker, const Gpu *gpu, const Call *call, GError **error);

/* One pattern at the call's own shape; on the simulator, at a cut of it. */
bool check_candidate(Checker *checker, Bench *bench, const Call *call, const Variant *variant, Outcome *outcome,
                     GError **error);

/* Every pattern on the op's awkward shapes and on those around this call, wherever the variant is legal. A variant that
 * has passed a shape is not put through it again. The default variant fails where it is not legal. */
bool check_finalist(Checker *checker, Bench *bench, const Call *call, const Variant *variant, Outcome *outcome,
                    GError **error);

#endif
