/* The end of a case: its best variants pass the whole battery, are timed together on one device, and are stored. */
#ifndef TUNER_SWEEP_FINAL_H
#define TUNER_SWEEP_FINAL_H

#include "tuner/sweep/job.h"

/* First spends what is left of the job's allowance, on its peers and then on the search. Does nothing if the store
 * has a round for these very trials. Sets `hopeless`, and stores no round, if no variant is right. */
bool final_round(Job *job, GError **error);

#endif
