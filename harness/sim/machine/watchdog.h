/* Finds endless loops.
 *
 * A block is stuck for certain when all that can steer it returns to an earlier state. A loop that never repeats, such
 * as one whose counter steps over its bound, is stopped by a budget that grows with the memory that it works through.
 */
#ifndef SIM_MACHINE_WATCHDOG_H
#define SIM_MACHINE_WATCHDOG_H

#include "harness/sim/machine/machine.h"

typedef struct {
    u64 next_look;
    u64 remembered, looks;
} Watchdog;

Watchdog watchdog_start(void);

/* Call between rounds of the block's warps. It faults, or returns false if the block should just be given up. */
bool watchdog_look(Watchdog *watchdog, Block *block);

#endif
