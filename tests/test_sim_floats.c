/* Floating-point instructions against the host's long double arithmetic, rounded by each format's definition. */
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "tests/sim/numbers.h"
#include "tests/sim/snippet.h"

typedef long double Real;

enum { SAMPLES = 4001, ALL_HALVES = 1 << 16 };

static const char *const MODES[] = {"rn", "rz", "rm", "rp"};

static uint64_t all_bits(int count) { return UINT64_MAX >> (64 - count); }

/* Zeros, subnormals, the largest, infinities and NaNs; short fractions, whose products tie; and any bits. */
static uint64_t awkward_float(const FloatFormat *format, GRand *random) {
    const int top = (1 << format->exponent_bits) - 1, spread = MIN(top / 2, 30), kind = g_rand_int_range(random, 0, 8);
    const int ends[] = {0, 0, 1, top - 1, top};
    uint64_t exponent = top / 2 + g_rand_int_range(random, -spread, spread + 1) / (1 + kind);
    if (kind < 2) exponent = kind ? ends[g_rand_int_range(random, 0, 5)] : g_rand_int_range(random, 0, top);
    const int zeros = g_rand_boolean(random) ? g_rand_int_range(random, 0, format->fraction_bits + 1) : 0;
    const uint64_t fraction = (random_bits(random) & all_bits(format->fraction_bits)) >> zeros << zeros;
    return ((uint64_t)g_rand_boolean(random) << format->exponent_bits | exponent) << format->fraction_bits | fraction;
}

static Sample *awkward_samples(const FloatFormat *format) {
    static Sample samples[SAMPLES];
    g_autoptr(GRand) random = g_rand_new_with_seed(float_bits(format));
    for (int i = 0; i < SAMPLES; i++)
        samples[i] =
            (Sample){awkward_float(format, random), awkward_float(format, random), awkward_float(format, random), 0};
    return samples;
}

static Sample *every_half(void) {
    static Sample samples[ALL_HALVES];
    for (int i = 0; i < ALL_HALVES; i++) samples[i] = (Sample){.a = i};
    return samples;
}

static bool same_float(const FloatFormat *format, uint64_t a, uint64_t b) {
    return a == b || (isnan(float_value(format, a)) && isnan(float_value(format, b)));
}

static Real flushed(const FloatFormat *format, Real x) {
    return fabsl(x) < float_value(format, UINT64_C(1) << format->fraction_bits) ? copysignl(0, x) : x;
}

typedef enum { ADD, SUB, MUL, FMA, DIV, SQRT, RCP, LEAST, GREATEST, OPERATIONS } Operation;

static const char *const NAMES[] = {"add", "sub", "mul", "fma", "div", "sqrt", "rcp", "min", "max"};

static Real calculate(Operation operation, const volatile Real *x) {
    const bool zeros = x[0] == 0 && x[1] == 0;
    switch (operation) {
    case ADD: return x[0] + x[1];
    case SUB: return x[0] - x[1];
    case MUL: return x[0] * x[1];
    case FMA: return fmal(x[0], x[1], x[2]);
    case DIV: return x[0] / x[1];
    case SQRT: return sqrtl(x[0]);
    case RCP: return 1 / x[0];
    case LEAST: return zeros ? x[!signbit(x[0])] : fminl(x[0], x[1]);
    default: return zeros ? x[signbit(x[0]) != 0] : fmaxl(x[0], x[1]);
    }
}

/* Of the two long doubles around an inexact result, the odd one, which rounds as the exact result would. */
static Real calculate_to_odd(Operation operation, const volatile Real *x, RoundingMode mode) {
    fesetround(FE_DOWNWARD);
    const volatile Real below = calculate(operation, x);
    fesetround(FE_UPWARD);
    const volatile Real above = calculate(operation, x);
    fesetround(FE_TONEAREST);
    if (below == above || isnan(below)) return mode == DOWNWARD ? below : above;
    return fmodl(ldexpl(below, LDBL_MANT_DIG - 1 - ilogbl(below)), 2) != 0 ? below : above;
}

typedef struct {
    const char *type;
    const FloatFormat *format;
    bool flushes;
} Variety;

