/* Runs an op's reference in a worker process. One that does not compile, crashes or hangs is bad input, and the error
 * names the op. Safe on any thread. */
#ifndef HARNESS_CHECK_REFERENCE_H
#define HARNESS_CHECK_REFERENCE_H

#include "harness/bench/bench.h"
#include "harness/check/probe.h"

/* `values` has an entry for each tensor: dense doubles (bytes for a raw tensor) for a present input, else NULL. Data
 * that the op does not accept, by a tensor's integer "range" or by the reference's validate, are bad input. */
bool reference_validate(const Call *call, GBytes *const *values, GError **error);

/* Validates, then sets the entry of each present output and inout to its dense doubles; an inout's old entry is
 * released. A reference that is a kernel runs on `device`, which is as for bench_open. */
bool reference_compute(const Call *call, const char *device, GBytes **values, GError **error);

/* Writes the probe's answer (answer.h) to the file, or sets `refusal` to why the op's own code turns the probe down.
 * `bench` is needed only where the reference is a kernel. */
bool reference_answer(const Probe *probe, uint64_t seed, Bench *bench, int file, char **refusal, GError **error);

#endif
