/* Integer, logic and comparison instructions against C. */
#include "tests/sim/snippet.h"

typedef uint64_t u64;
typedef uint32_t u32;
typedef uint16_t u16;
typedef int64_t s64;
typedef int32_t s32;
typedef int16_t s16;
typedef unsigned __int128 u128;

static u64 bit(u64 value, u64 index) { return value >> index & 1; }

static s64 signed_bits(u64 value, int start, int bits) { return (s64)(value >> start << (64 - bits)) >> (64 - bits); }

/* The rest follow the PTX manual's own loops. */

static u64 extracted(u64 a, u64 start, u64 length, u64 top, bool is_signed) {
    const u64 sign = is_signed && length ? bit(a, MIN(start + length - 1, top)) : 0;
    u64 d = 0;
    for (u64 i = 0; i <= top; i++) d |= (i < length && start + i <= top ? bit(a, start + i) : sign) << i;
    return d;
}

static u64 inserted(u64 a, u64 d, u64 start, u64 length, u64 top) {
    for (u64 i = 0; i < length && start + i <= top; i++) d ^= (bit(d, start + i) ^ bit(a, i)) << (start + i);
    return d;
}

static u32 highest_one(u64 a) {
    u32 place = UINT32_MAX;
    for (; a; a >>= 1) place++;
    return place;
}

static u64 reversed(u64 a, int bits) {
    u64 d = 0;
    for (int i = 0; i < bits; i++) d |= bit(a, i) << (bits - 1 - i);
    return d;
}

static u32 permuted(u32 a, u32 b, u32 c) {
    u32 d = 0;
    for (int i = 0; i < 4; i++, c >>= 4) {
        const s64 byte = signed_bits((u64)b << 32 | a, 8 * (int)(c % 8), 8);
        d |= (u32)(uint8_t)(c & 8 ? byte >> 8 : byte) << 8 * i;
    }
    return d;
}

static u32 dot_product(u32 a, u32 b, int count, int first) {
    s64 sum = 0;
    for (int i = 0; i < count; i++) sum += signed_bits(a, i * 32 / count, 32 / count) * (uint8_t)(b >> 8 * (first + i));
    return sum;
}

static u32 second_one_from(u32 mask, u32 base) {
    mask = mask >> base << base;
    mask &= mask - 1;
    return mask ? (u32)__builtin_ctz(mask) : UINT32_MAX;
}