static char *arithmetic_snippet(Operation operation, RoundingMode mode, Variety variety) {
    static const int INPUTS[] = {2, 2, 2, 3, 2, 1, 1, 2, 2};
    const int bits = float_bits(variety.format);
    GString *text = g_string_new(NAMES[operation]);
    if (operation < LEAST) g_string_append_printf(text, ".%s", MODES[mode]);
    g_string_append_printf(text, "%s.%s d%d", variety.flushes ? ".ftz" : "", variety.type, bits);
    for (int i = 0; i < INPUTS[operation]; i++) g_string_append_printf(text, ", %c%d", 'a' + i, bits);
    return g_string_free(text, false);
}

static void check_arithmetic(Operation operation, RoundingMode mode, Variety variety) {
    const FloatFormat *format = variety.format;
    g_autofree char *snippet = arithmetic_snippet(operation, mode, variety);
    Sample *samples = awkward_samples(format);
    snippet_run(snippet, samples, SAMPLES);
    for (const Sample *it = samples; it < samples + SAMPLES; it++) {
        Real x[] = {float_value(format, it->a), float_value(format, it->b), float_value(format, it->c)};
        for (int i = 0; variety.flushes && i < 3; i++) x[i] = flushed(format, x[i]);
        const Real result = calculate_to_odd(operation, x, mode);
        const uint64_t rounded = float_round(format, result, mode);
        /* PTX does not say whether a result that rounds up to the smallest normal number is flushed. */
        if (variety.flushes && flushed(format, result) == 0 && flushed(format, float_value(format, rounded)) != 0)
            continue;
        const uint64_t expected = variety.flushes ? float_round(format, flushed(format, result), mode) : rounded;
        assert_sample(same_float(format, it->d, expected), snippet, *it, expected);
    }
}

START_TEST(arithmetic_is_correctly_rounded) {
    const Operation operation = _i;
    for (RoundingMode mode = NEAREST_EVEN; mode <= (operation < LEAST ? UPWARD : NEAREST_EVEN); mode++) {
        check_arithmetic(operation, mode, (Variety){"f32", &F32, false});
        check_arithmetic(operation, mode, (Variety){"f64", &F64, false});
    }
    check_arithmetic(operation, NEAREST_EVEN, (Variety){"f32", &F32, true});
    if (operation >= DIV && operation <= RCP) return;
    check_arithmetic(operation, NEAREST_EVEN, (Variety){"f16", &F16, false});
    check_arithmetic(operation, NEAREST_EVEN, (Variety){"f16", &F16, true});
    if (operation >= FMA || rig_arch() >= 90)
        check_arithmetic(operation, NEAREST_EVEN, (Variety){"bf16", &BF16, false});
}
END_TEST

static const Variety HALVES[] = {{"f16", &F16, false}, {"bf16", &BF16, false}};

START_TEST(every_half_widens_exactly) {
    g_autofree char *snippet = g_strdup_printf("cvt.f32.%s d32, a16", HALVES[_i].type);
    Sample *samples = every_half();
    snippet_run(snippet, samples, ALL_HALVES);
    for (const Sample *it = samples; it < samples + ALL_HALVES; it++) {
        const uint64_t expected = float_round(&F32, float_value(HALVES[_i].format, it->a), NEAREST_EVEN);
        assert_sample(same_float(&F32, it->d, expected), snippet, *it, expected);
    }
}
END_TEST

typedef struct {
    const char *snippet;
    const FloatFormat *to, *from;
    RoundingMode mode;
    int arch;
    bool finite;
} Narrowing;

