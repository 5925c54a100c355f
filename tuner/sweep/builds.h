/* The variants of one op in one precision, each compiled once, in the background. Safe on any thread. */
#ifndef TUNER_SWEEP_BUILDS_H
#define TUNER_SWEEP_BUILDS_H

#include "harness/compile/compile.h"
#include "tuner/sweep/progress.h"

/* A thread for each core, shared by all Builds and freed after them. */
GThreadPool *builds_pool_new(void);
void builds_pool_free(GThreadPool *pool);

typedef struct Builds Builds;

Builds *builds_new(GThreadPool *pool, Progress *progress, const Op *op, Dtype dtype);

/* Compiles that have not started are dropped. */
void builds_free(Builds *builds);

/* Starts the compile if no one has, and says whether it is done. */
bool builds_request(Builds *builds, const Config *config, int arch);

/* Waits for the variant, whose binary lives as long as `builds`. One that is still queued is compiled by the caller, so
 * that what is needed now never waits behind what is needed later. */
bool builds_wait(Builds *builds, const Config *config, int arch, Variant *variant, GError **error);

#endif
