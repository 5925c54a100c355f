/* What the rest of the program knows about a GPU, real or simulated. */
#ifndef HARNESS_OP_GPU_H
#define HARNESS_OP_GPU_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char name[96];
    int arch; /* 90 for compute capability 9.0 */
    int sms;
    int shared_bytes; /* the most that one block may opt in to */
    int driver;       /* as cuDriverGetVersion gives it */
    int64_t memory_bytes, l2_bytes;
    double peak_bytes_per_second;
    double peak_flops; /* f32 multiply-adds counted as two, without tensor cores */
    bool modelled;     /* the simulator: its times come from a model */
} Gpu;

#endif
