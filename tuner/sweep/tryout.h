/* One variant's trial in one case: compiled, checked on one pattern, timed briefly and recorded. */
#ifndef TUNER_SWEEP_TRYOUT_H
#define TUNER_SWEEP_TRYOUT_H

#include "tuner/sweep/job.h"

/* Does nothing for a config that has a result. A variant's failure is a result too; NULL means an error. */
const Result *tryout_run(Job *job, const Config *config, GError **error);

/* Fails the variants that passed here, but have since been convicted on another shape. */
bool tryout_apply_convictions(Job *job, GError **error);

/* To be called before a job's trials, once their compiles have been requested. Computes the expected values. It is bad
 * input if the reference fails, if no variant compiles, or if the manifest and the kernel disagree. */
bool tryout_get_ready(Job *job, GError **error);

/* check_candidate, check_finalist and timing_measure on the job's device, with their time accounted for. */
bool tryout_check(Job *job, const Variant *variant, Outcome *outcome, GError **error);
bool tryout_battery(Job *job, const Variant *variant, Outcome *outcome, GError **error);
bool tryout_time(Job *job, TimingRequest request, Timing *timing, Outcome *outcome, GError **error);

#endif