static const Narrowing NARROWINGS[] = {
    {"cvt.rn.f16.f32 d16, a32", &F16, &F32, NEAREST_EVEN, 80, false},
    {"cvt.rz.f16.f32 d16, a32", &F16, &F32, TOWARD_ZERO, 80, false},
    {"cvt.rm.f16.f32 d16, a32", &F16, &F32, DOWNWARD, 80, false},
    {"cvt.rp.f16.f32 d16, a32", &F16, &F32, UPWARD, 80, false},
    {"cvt.rn.f16.f64 d16, a64", &F16, &F64, NEAREST_EVEN, 80, false},
    {"cvt.rn.satfinite.f16.f32 d16, a32", &F16, &F32, NEAREST_EVEN, 80, true},
    {"cvt.rn.bf16.f32 d16, a32", &BF16, &F32, NEAREST_EVEN, 80, false},
    {"cvt.rz.bf16.f32 d16, a32", &BF16, &F32, TOWARD_ZERO, 80, false},
    {"cvt.rp.bf16.f64 d16, a64", &BF16, &F64, UPWARD, 90, false},
    {"cvt.rn.bf16x2.f32 t32, a32, b32; shr.u32 d32, t32, 16", &BF16, &F32, NEAREST_EVEN, 80, false},
    {"cvt.rn.satfinite.e4m3x2.f32 d16, b32, a32", &E4M3, &F32, NEAREST_EVEN, 89, true},
    {"cvt.rn.satfinite.e5m2x2.f32 t16, a32, b32; shr.u16 d16, t16, 8", &E5M2, &F32, NEAREST_EVEN, 89, true},
};

/* Every number of the narrow format, the midpoint to the next, and the wide numbers on either side of both. */
START_TEST(narrowing_is_right_at_every_boundary) {
    enum { PER_NUMBER = 5 };
    const Narrowing *it = &NARROWINGS[_i];
    if (rig_arch() < it->arch) return;
    const size_t numbers = (size_t)1 << float_bits(it->to), count = numbers * PER_NUMBER;
    g_autofree Sample *samples = g_new0(Sample, count);
    for (size_t bits = 0; bits < numbers; bits++) {
        const Real value = float_value(it->to, bits), next = float_value(it->to, bits + 1);
        const Real gap = isfinite(next) ? next - value : value - float_value(it->to, bits - 1);
        const uint64_t exact = float_round(it->from, value, NEAREST_EVEN),
                       middle = float_round(it->from, value + gap / 2, NEAREST_EVEN);
        const uint64_t around[PER_NUMBER] = {exact, exact + 1, middle - 1, middle, middle + 1};
        for (int i = 0; i < PER_NUMBER; i++)
            samples[bits * PER_NUMBER + i].a = around[i] & all_bits(float_bits(it->from));
    }
    snippet_run(it->snippet, samples, count);
    const Real most = it->finite ? float_value(it->to, float_round(it->to, DBL_MAX, TOWARD_ZERO)) : INFINITY;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const Real value = float_value(it->from, sample->a);
        const uint64_t expected = float_round(it->to, CLAMP(value, -most, most), it->mode);
        assert_sample(same_float(it->to, sample->d, expected), it->snippet, *sample, expected);
    }
}
END_TEST

START_TEST(every_pair_of_fp8_widens_exactly) {
    if (rig_arch() < 89) return;
    const FloatFormat *format = _i ? &E5M2 : &E4M3;
    const char *snippet = _i ? "cvt.rn.f16x2.e5m2x2 d32, a16" : "cvt.rn.f16x2.e4m3x2 d32, a16";
    Sample *samples = every_half();
    snippet_run(snippet, samples, ALL_HALVES);
    for (const Sample *it = samples; it < samples + ALL_HALVES; it++) {
        const uint64_t low = float_round(&F16, float_value(format, it->a % 256), NEAREST_EVEN);
        const uint64_t high = float_round(&F16, float_value(format, it->a / 256), NEAREST_EVEN);
        assert_sample(same_float(&F16, it->d % ALL_HALVES, low) && same_float(&F16, it->d >> 16, high), snippet, *it,
                      high << 16 | low);
    }
}
END_TEST

static const Variety FLOATS[] = {{"f16", &F16, false}, {"f32", &F32, false}, {"f64", &F64, false}};

typedef struct {
    int bits;
    bool is_signed;
} Integer;

static Real integer_value(Integer integer, uint64_t bits) {
    const Real value = bits & all_bits(integer.bits);
    return integer.is_signed && value >= ldexpl(1, integer.bits - 1) ? value - ldexpl(1, integer.bits) : value;
}

