/* Floating-point formats from their definition, in plain long double, sharing nothing with the simulator. */
#ifndef TESTS_SIM_NUMBERS_H
#define TESTS_SIM_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int exponent_bits, fraction_bits;
    bool has_infinity;
} FloatFormat;

extern const FloatFormat F64, F32, F16, BF16, TF32, E4M3, E5M2;

typedef enum { NEAREST_EVEN, TOWARD_ZERO, DOWNWARD, UPWARD, NEAREST_AWAY } RoundingMode;

static inline int float_bits(const FloatFormat *format) { return 1 + format->exponent_bits + format->fraction_bits; }

long double float_value(const FloatFormat *format, uint64_t bits);

/* A NaN has every bit but the sign set. */
uint64_t float_round(const FloatFormat *format, long double value, RoundingMode mode);

#endif
