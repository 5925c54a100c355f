/* The weights' format, which the kernel and the reference share. */
#ifndef BLOCK_H
#define BLOCK_H

#include <stdint.h>

enum { BLOCK_WEIGHTS = 32, BLOCK_BYTES = BLOCK_WEIGHTS / 2, BLOCK_WORDS = BLOCK_BYTES / 4, WEIGHT_OFFSET = 8 };

/* A weight is scale * (nibble - WEIGHT_OFFSET). Byte i holds weight i in its low nibble, and i + 16 in its high one. */
typedef struct {
    uint16_t scale; /* an f16 */
    uint8_t nibbles[BLOCK_BYTES];
} WeightBlock;

#endif
