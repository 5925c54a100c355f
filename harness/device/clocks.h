/* The open GPU's clocks, from NVML. */
#ifndef HARNESS_DEVICE_CLOCKS_H
#define HARNESS_DEVICE_CLOCKS_H

#include <stdint.h>

typedef struct {
    int sm_mhz, memory_mhz;
    uint64_t throttle_reasons; /* NVML's bits for power and heat */
} Clocks;

/* NVML is optional: what it cannot tell is 0. */
Clocks clocks_read(void);

#endif
