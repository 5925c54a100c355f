/* A case's stand-ins: the variants that would serve the gaps below it (tuner/space/gap.h). */
#ifndef TUNER_SWEEP_STAND_IN_H
#define TUNER_SWEEP_STAND_IN_H

#include "tuner/sweep/job.h"

/* Appends untried configs to an array of Config, until each gap has a few to choose from or the job's allowance is met.
 */
void stand_ins_propose(const Job *job, GArray *untried);

/* For each gap, the fastest config that is legal there: an array of Config. */
GArray *stand_ins_choose(const Job *job);

#endif
