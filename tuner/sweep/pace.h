/* Shares out a sweep's time. Without a limit there is one pass, in which each case has its whole budget. With one, the
 * first pass gives every case a winner from a few trials, and each later pass about doubles the trials of the case that
 * is furthest from its GPU's limit; the others get less, in proportion. */
#ifndef TUNER_SWEEP_PACE_H
#define TUNER_SWEEP_PACE_H

#include "tuner/sweep/job.h"

/* Raises allowances for this pass, from 0, and returns the jobs that have more to do, the most promising first. */
GPtrArray *pace_plan_pass(const GPtrArray *jobs, int pass);

#endif
