/* Runs jobs side by side. */
#ifndef TUNER_SWEEP_SCHEDULE_H
#define TUNER_SWEEP_SCHEDULE_H

#include "tuner/sweep/job.h"

/* How many jobs are under way at once. */
int schedule_width(int devices);

/* Takes each job, in order, to the end of its allowance and through its final round. Final rounds wait until all of
 * their family has explored, so that each can meet the others' leaders; under a time limit they do not wait.
 *
 * A job's bad input is reported, raises `code`, and ends its family. Any other failure ends all jobs, and is the error.
 */
bool schedule_pass(Workshop *workshop, const GPtrArray *jobs, int width, ExitCode *code, GError **error);

#endif
