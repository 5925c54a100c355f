/* cvt. */
#include "harness/sim/isa/formats.h"

enum { SIGNED_OPTION = 1 << 8 }; /* beside an integer's bits */

static u32 integer_option(const Type *type) { return type->bits | (type->kind == KIND_SIGNED ? SIGNED_OPTION : 0); }
static inline u64 highest(u32 option) { return low_bits((u8)option - (option >= SIGNED_OPTION)); }
static inline s64 lowest(u32 option) { return option >= SIGNED_OPTION ? (s64)~highest(option) : 0; }

FORMULA_1(clamp_unsigned, u64, u64, smaller(a, highest(option)));
FORMULA_1(clamp_signed, u64, s64, a < 0 ? (u64)clamped(a, lowest(option), 0) : smaller(a, highest(option)));

/* A NaN gives 0, unless either side has 64 bits. */
static inline u64 integer_of(f64 whole, u32 option, bool from_double) {
    if (isnan(whole)) return from_double || (u8)option == 64 ? low_bits((u8)option) / 2 + 1 : 0;
    if (whole <= (f64)lowest(option)) return lowest(option);
    if (whole >= (f64)highest(option)) return highest(option);
    return whole < 0 ? (u64)(s64)whole : (u64)whole;
}

ALWAYS_INLINE s32 s32_of(f32 whole) {
    const f32 in_range = whole > -0x1p31F && whole < 0x1p31F ? whole : 0;
    const s32 not_below = whole <= -0x1p31F ? INT32_MIN : (s32)in_range;
    return whole >= 0x1p31F ? INT32_MAX : not_below;
}

FORMULA_1(f32_to_s32, u32, f32, s32_of(a));
FORMULA_1(f32_to_integer, u64, f32, integer_of(a, option, false));
FORMULA_1(f64_to_integer, u64, f64, integer_of(a, option, true));

/* Folds the bits that an f64 might not hold into the lowest that it does, which is to round to odd. */
static inline u64 sticky(u64 bits, bool large) {
    const u64 dropped = low_bits(64 - DBL_MANT_DIG);
    return large && bits & dropped ? (bits & ~dropped) | (dropped + 1) : bits;
}

#define EXACT_IN_F64 (INT64_C(1) << DBL_MANT_DIG)

FORMULA_1(s32_to_f32, f32, s32, (f32)a);
FORMULA_1(u32_to_f32, f32, u32, (f32)a);
FORMULA_1(s64_to_f64, f64, s64, (f64)a);
FORMULA_1(u64_to_f64, f64, u64, (f64)(s64)(a >> 32) * 0x1p32 + (f64)(s64)(u32)a);
FORMULA_1(s64_to_odd, f64, s64, (f64)(s64)sticky(a, a > EXACT_IN_F64 || a < -EXACT_IN_F64));
FORMULA_1(u64_to_odd, f64, u64, (f64)sticky(a, a > EXACT_IN_F64));
FORMULA_1(f32_to_f64, f64, f32, a);
FORMULA_1(f64_to_f32, f32, f64, (f32)a);
FORMULA_1(f64_to_odd, f32, f64, f32_to_odd(a));
FORMULA_1(nearest_f32, f32, f32, rintf(a));
FORMULA_1(nearest_f64, f64, f64, rint(a));
FORMULA_1(trunc_f32, f32, f32, truncf(a));
FORMULA_1(trunc_f64, f64, f64, trunc(a));
FORMULA_1(floor_f32, f32, f32, floorf(a));
FORMULA_1(floor_f64, f64, f64, floor(a));
FORMULA_1(ceil_f32, f32, f32, ceilf(a));
FORMULA_1(ceil_f64, f64, f64, ceil(a));

typedef struct {
    const Type *to, *from;
    Rounding rounding;
    int to_whole; /* a Rounding, or -1 */
    bool flushes, saturates, rectifies, finite;
} Conversion;

static bool is_f32(const Type *type) { return same_text(type->name, "f32"); }

/* An f32 or f64 from a floating-point source. */
static Value read_float(Statement *statement, const Conversion *conversion, u32 operand, bool upper) {
    static const Formula *const TO_WHOLE[][2] = {
        {&nearest_f32, &nearest_f64}, {&trunc_f32, &trunc_f64}, {&floor_f32, &floor_f64}, {&ceil_f32, &ceil_f64}};
    const Type *from = conversion->from;
    Value value = input(statement, operand, from);
    if (conversion->flushes && is_f32(from)) value = float_flushed(statement, value, from);
    value = float_widened(statement, value, from, upper);
    return conversion->to_whole < 0 ? value : APPLY(statement, TO_WHOLE[conversion->to_whole][from->bits == 64], value);
}