// clang-format off
#define CASES(X) \
    X("add.s16 d16, a16, b16", (u16)(a + b)) \
    X("add.u32 d32, a32, b32", (u32)(a + b)) \
    X("add.s64 d64, a64, b64", a + b) \
    X("sub.s64 d64, a64, -5", a + 5) \
    X("add.sat.s32 d32, a32, b32", (u32)CLAMP((s64)(s32)a + (s32)b, INT32_MIN, INT32_MAX)) \
    X("sub.sat.s32 d32, a32, b32", (u32)CLAMP((s64)(s32)a - (s32)b, INT32_MIN, INT32_MAX)) \
    X("add.cc.u32 t32, a32, b32; addc.cc.u32 t32, c32, b32; addc.u32 d32, 0, 0", \
      ((u64)(u32)c + (u32)b + (((u64)(u32)a + (u32)b) >> 32)) >> 32) \
    X("add.cc.u64 d64, a64, b64; addc.u64 d64, c64, 0", c + (a + b < a)) \
    X("sub.cc.u32 t32, a32, b32; subc.cc.u32 t32, c32, 0; subc.u32 d32, 0, 0", (u32)-((u32)c == 0 && (u32)a < (u32)b)) \
    X("sub.cc.u64 d64, a64, b64; subc.u64 d64, c64, 0", c - (a < b)) \
    X("mad.lo.cc.u32 t32, a32, b32, c32; madc.hi.u32 d32, a32, b32, 0", ((u64)(u32)a * (u32)b + (u32)c) >> 32) \
    X("mul.lo.s16 d16, a16, b16", (u16)(a * b)) \
    X("mul.hi.s16 d16, a16, b16", (u16)(((s16)a * (s16)b) >> 16)) \
    X("mul.wide.u16 d32, a16, b16", (u64)(u16)a * (u16)b) \
    X("mul.wide.s16 d32, a16, b16", (u32)((s16)a * (s16)b)) \
    X("mul.lo.s32 d32, a32, b32", (u32)(a * b)) \
    X("mul.hi.u32 d32, a32, b32", ((u64)(u32)a * (u32)b) >> 32) \
    X("mul.hi.s32 d32, a32, b32", (u32)(((s64)(s32)a * (s32)b) >> 32)) \
    X("mul.wide.s32 d64, a32, b32", (s64)(s32)a * (s32)b) \
    X("mul.lo.u64 d64, a64, b64", (a * b)) \
    X("mul.hi.u64 d64, a64, b64", ((u128)a * b) >> 64) \
    X("mul.hi.s64 d64, a64, b64", ((__int128)(s64)a * (s64)b) >> 64) \
    X("mad.lo.s32 d32, a32, b32, c32", (u32)(a * b + c)) \
    X("mad.lo.s64 d64, a64, b64, c64", a * b + c) \
    X("mad.wide.s32 d64, a32, b32, c64", (s64)(s32)a * (s32)b + c) \
    X("mul24.lo.u32 d32, a32, b32", (u32)((a & 0xffffff) * (b & 0xffffff))) \
    X("mad24.hi.s32 d32, a32, b32, c32", (u32)((signed_bits(a, 0, 24) * signed_bits(b, 0, 24) >> 16) + c)) \
    X("sad.s32 d32, a32, b32, c32", (u32)(llabs((s64)(s32)a - (s32)b) + c)) \
    X("or.b16 t16, b16, 1; div.u16 d16, a16, t16", (u16)a / (u16)(b | 1)) \
    X("or.b32 t32, b32, 1; div.u32 d32, a32, t32", (u32)a / (u32)(b | 1)) \
    X("or.b32 t32, b32, 1; rem.u32 d32, a32, t32", (u32)a % (u32)(b | 1)) \
    X("or.b32 t32, b32, 1; div.s32 d32, a32, t32", (u32)((s64)(s32)a / (s32)(b | 1))) \
    X("or.b32 t32, b32, 1; rem.s32 d32, a32, t32", (u32)((s64)(s32)a % (s32)(b | 1))) \
    X("or.b64 b64, b64, 1; div.u64 d64, a64, b64", a / (b | 1)) \
    X("or.b64 b64, b64, 1; rem.u64 d64, a64, b64", a % (b | 1)) \
    X("or.b64 b64, b64, 1; div.s64 d64, a64, b64", (__int128)(s64)a / (s64)(b | 1)) \
    X("or.b64 b64, b64, 1; rem.s64 d64, a64, b64", (__int128)(s64)a % (s64)(b | 1)) \
    X("abs.s16 d16, a16", (u16)abs((s16)a)) \
    X("abs.s32 d32, a32", (u32)llabs((s32)a)) \
    X("abs.s64 d64, a64", (s64)a < 0 ? -a : a) \
    X("neg.s64 d64, a64", -a) \
    X("min.s16 d16, a16, b16", (u16)MIN((s16)a, (s16)b)) \
    X("max.u16 d16, a16, b16", MAX((u16)a, (u16)b)) \
    X("min.u32 d32, a32, b32", MIN((u32)a, (u32)b)) \
    X("max.s32 d32, a32, b32", (u32)MAX((s32)a, (s32)b)) \
    X("min.s64 d64, a64, b64", MIN((s64)a, (s64)b)) \
    X("max.u64 d64, a64, b64", MAX(a, b)) \
    X("dp4a.s32.u32 d32, a32, b32, c32", (u32)(dot_product(a, b, 4, 0) + c)) \
    X("dp2a.hi.s32.u32 d32, a32, b32, c32", (u32)(dot_product(a, b, 2, 2) + c)) \
    X("and.b64 d64, a64, b64", (a & b)) \
    X("or.b32 d32, a32, 0xF0U", (u32)a | 0xf0) \
    X("xor.b16 d16, a16, b16", (u16)(a ^ b)) \
    X("not.b16 t16, a16; cnot.b16 d16, t16", (u16)a == UINT16_MAX) \
    X("lop3.b32 d32, a32, b32, c32, 0xCA", (u32)((a & b) | (~a & c))) \
    X("popc.b64 d32, a64", __builtin_popcountll(a)) \
    X("clz.b32 d32, a32", 31 - highest_one((u32)a)) \
    X("clz.b64 d32, a64", 63 - highest_one(a)) \
    X("bfind.u64 d32, a64", highest_one(a)) \
    X("bfind.s32 d32, a32", highest_one((u32)((s32)a < 0 ? ~a : a))) \
    X("bfind.shiftamt.u32 d32, a32", (u32)a ? 31 - highest_one((u32)a) : UINT32_MAX) \
    X("brev.b32 d32, a32", reversed(a, 32)) \
    X("brev.b64 d64, a64", reversed(a, 64)) \
    X("and.b32 t32, b32, 31; fns.b32 d32, a32, t32, 2", second_one_from(a, b % 32)) \
    X("shl.b16 d16, a16, b32", (u32)b < 16 ? (u16)(a << (u32)b) : 0) \
    X("shr.s16 d16, a16, b32", (u16)((s16)a >> MIN((u32)b, 15))) \
    X("shl.b32 d32, a32, b32", (u32)b < 32 ? (u32)a << (u32)b : 0) \
    X("shr.u32 d32, a32, b32", (u32)b < 32 ? (u32)a >> (u32)b : 0) \
    X("shr.s32 d32, a32, b32", (u32)((s32)a >> MIN((u32)b, 31))) \
    X("shl.b64 d64, a64, b32", (u32)b < 64 ? a << (u32)b : 0) \
    X("shr.u64 d64, a64, b32", (u32)b < 64 ? a >> (u32)b : 0) \
    X("shr.s64 d64, a64, b32", (s64)a >> MIN((u32)b, 63)) \
    X("shf.l.wrap.b32 d32, a32, b32, c32", ((b << 32 | (u32)a) << c % 32) >> 32) \
    X("shf.r.clamp.b32 d32, a32, b32, c32", (u32)((b << 32 | (u32)a) >> MIN((u32)c, 32))) \
    X("prmt.b32 d32, a32, b32, c32", permuted(a, b, c)) \
    X("prmt.b32.f4e d32, a32, b32, c32", (u32)((b << 32 | (u32)a) >> 8 * (c % 4))) \
    X("bfe.u32 d32, a32, b32, c32", extracted(a, b % 256, c % 256, 31, false)) \
    X("bfe.s32 d32, a32, b32, c32", extracted(a, b % 256, c % 256, 31, true)) \
    X("and.b32 b32, b32, 255; and.b32 c32, c32, 255; bfe.s64 d64, a64, b32, c32", \
      extracted(a, b % 256, c % 256, 63, true)) \
    X("bfi.b32 d32, a32, b32, c32, 11", (u32)inserted(a, b, c % 256, 11, 31)) \
    X("and.b32 c32, c32, 255; bfi.b64 d64, a64, b64, 29, c32", inserted(a, b, 29, c % 256, 63)) \
    X("bmsk.clamp.b32 d32, a32, b32", inserted(UINT64_MAX, 0, (u32)a, (u32)b, 31)) \
    X("szext.wrap.s32 d32, a32, b32", extracted(a, 0, b % 32, 31, true)) \
    X("cvt.s32.s8 d32, a32", (u32)(int8_t)a) \
    X("cvt.s8.s32 d32, a32", (u32)(int8_t)a) \
    X("cvt.s64.s16 d64, a16", (s16)a) \
    X("cvt.u64.s32 d64, a32", (s32)a) \
    X("cvt.s64.s32 d64, a64", (s32)a) \
    X("cvt.sat.u8.s32 d32, a32", CLAMP((s32)a, 0, UINT8_MAX)) \
    X("cvt.sat.s16.s64 d16, a64", (u16)CLAMP((s64)a, INT16_MIN, INT16_MAX)) \
    X("cvt.sat.s32.u64 d32, a64", MIN(a, INT32_MAX)) \
    X("ld.s8 d64, [at+1]", (int8_t)(a >> 8)) \
    X("ld.u32 d64, [at+4]", a >> 32) \
    X("ld.v2.s16 {t32, d32}, [at+8]", (u32)(s16)(b >> 16)) \
    X("mov.b64 d64, {b32, a32}", a << 32 | (u32)b) \
    X("mov.b64 {t16, d16, b16, c16}, a64", (u16)(a >> 16)) \
    X("not.b16 t16, a16; mov.b32 d32, {t16, b16}", (u32)(b << 16 | (u16)~a)) \
    X("setp.lt.s16 p, a16, b16", (s16)a < (s16)b) \
    X("setp.hs.u32 p, a32, b32", (u32)a >= (u32)b) \
    X("setp.gt.s64 p, a64, b64", (s64)a > (s64)b) \
    X("setp.ne.b64 q, a64, b64; not.pred p, q", a == b) \
    X("setp.eq.u64 r, c64, 0; setp.le.xor.u64 q|p, a64, b64, !r", (a > b) != (c != 0)) \
    X("setp.eq.u64 r, c64, 0; set.lt.or.u32.s32 d32, a32, b32, r", (s32)a < (s32)b || c == 0 ? UINT32_MAX : 0) \
    X("setp.lt.s32 q, c32, 0; selp.b64 d64, a64, b64, q", (s32)c < 0 ? a : b) \
    X("slct.b32.s32 d32, a32, b32, c32", (u32)((s32)c >= 0 ? a : b)) \
    X("setp.lt.s32 q, c32, 0; mov.b64 d64, a64; @!q add.s64 d64, d64, b64", (s32)c < 0 ? a : a + b)
