/* Finds a call's dims from the arrays that are its inputs.
 *
 * Each axis of an input is an equation: the manifest's expression equals the array's extent. One that has a single
 * unknown dim, and a single solution, settles that dim. When none is left, a dim's "from" or else its default is used,
 * which may make more of them solvable. */
#ifndef TUNER_RUN_INFER_H
#define TUNER_RUN_INFER_H

#include "harness/op/call.h"
#include "tuner/npy/npy.h"

/* `object` is for call_parse, but may leave out any dim. `arrays` has an entry for each tensor, which may be NULL. On
 * success the call is valid and every array has its tensor's shape. */
bool infer_call(const Op *op, Dtype dtype, const json_t *object, Npy *const *arrays, Call *call, GError **error);

#endif
