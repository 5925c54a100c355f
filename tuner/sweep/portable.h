/* The default variant as PTX for the oldest architecture, which a header gives to a GPU that it does not know. */
#ifndef TUNER_SWEEP_PORTABLE_H
#define TUNER_SWEEP_PORTABLE_H

#include "tuner/sweep/job.h"

/* Starts its compile. */
void portable_request(Job *job);

/* Checks and stores it, once for the job's family, after the job's own default has been through the battery. If it is
 * not right, a notice says so and the sweep goes on. */
bool portable_ensure(Job *job, GError **error);

#endif
