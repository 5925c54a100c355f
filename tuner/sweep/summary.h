/* What a sweep has to say when it ends. Both take an array of Job. */
#ifndef TUNER_SWEEP_SUMMARY_H
#define TUNER_SWEEP_SUMMARY_H

#include "tuner/sweep/job.h"

/* The variants that failed or were dropped, counted by op and cause, with an example of each. */
void summary_print_failures(const GPtrArray *jobs);

/* Picks the jobs' winners out of `stored`, an array of Record, and removes the rest. Names the cases that have no right
 * variant, which raises `code`; those that the time limit left without a winner; and winners slower than the last. */
void summary_keep_winners(const GPtrArray *jobs, GPtrArray *stored, ExitCode *code);

#endif