static void check_from_integer(Variety to, Integer from, RoundingMode mode) {
    g_autofree char *snippet = g_strdup_printf("cvt.%s.%s.%c%d d%d, a%d", MODES[mode], to.type,
                                               from.is_signed ? 's' : 'u', from.bits, float_bits(to.format), from.bits);
    Sample samples[SAMPLES / 4];
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        samples[i] =
            (Sample){.a = (uint64_t)((int64_t)random_bits(random) >> i % 64) * (UINT64_C(1) << i % 41) + i % 3};
    snippet_run(snippet, samples, G_N_ELEMENTS(samples));
    for (const Sample *it = samples; it < samples + G_N_ELEMENTS(samples); it++) {
        const uint64_t expected = float_round(to.format, integer_value(from, it->a), mode);
        assert_sample(it->d == expected, snippet, *it, expected);
    }
}

static void check_to_integer(Integer to, Variety from, RoundingMode mode) {
    static Real (*const TO_WHOLE[])(Real) = {rintl, truncl, floorl, ceill};
    g_autofree char *snippet = g_strdup_printf("cvt.%si.%c%d.%s d%d, a%d", MODES[mode], to.is_signed ? 's' : 'u',
                                               to.bits, from.type, to.bits, float_bits(from.format));
    const Real limit = ldexpl(1, to.bits - to.is_signed), least = to.is_signed ? -limit : 0;
    Sample *samples = awkward_samples(from.format);
    snippet_run(snippet, samples, SAMPLES / 4);
    for (const Sample *it = samples; it < samples + SAMPLES / 4; it++) {
        const Real whole = TO_WHOLE[mode](float_value(from.format, it->a));
        const Real for_nan = from.format == &F64 || to.bits == 64 ? ldexpl(1, to.bits - 1) : 0;
        const Real value = isnan(whole) ? for_nan : CLAMP(whole, least, limit - 1);
        const uint64_t expected = (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & all_bits(to.bits);
        assert_sample(it->d == expected, snippet, *it, expected);
    }
}

START_TEST(integers_and_floats_convert_in_every_mode) {
    for (int bits = 16; bits <= 64; bits *= 2) {
        for (int i = 0; i < 8; i++) {
            check_from_integer(FLOATS[_i], (Integer){bits, i % 2}, i / 2);
            check_to_integer((Integer){bits, i % 2}, FLOATS[_i], i / 2);
        }
    }
}
END_TEST

static Real saturated(Real x) { return x > 0 ? MIN(x, 1) : 0; }
static Real reciprocal_root(Real x) { return 1 / sqrtl(x); }

// clang-format off
#define CASES(X) \
    X("cvt.rni.f32.f32 d32, a32", rintl(a)) \
    X("cvt.rmi.f32.f32 d32, a32", floorl(a)) \
    X("cvt.rpi.ftz.f32.f32 d32, a32", ceill(flushed(&F32, a))) \
    X("cvt.sat.f32.f32 d32, a32", saturated(a)) \
    X("cvt.rna.tf32.f32 t32, a32; and.b32 d32, t32, 0xffffe000", float_value(&TF32, float_round(&TF32, a, NEAREST_AWAY))) \
    X("cvt.f64.f32 a64, a32; cvt.f64.f32 b64, b32; mul.f64 a64, a64, b64; cvt.rz.f32.f64 d32, a64", \
      float_value(&F32, float_round(&F32, a * b, TOWARD_ZERO))) \
    X("mul.sat.f32 d32, a32, b32", saturated(a * b)) \
    X("mul.f32 d32, a32, -0.5", a * -0.5) \
    X("neg.f32 d32, a32", -a) \
    X("abs.ftz.f32 d32, a32", fabsl(flushed(&F32, a))) \
    X("abs.f32 a32, a32; abs.f32 b32, b32; max.NaN.f32 d32, a32, b32", isunordered(a, b) ? NAN : MAX(fabsl(a), fabsl(b))) \
    X("copysign.f32 d32, b32, a32", isnan(b) ? SKIPPED : copysignl(a, b)) \
    X("set.lt.f32.f32 d32, a32, b32", a < b) \
    X("set.geu.f32.f32 d32, a32, b32", !(a < b)) \
    X("set.ne.f32.f32 d32, a32, b32", a < b || a > b) \
    X("set.nan.f32.f32 d32, a32, b32", isunordered(a, b)) \
    X("set.eq.ftz.f32.f32 d32, a32, 0f00000000", flushed(&F32, a) == 0) \
    X("testp.finite.f32 q, a32; selp.f32 d32, 1.0, 0.0, q", isfinite(a) != 0) \
    X("testp.subnormal.f32 q, a32; selp.f32 d32, 1.0, 0.0, q", a != 0 && flushed(&F32, a) == 0)
// clang-format on

#define SKIPPED LDBL_MAX
#define SNIPPET(snippet, value) snippet,
#define VALUE(snippet, value) (Real)(value),

static Real expected_of(size_t which, Real a, Real b) { return (Real[]){CASES(VALUE)}[which]; }

START_TEST(modifiers_and_comparisons_hold_for_special_values) {
    static const char *const SNIPPETS[] = {CASES(SNIPPET)};
    Sample *samples = awkward_samples(&F32);
    for (size_t which = 0; which < G_N_ELEMENTS(SNIPPETS); which++) {
        snippet_run(SNIPPETS[which], samples, SAMPLES);
        for (const Sample *it = samples; it < samples + SAMPLES; it++) {
            const Real value = expected_of(which, float_value(&F32, it->a), float_value(&F32, it->b));
            const uint64_t expected = float_round(&F32, value, NEAREST_EVEN);
            assert_sample(value == SKIPPED || same_float(&F32, it->d, expected), SNIPPETS[which], *it, expected);
        }
    }
}
END_TEST

START_TEST(approximations_keep_within_their_documented_error) {
    static const struct {
        const char *snippet;
        Real (*exact)(Real);
        Real relative, absolute, range;
    } APPROXIMATIONS[] = {
        {"ex2.approx.f32 d32, a32", exp2l, 0x1p-22, 0x1p-148, INFINITY},
        {"lg2.approx.f32 d32, a32", log2l, 0x1p-22, 0x1p-22, INFINITY},
        {"rsqrt.approx.f32 d32, a32", reciprocal_root, 0x1p-22, 0, INFINITY},
        {"sqrt.approx.f32 d32, a32", sqrtl, 0x1p-23, 0, INFINITY},
        {"tanh.approx.f32 d32, a32", tanhl, 0x1p-11, 0, INFINITY},
        {"sin.approx.f32 d32, a32", sinl, 0, 0x1p-20, M_PI},
        {"cos.approx.f32 d32, a32", cosl, 0, 0x1p-20, M_PI},
    };
    Sample *samples = awkward_samples(&F32);
    for (__auto_type form = APPROXIMATIONS; form < APPROXIMATIONS + G_N_ELEMENTS(APPROXIMATIONS); form++) {
        snippet_run(form->snippet, samples, SAMPLES);
        for (const Sample *it = samples; it < samples + SAMPLES; it++) {
            const Real a = float_value(&F32, it->a), exact = form->exact(a),
                       error = fabsl(float_value(&F32, it->d) - exact);
            const uint64_t expected = float_round(&F32, exact, NEAREST_EVEN);
            const bool near = isfinite(exact) && error <= form->relative * fabsl(exact) + form->absolute;
            assert_sample(fabsl(a) > form->range || near || same_float(&F32, it->d, expected), form->snippet, *it,
                          expected);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, arithmetic_is_correctly_rounded, 0, OPERATIONS);
    tcase_add_loop_test(tests, every_half_widens_exactly, 0, G_N_ELEMENTS(HALVES));
    tcase_add_loop_test(tests, narrowing_is_right_at_every_boundary, 0, G_N_ELEMENTS(NARROWINGS));
    tcase_add_loop_test(tests, every_pair_of_fp8_widens_exactly, 0, 2);
    tcase_add_loop_test(tests, integers_and_floats_convert_in_every_mode, 0, G_N_ELEMENTS(FLOATS));
    tcase_add_test(tests, modifiers_and_comparisons_hold_for_special_values);
    tcase_add_test(tests, approximations_keep_within_their_documented_error);
}
