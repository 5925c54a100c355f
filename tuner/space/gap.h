/* The calls between tuned shapes. A winner is often legal only for its own size, so a sweep also keeps the best variant
 * that would serve the gap below it, and a header ships that stand-in where nothing else does. */
#ifndef TUNER_SPACE_GAP_H
#define TUNER_SPACE_GAP_H

#include "harness/op/call.h"

/* Whether a launcher, which sees the dims, the attrs that select and the optional tensors, can tell two calls apart. */
bool calls_differ(const Call *a, const Call *b);

/* Valid calls near both ends of each gap below this call, the far end first, as an array of Call. A gap is the way to
 * the next of `others`, an array of Call pointers, that is smaller in one dim and otherwise alike. */
GArray *gap_probes(const Call *call, const GPtrArray *others);

#endif
