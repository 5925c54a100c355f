/* The narrow floating-point formats, and rounding. */
#ifndef SIM_ISA_FORMATS_H
#define SIM_ISA_FORMATS_H

#include <float.h>
#include <math.h>

#include "harness/sim/isa/lower.h"

typedef enum { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY } Rounding;

typedef struct {
    Format format;
    Rounding rounding;
    bool finite; /* .satfinite */
} Narrowing;

f32 format_widen(u32 bits, Format format);
u32 format_narrow(f32 value, Narrowing narrowing);

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127, F32_INFINITY = 0x7f800000, F32_MAGNITUDE = 0x7fffffff };

/* The commonest conversions again, on bits and without branches, so that they vectorise. */

enum { F16_SHIFT = 13, F16_INFINITY = 0x7c00, HALF_SIGN = 0x8000, HALF_NAN = 0x7fff, F16_REBIAS = (127 - 15) << 23 };

ALWAYS_INLINE u32 widen_f16(u32 half) {
    const u32 magnitude = half & HALF_NAN;
    const u32 normal =
        ((magnitude << F16_SHIFT) + F16_REBIAS) | (all_ones_if(magnitude >= F16_INFINITY) & F32_INFINITY);
    const u32 subnormal = bits_of_f32((f32)(s32)magnitude * 0x1p-24F);
    return (magnitude & F16_INFINITY ? normal : subnormal) | (half & HALF_SIGN) << 16;
}

ALWAYS_INLINE u32 nearest_even(u32 bits, u32 shift) {
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

ALWAYS_INLINE u32 narrow_f16(u32 bits) {
    const u32 magnitude = bits & F32_MAGNITUDE;
    const u32 normal = nearest_even(magnitude - F16_REBIAS, F16_SHIFT);
    /* The last place of a half is 2^-24, as that of the smallest f16 is, so this addition does the rounding. */
    const u32 subnormal = bits_of_f32(f32_of_bits(magnitude) + 0.5F) - bits_of_f32(0.5F);
    const u32 capped = normal < F16_INFINITY ? normal : F16_INFINITY;
    const u32 rounded = magnitude < bits_of_f32(0x1p-14F) ? subnormal : capped;
    return magnitude > F32_INFINITY ? HALF_NAN : rounded | (bits >> 16 & HALF_SIGN);
}

/* Rounds to odd, so that rounding the result to a format with at least two bits less is as good as rounding once. */
static inline f32 f32_to_odd(f64 value) {
    const f32 nearest = (f32)value;
    const u32 truncated = bits_of_f32(nearest) - (fabs(nearest) > fabs(value));
    return f32_of_bits(truncated | (nearest != value));
}

static inline f32 f32_flushed(f32 value) { return fabsf(value) < FLT_MIN ? copysignf(0, value) : value; }

/* .rn, .rz, .rm, .rp or .rna; to nearest if there is none. */
Rounding take_rounding(Statement *statement);

/* Applies a formula with the host's arithmetic set to round in that way. */
Value apply_rounded(Statement *statement, const Formula *formula, Rounding rounding, Arguments arguments);

/* A value of a narrow type, or one of a pair, as an f32. Values of other types pass through. */
Value float_widened(Statement *statement, Value value, const Type *type, bool upper);
Value float_narrowed(Statement *statement, Value value, Narrowing narrowing);

/* .ftz, for a value of this type that has not been widened. */
Value float_flushed(Statement *statement, Value value, const Type *type);

/* .sat, for an f32 or f64, and .relu, for an f32. */
Value float_saturated(Statement *statement, Value value);
Value float_rectified(Statement *statement, Value value);

#endif
