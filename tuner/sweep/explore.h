/* Chooses a case's variants and gives them their trials. */
#ifndef TUNER_SWEEP_EXPLORE_H
#define TUNER_SWEEP_EXPLORE_H

#include "tuner/sweep/job.h"

/* Tries the whole space if the job's allowance covers it. Otherwise searches until `reserve` trials of the allowance
 * are left. The default and the last winner come first. Stops early when the job is late. */
bool explore_space(Job *job, int reserve, GError **error);

/* Tries these configs in order, compiling them all ahead. */
bool explore_configs(Job *job, const GArray *configs, GError **error);

/* Whether the job has had all the trials that it may have. */
bool explore_is_complete(const Job *job);

#endif
