/* Runs a few PTX instructions on many inputs.
 *
 * The inputs are a, b and c, each in a register of every width: a16, a32, a64. The result goes in d16, d32 or d64, or
 * the predicate p. There are spare predicates q and r, and spare registers t16, t32 and u32.
 */
#ifndef TESTS_SIM_SNIPPET_H
#define TESTS_SIM_SNIPPET_H

#include "tests/sim/rig.h"

typedef struct {
    uint64_t a, b, c, d;
} Sample;

/* Sets each sample's d. */
void snippet_run(const char *snippet, Sample *samples, size_t count);

#define assert_sample(holds, snippet, sample, expected)                                                             \
    do {                                                                                                            \
        if (!(holds))                                                                                               \
            ck_abort_msg("%s of %#lx, %#lx, %#lx gave %#lx, not %#lx", snippet, (sample).a, (sample).b, (sample).c, \
                         (sample).d, expected);                                                                     \
    } while (0)

uint64_t random_bits(GRand *random);

#endif
