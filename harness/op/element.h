/* The element types, and their conversion to and from double. Host and device compile this same text, so that they
 * agree on every bit. */
#ifndef HARNESS_OP_ELEMENT_H
#define HARNESS_OP_ELEMENT_H

#ifdef __CUDACC__
#define PORTABLE static __device__ __forceinline__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#else
#define PORTABLE static inline __attribute__((always_inline))
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#endif

typedef enum {
    DTYPE_F32,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_F64,
    DTYPE_E4M3,
    DTYPE_E5M2,
    DTYPE_I8,
    DTYPE_I16,
    DTYPE_I32,
    DTYPE_I64,
    DTYPE_U8,
    DTYPE_U16,
    DTYPE_U32,
    DTYPE_U64,
    DTYPE_RAW,
    DTYPE_COUNT,
} Dtype;

/* Runs a statement in which `known` is `dtype`, as a constant for the usual types. A loop there is several times faster
 * than one that looks at the type for each element. */
#define WITH_KNOWN_DTYPE(dtype, known, ...) \
    do {                                    \
        if ((dtype) == DTYPE_F32) {         \
            const Dtype known = DTYPE_F32;  \
            __VA_ARGS__;                    \
        } else if ((dtype) == DTYPE_F16) {  \
            const Dtype known = DTYPE_F16;  \
            __VA_ARGS__;                    \
        } else if ((dtype) == DTYPE_BF16) { \
            const Dtype known = DTYPE_BF16; \
            __VA_ARGS__;                    \
        } else {                            \
            const Dtype known = (dtype);    \
            __VA_ARGS__;                    \
        }                                   \
    } while (0)

PORTABLE bool dtype_is_float(Dtype dtype) { return dtype <= DTYPE_E5M2; }
PORTABLE bool dtype_is_signed(Dtype dtype) { return dtype <= DTYPE_I64; }

PORTABLE int dtype_size(Dtype dtype) {
    switch (dtype) {
    case DTYPE_F64:
    case DTYPE_I64:
    case DTYPE_U64: return 8;
    case DTYPE_F32:
    case DTYPE_I32:
    case DTYPE_U32: return 4;
    case DTYPE_F16:
    case DTYPE_BF16:
    case DTYPE_I16:
    case DTYPE_U16: return 2;
    default: return 1;
    }
}

/* The stored bits of a floating type's significand. */
PORTABLE int dtype_fraction_bits(Dtype dtype) {
    switch (dtype) {
    case DTYPE_F64: return 52;
    case DTYPE_F32: return 23;
    case DTYPE_F16: return 10;
    case DTYPE_BF16: return 7;
    case DTYPE_E4M3: return 3;
    default: return 2;
    }
}

PORTABLE int dtype_exponent_bias(Dtype dtype) {
    return (1 << (8 * dtype_size(dtype) - dtype_fraction_bits(dtype) - 2)) - 1;
}

typedef union {
    double value;
    uint64_t bits;
} DoubleBits;

PORTABLE uint64_t bits_of_double(double value) {
    DoubleBits both;
    both.value = value;
    return both.bits;
}

PORTABLE double double_of_bits(uint64_t bits) {
    DoubleBits both;
    both.bits = bits;
    return both.value;
}

PORTABLE double two_to_the(int exponent) { return double_of_bits((uint64_t)(exponent + 1023) << 52); }
PORTABLE double infinity(void) { return two_to_the(1024); }

/* The bits of the first magnitude that is not finite. E4M3 has no infinity: there they are its one NaN. */
PORTABLE uint64_t first_nonfinite_bits(Dtype dtype) {
    if (dtype == DTYPE_E4M3) return 0x7f;
    return (uint64_t)(2 * dtype_exponent_bias(dtype) + 1) << dtype_fraction_bits(dtype);
}

PORTABLE uint64_t narrow_float_encode(Dtype dtype, double value) {
    const int dropped = 52 - dtype_fraction_bits(dtype), bias = dtype_exponent_bias(dtype);
    const uint64_t sign_bit = 1ULL << (8 * dtype_size(dtype) - 1), sign = bits_of_double(value) >> 63 ? sign_bit : 0;
    const double size = fabs(value);
    if (size != size) return sign_bit - 1;
    if (size < two_to_the(1 - bias)) {
        /* Adding this makes the double's last bit the type's least subnormal, so the addition rounds. */
        const double shifter = two_to_the(1 - bias + dropped);
        return sign | (bits_of_double(size + shifter) - bits_of_double(shifter));
    }
    const uint64_t exact = bits_of_double(size) - ((uint64_t)(1023 - bias) << 52);
    const uint64_t rounded = (exact + (1ULL << (dropped - 1)) - 1 + (exact >> dropped & 1)) >> dropped;
    const uint64_t most = first_nonfinite_bits(dtype) - (dtype == DTYPE_E4M3);
    return sign | (rounded < most ? rounded : most);
}

PORTABLE double narrow_float_decode(Dtype dtype, uint64_t bits) {
    const int fraction = dtype_fraction_bits(dtype), bias = dtype_exponent_bias(dtype);
    const uint64_t sign_bit = 1ULL << (8 * dtype_size(dtype) - 1), magnitude = bits & (sign_bit - 1);
    double size = double_of_bits((magnitude << (52 - fraction)) + ((uint64_t)(1023 - bias) << 52));
    if (magnitude >> fraction == 0) size = (double)(uint32_t)magnitude * two_to_the(1 - bias - fraction);
    if (magnitude >= first_nonfinite_bits(dtype))
        size = magnitude << (64 - fraction) ? double_of_bits(~0ULL) : infinity();
    return bits & sign_bit ? -size : size;
}

/* Rounds to nearest-even. An integer must be in its type's range. E4M3 saturates, as the hardware's conversion does. */
PORTABLE uint64_t element_encode(Dtype dtype, double value) {
    if (dtype == DTYPE_F64) return bits_of_double(value);
    if (dtype_is_float(dtype)) return narrow_float_encode(dtype, value);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

PORTABLE double element_decode(Dtype dtype, uint64_t bits) {
    const int unused = 64 - 8 * dtype_size(dtype);
    if (dtype == DTYPE_F64) return double_of_bits(bits);
    if (dtype_is_float(dtype)) return narrow_float_decode(dtype, bits);
    return dtype_is_signed(dtype) ? (double)((int64_t)(bits << unused) >> unused) : (double)(bits << unused >> unused);
}

PORTABLE double element_round(Dtype dtype, double value) { return element_decode(dtype, element_encode(dtype, value)); }

PORTABLE uint64_t element_load_bits(Dtype dtype, const void *data, int64_t index) {
    switch (dtype_size(dtype)) {
    case 8: return ((const uint64_t *)data)[index];
    case 4: return ((const uint32_t *)data)[index];
    case 2: return ((const uint16_t *)data)[index];
    default: return ((const uint8_t *)data)[index];
    }
}

PORTABLE double element_load(Dtype dtype, const void *data, int64_t index) {
    return element_decode(dtype, element_load_bits(dtype, data, index));
}

PORTABLE void element_store(Dtype dtype, void *data, int64_t index, double value) {
    const uint64_t bits = element_encode(dtype, value);
    switch (dtype_size(dtype)) {
    case 8: ((uint64_t *)data)[index] = bits; break;
    case 4: ((uint32_t *)data)[index] = (uint32_t)bits; break;
    case 2: ((uint16_t *)data)[index] = (uint16_t)bits; break;
    default: ((uint8_t *)data)[index] = (uint8_t)bits;
    }
}

#endif
