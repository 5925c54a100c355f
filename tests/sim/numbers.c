#include "tests/sim/numbers.h"

#include <math.h>

const FloatFormat F64 = {11, 52, true}, F32 = {8, 23, true}, F16 = {5, 10, true}, BF16 = {8, 7, true};
const FloatFormat TF32 = {8, 10, true}, E4M3 = {4, 3, false}, E5M2 = {5, 2, true};

static uint64_t sign_bit(const FloatFormat *format) { return UINT64_C(1) << (float_bits(format) - 1); }
static uint64_t one_binade(const FloatFormat *format) { return UINT64_C(1) << format->fraction_bits; }
static int least_exponent(const FloatFormat *format) { return 2 - (1 << (format->exponent_bits - 1)); }

/* Infinity, or the NaN in a format that has none. */
static uint64_t beyond_finite(const FloatFormat *format) {
    return sign_bit(format) - (format->has_infinity ? one_binade(format) : 1);
}

long double float_value(const FloatFormat *format, uint64_t bits) {
    const uint64_t magnitude = bits % sign_bit(format), binade = magnitude / one_binade(format);
    const long double sign = bits & sign_bit(format) ? -1 : 1;
    if (magnitude >= beyond_finite(format)) return magnitude % one_binade(format) ? NAN : sign * INFINITY;
    const uint64_t steps = magnitude % one_binade(format) + (binade ? one_binade(format) : 0);
    return sign * ldexpl(steps, least_exponent(format) + (binade ? (int)binade - 1 : 0) - format->fraction_bits);
}

uint64_t float_round(const FloatFormat *format, long double value, RoundingMode mode) {
    if (isnan(value)) return sign_bit(format) - 1;
    const uint64_t sign = signbit(value) ? sign_bit(format) : 0;
    if (isinf(value)) return sign | beyond_finite(format);

    const bool outward = mode == (sign ? DOWNWARD : UPWARD), nearest = mode == NEAREST_EVEN || mode == NEAREST_AWAY;
    const int exponent = (int)fmax(value == 0 ? least_exponent(format) : ilogbl(value), least_exponent(format));
    const long double steps = ldexpl(fabsl(value), format->fraction_bits - exponent);
    long double whole = outward ? ceill(steps) : floorl(steps);
    if (nearest) whole = mode == NEAREST_EVEN ? rintl(steps) : roundl(steps);

    const long double magnitude = (long double)(exponent - least_exponent(format)) * one_binade(format) + whole;
    if (magnitude < beyond_finite(format)) return sign | (uint64_t)magnitude;
    return sign | (beyond_finite(format) - !(nearest || outward));
}
