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
