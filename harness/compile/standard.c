#include "harness/compile/standard.h"

#include <stddef.h>

/* NVRTC itself declares size_t, assert, printf, memcpy and the mathematical functions. */
#define BUILT_IN ""

#define INTEGERS                                                                               \
    "#pragma once\n#include <cuda/std/cstdint>\n"                                              \
    "namespace std { using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, " \
    "::uint32_t, ::uint64_t, ::uintptr_t, ::size_t; }\n"

#define FLOAT_LIMITS                           \
    "#pragma once\n"                           \
    "#define FLT_MAX 0x1.fffffep127f\n"        \
    "#define FLT_MIN 0x1p-126f\n"              \
    "#define FLT_EPSILON 0x1p-23f\n"           \
    "#define DBL_MAX 0x1.fffffffffffffp1023\n" \
    "#define DBL_MIN 0x1p-1022\n"              \
    "#define DBL_EPSILON 0x1p-52\n"

#define MATHEMATICS                                            \
    "#pragma once\n"                                           \
    "#define INFINITY __builtin_bit_cast(float, 0x7f800000)\n" \
    "#define NAN __builtin_bit_cast(float, 0x7fc00000)\n"      \
    "#define M_E 2.7182818284590452354\n"                      \
    "#define M_LOG2E 1.4426950408889634074\n"                  \
    "#define M_LN2 0.69314718055994530942\n"                   \
    "#define M_PI 3.14159265358979323846\n"                    \
    "#define M_2_SQRTPI 1.12837916709551257390\n"              \
    "#define M_SQRT2 1.41421356237309504880\n"                 \
    "#define M_SQRT1_2 0.70710678118654752440\n"

#define HEADERS(X)                           \
    X(assert, BUILT_IN)                      \
    X(float, FLOAT_LIMITS)                   \
    X(limits, "#include <cuda/std/climits>") \
    X(math, MATHEMATICS)                     \
    X(stddef, BUILT_IN)                      \
    X(stdint, INTEGERS)                      \
    X(stdio, BUILT_IN)                       \
    X(string, BUILT_IN)

/* Each has its C name and its C++ name. */
#define NAMES(name, text) #name ".h", "c" #name,
#define TEXTS(name, text) text, text,

const char *const STANDARD_NAMES[] = {HEADERS(NAMES) NULL};
const char *const STANDARD_TEXTS[] = {HEADERS(TEXTS)};