// clang-format on

#define SNIPPET(snippet, value) snippet,
#define VALUE(snippet, value) (u64)(value),

static const char *const SNIPPETS[] = {CASES(SNIPPET)};
enum { CASE_COUNT = G_N_ELEMENTS(SNIPPETS), SAMPLES = 3001 };

/* NOLINTNEXTLINE(readability-function-size) */
static void expect(u64 a, u64 b, u64 c, u64 *values) {
    memcpy(values, (u64[]){CASES(VALUE)}, CASE_COUNT * sizeof *values);
}

/* Small numbers, which are shift counts too, numbers beside a power of two, and any bits. */
static u64 awkward_integer(GRand *random) {
    const u64 power = UINT64_C(1) << (8 * g_rand_int_range(random, 1, 9) - 1) << g_rand_int_range(random, 0, 2);
    switch (g_rand_int_range(random, 0, 4)) {
    case 0: return g_rand_int_range(random, -2, 3);
    case 1: return g_rand_int_range(random, 0, 70);
    case 2: return power + g_rand_int_range(random, -1, 2);
    default: return random_bits(random);
    }
}

START_TEST(each_instruction_agrees_with_c) {
    static Sample samples[SAMPLES];
    static u64 expected[SAMPLES][CASE_COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < SAMPLES; i++) {
        samples[i] = (Sample){awkward_integer(random), awkward_integer(random), awkward_integer(random), 0};
        expect(samples[i].a, samples[i].b, samples[i].c, expected[i]);
    }
    for (int which = 0; which < CASE_COUNT; which++) {
        snippet_run(SNIPPETS[which], samples, SAMPLES);
        for (int i = 0; i < SAMPLES; i++)
            assert_sample(samples[i].d == expected[i][which], SNIPPETS[which], samples[i], expected[i][which]);
    }
}
END_TEST

void add_tests(TCase *tests) { tcase_add_test(tests, each_instruction_agrees_with_c); }
