/* The filled buffers of the calls that were timed last. A sweep's cases take turns on a device, and filling some
 * tensors takes the host far longer than timing a variant takes. For use in the worker. */
#ifndef HARNESS_BENCH_SHELF_H
#define HARNESS_BENCH_SHELF_H

#include "harness/bench/buffers.h"

/* NULL if there are none under this key. They stay valid until shelf_make_room or shelf_add is called. */
Buffers *shelf_find(Id key);

/* Takes the buffers. */
void shelf_add(Id key, Buffers *buffers);

/* To be called before a large allocation: frees the buffers, least recently used first, that could be in its way. */
void shelf_make_room(double bytes);

#endif
