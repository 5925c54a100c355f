/* Runs an op's reference on a user's own data, in a worker process. */
#ifndef HARNESS_CHECK_REFERENCE_H
#define HARNESS_CHECK_REFERENCE_H

#include "harness/op/call.h"

/* `values` has an entry for each tensor: dense doubles (bytes for a raw tensor) for a present input, else NULL. Data
 * that the op does not accept, by a tensor's integer "range" or by the reference's validate, are bad input. */
bool reference_validate(const Call *call, GBytes *const *values, GError **error);

/* Validates, then sets the entry of each present output and inout to its dense doubles. A reference that is a kernel
 * runs on `device`, which is named in full. */
bool reference_compute(const Call *call, const char *device, GBytes **values, GError **error);

#endif
