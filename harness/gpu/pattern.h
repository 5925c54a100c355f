/* Input values, as a pure function of a tensor's Filling and an element's offset. Host and device compile this same
 * text, so a tensor that is too large for the host is generated on the device and the reference still knows every
 * value. */
#ifndef HARNESS_GPU_PATTERN_H
#define HARNESS_GPU_PATTERN_H

#include "harness/op/element.h"

enum { FILLING_SPECIALS = 16 };

typedef struct {
    uint64_t key;
    Dtype dtype;
    int special_count; /* 0 unless special values are mixed in */
    double center, spread;
    double low, high;
    int64_t row; /* elements from one row to the next */
    double specials[FILLING_SPECIALS];
} Filling;

/* SplitMix64's output number `index` from the state `key`. */
PORTABLE uint64_t random_bits(uint64_t key, uint64_t index) {
    uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

/* In [0, 1). */
PORTABLE double uniform_of(uint64_t bits) { return (double)(int64_t)(bits >> 11) * two_to_the(-53); }

/* A sum of four uniform numbers: close to normal with variance 1, and free of libm, which the two sides do not share.
 */
PORTABLE double normal_of(uint64_t bits) {
    const uint64_t pairs = (bits & 0x0000ffff0000ffffULL) + (bits >> 16 & 0x0000ffff0000ffffULL);
    const int sum = (int)(pairs >> 32) + (int)(uint32_t)pairs;
    const double per_deviation = 1.7320508075688772 / 65536;
    return (sum - 2 * 0xffff) * per_deviation;
}

/* a * b + c with the product exact, so that it does not matter whether a compiler fuses the two. */
PORTABLE double scale_and_shift(double a, double b, double c) { return (double)(float)a * (double)(float)b + c; }

PORTABLE bool filling_allows(const Filling *filling, double value) {
    return value >= filling->low && value <= filling->high;
}

PORTABLE double filling_ordinary(const Filling *filling, uint64_t bits) {
    if (!dtype_is_float(filling->dtype))
        return filling->low + floor(uniform_of(bits) * (filling->high - filling->low + 1));

    const double normal = normal_of(bits), wanted = filling->spread * normal + filling->center;
    if (filling_allows(filling, wanted)) return wanted;
    if (filling_allows(filling, -wanted)) return -wanted;
    if (filling->high == infinity()) return scale_and_shift(fabs(normal), 1, filling->low);
    if (filling->low == -infinity()) return scale_and_shift(fabs(normal), -1, filling->high);
    return fmin(scale_and_shift(uniform_of(bits), filling->high - filling->low, filling->low), filling->high);
}

/* With special values, a quarter of the rows hold one of them throughout, and another quarter have one in every eighth
 * place. A row has only one kind, so that a NaN does not hide what becomes of the others. The value is not yet rounded.
 */
PORTABLE double filling_value(const Filling *filling, int64_t offset) {
    const uint64_t bits = random_bits(filling->key, offset);
    if (filling->special_count > 0) {
        const uint64_t row_bits = random_bits(~filling->key, offset / filling->row);
        const uint32_t quarter = row_bits & 3, which = (uint32_t)(row_bits >> 32) % filling->special_count;
        if (quarter == 0 || (quarter == 1 && (bits & 7) == 0)) return filling->specials[which];
    }
    return filling_ordinary(filling, bits);
}

#endif
