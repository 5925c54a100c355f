/* The order in which a grid is sampled. */
#ifndef SIM_MACHINE_STRIDE_H
#define SIM_MACHINE_STRIDE_H

#include "harness/sim/base/bits.h"

/* A step whose multiples visit each of `count` blocks once. Its first `samples` spread evenly over the grid, and over
 * any period that divides it, as the rows of causal attention do once for each head. */
u64 sampling_stride(u64 count, u64 samples);

#endif
