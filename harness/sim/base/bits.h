/* Small arithmetic, and PTX's names for the host's types. */
#ifndef SIM_BASE_BITS_H
#define SIM_BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline u64 smaller(u64 a, u64 b) { return a < b ? a : b; }
static inline u64 larger(u64 a, u64 b) { return a > b ? a : b; }
static inline s64 clamped(s64 value, s64 least, s64 most) {
    const s64 raised = value < least ? least : value;
    return raised > most ? most : raised;
}
static inline u64 divide_up(u64 a, u64 b) { return (a + b - 1) / b; }
static inline u64 round_up(u64 a, u64 multiple) { return divide_up(a, multiple) * multiple; }
static inline u64 low_bits(u64 count) { return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1; }
static inline u64 join_words(u32 low, u32 high) { return (u64)high << 32 | low; }
static inline u32 count_ones(u64 bits) { return __builtin_popcountll(bits); }
static inline u32 lowest_one(u64 bits) { return __builtin_ctzll(bits); }
static inline bool same_text(const char *a, const char *b) { return a[0] == b[0] && strcmp(a, b) == 0; }

#define REINTERPRET(To, From, value) \
    ((union {                        \
        From from;                   \
        To to;                       \
    }){value})                       \
        .to

static inline f32 f32_of_bits(u32 bits) { return REINTERPRET(f32, u32, bits); }
static inline f64 f64_of_bits(u64 bits) { return REINTERPRET(f64, u64, bits); }
static inline u32 bits_of_f32(f32 value) { return REINTERPRET(u32, f32, value); }
static inline u64 bits_of_f64(f64 value) { return REINTERPRET(u64, f64, value); }

/* One step of a hash that is good enough to tell states apart. */
static inline u64 hash_step(u64 hash, u64 word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

#endif