/* An f32 or f64 that is the result already, or gives it in one more rounding. */
static Value read_integer(Statement *statement, const Conversion *conversion) {
    const Type *from = conversion->from;
    const bool is_signed = from->kind == KIND_SIGNED;
    const Value value = input(statement, 1, from);
    if (from->bits < 32 || (from->bits == 32 && is_f32(conversion->to) && conversion->rounding == ROUND_NEAREST))
        return APPLY(statement, is_signed ? &s32_to_f32 : &u32_to_f32, extended(statement, value, from));
    const Arguments wide = {.in = {widened(statement, value, from)}};
    if (conversion->to->bits < 64) return apply_formula(statement, is_signed ? &s64_to_odd : &u64_to_odd, wide);
    return apply_rounded(statement, is_signed ? &s64_to_f64 : &u64_to_f64, conversion->rounding, wide);
}

static Value write_float(Statement *statement, const Conversion *conversion, Value value) {
    const Type *to = conversion->to;
    if (to->bits == 64 && !value.high) value = APPLY(statement, &f32_to_f64, value);
    if (to->bits < 64 && value.high)
        value = is_f32(to) ? apply_rounded(statement, &f64_to_f32, conversion->rounding, (Arguments){.in = {value}})
                           : APPLY(statement, &f64_to_odd, value);
    if (conversion->flushes && is_f32(to)) value = float_flushed(statement, value, to);
    if (conversion->saturates) value = float_saturated(statement, value);
    if (conversion->rectifies) value = float_rectified(statement, value);
    return float_narrowed(statement, value, (Narrowing){to->format, conversion->rounding, conversion->finite});
}

static Value convert_to_float(Statement *statement, const Conversion *conversion) {
    if (conversion->from->kind != KIND_FLOAT)
        return write_float(statement, conversion, read_integer(statement, conversion));
    /* Of two separate sources, the first goes to the upper half. */
    const u32 lower_operand = conversion->to->pair && !conversion->from->pair ? 2 : 1;
    const Value lower = write_float(statement, conversion, read_float(statement, conversion, lower_operand, false));
    if (!conversion->to->pair) return lower;
    const Value upper =
        write_float(statement, conversion, read_float(statement, conversion, 1, conversion->from->pair));
    return paired(statement, lower, upper, conversion->to->bits / 2);
}

static Value convert_to_integer(Statement *statement, const Conversion *conversion) {
    const Type *to = conversion->to, *from = conversion->from;
    if (from->kind == KIND_FLOAT) {
        const Value whole = read_float(statement, conversion, 1, false);
        if (from->bits < 64 && same_text(to->name, "s32")) return APPLY(statement, &f32_to_s32, whole);
        return APPLY_WITH(statement, from->bits == 64 ? &f64_to_integer : &f32_to_integer, integer_option(to), whole);
    }
    const Value value = input(statement, 1, from);
    if (conversion->saturates) {
        const Formula *clamp = from->kind == KIND_SIGNED ? &clamp_signed : &clamp_unsigned;
        return APPLY_WITH(statement, clamp, integer_option(to), widened(statement, value, from));
    }
    return to->bits == 64 ? widened(statement, value, from) : extended(statement, value, from);
}

bool decode_convert(Statement *statement) {
    if (!is_named(statement, "cvt")) return false;
    Conversion conversion = {.to = take_type(statement)};
    conversion.from = take_type(statement);
    conversion.rounding = take_rounding(statement);
    conversion.to_whole = TAKE_CHOICE(statement, "rni", "rzi", "rmi", "rpi");
    conversion.flushes = take(statement, "ftz");
    conversion.saturates = take(statement, "sat");
    conversion.rectifies = take(statement, "relu");
    conversion.finite = take(statement, "satfinite");

    if (conversion.to->kind == KIND_FLOAT) {
        assign(statement, convert_to_float(statement, &conversion));
        return true;
    }
    /* An integer is extended to the width of its register. */
    const Value target = register_of(statement, operand_at(statement, 0));
    const Value result = convert_to_integer(statement, &conversion);
    assign_to(statement, target, (target.high ? widened : extended)(statement, result, conversion.to));
    return true;
}
