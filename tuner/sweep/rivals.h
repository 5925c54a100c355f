/* Where an op can use cuBLASLt, the library and the op's own kernels are rivals, and a final round has the best of
 * each: one is the baseline in reports, and the other what a header falls back to. */
#ifndef TUNER_SWEEP_RIVALS_H
#define TUNER_SWEEP_RIVALS_H

#include "tuner/sweep/job.h"

/* The first variant of each design, if any of those uses cuBLASLt, so that no budget leaves a side out: an array of
 * Config. */
GArray *rivals_propose(const Job *job);

/* The fastest variant so far that uses cuBLASLt and the fastest that does not, if there are both: an array of Config.
 */
GArray *rivals_choose(const Job *job);

#endif
