/* Runs a variant once on given data. */
#ifndef HARNESS_BENCH_EXECUTE_H
#define HARNESS_BENCH_EXECUTE_H

#include "harness/bench/bench.h"

/* `elements` has an entry for each tensor: for a present input its elements, dense, row-major and in the tensor's own
 * type; else NULL. If the outcome is ok, the entry of each present output and inout is replaced in the same form. */
bool execute_call(Bench *bench, const Call *call, const Variant *variant, GBytes **elements, Outcome *outcome,
                  GError **error);

#endif
