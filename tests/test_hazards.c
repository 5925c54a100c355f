/* Faults that other libraries have shipped, each on the input that showed it. Those of tuners are in test_faults.c,
 * test_sweep.c, test_timing.c and test_compile.c, and those past 2^31 elements in `make test-large`. */
#include <math.h>

#include "tests/support/support.h"
#include "tuner/npy/npy.h"

static const struct {
    const char *fault, *call;
} SHAPES[] = {
    {"rows on grid.y", "layer_norm --dtype f16 --shape R=65536,N=8"},
    {"pairs, whose mean must round", "layer_norm --dtype f32 --shape R=65537,N=2 --seed 4"},
    {"a batch on grid.y", "batch_norm --dtype f32 --shape N=131072,C=1,S=1"},
    {"over 48 KB of shared memory",
     "pooling --dtype f16 --shape N=1,C=257,D=1,H=28,W=28 --attr layout=nhwc --attr kh=2 --attr kw=2"},
    {"an odd number of warps", "bias_dropout_residual_layer_norm --dtype f16 --shape R=3,N=3584"},
    {"the tail of later rows", "softmax --dtype f32 --shape B=1,H=1,Q=5,K=65537 --attr log=1 --without mask"},
    {"a vector wider than a thread's share", "softmax --dtype f16 --shape B=2,H=2,Q=64,K=64,M=64"},
    {"a loss without a gradient", "softmax_cross_entropy --dtype f32 --shape R=4,V=3 --without dx"},
    {"a thousand empty tensors", "adam --dtype f32 --shape N=3,K=1003"},
};

START_TEST(a_reported_shape_is_right) {
    g_auto(Output) output =
        run_fast_fusetune("check %s --pattern normal --spread 2 --device %s", SHAPES[_i].call, test_device());
    ck_assert_msg(output.code == EXIT_FINE && strstr(output.err, " 0 skipped"), "%s: %.1500s%.1500s", SHAPES[_i].fault,
                  output.out, output.err);
}
END_TEST

typedef double Formula(int64_t index);

/* The tensor is [1, ..., 1, rows, columns], or [columns]. */
static void give(const char *name, int rank, int64_t rows, int64_t columns, Formula *formula) {
    const int64_t extent[] = {1, 1, rows, columns};
    double *values = g_new(double, (size_t)(rows * columns));
    for (int64_t i = 0; i < rows * columns; i++) values[i] = formula(i);
    g_autoptr(GBytes) bytes = g_bytes_new_take(values, sizeof *values * (size_t)(rows * columns));
    g_autofree char *path = g_strdup_printf("in/%s.npy", name);
    ck_assert(npy_write(scratch_file(path, ""), DTYPE_F64, rank, extent + G_N_ELEMENTS(extent) - rank, bytes, NULL));
}

static Npy *run(const char *arguments, const char *folder, const char *name) {
    g_auto(Output) output = run_fast_fusetune("run %s --device %s --in '%s' --out '%s'", arguments, test_device(),
                                              scratch_path("in"), scratch_path(folder));
    assert_exit(output, EXIT_FINE);
    g_autofree char *path = g_strdup_printf("%s/%s.npy", folder, name);
    return npy_read(scratch_path(path), NULL);
}

static void expect_all(const Npy *array, double expected, double tolerance) {
    int64_t wrong = 0;
    for (int64_t i = 0; i < array->count; i++) wrong += !(fabsl(npy_element(array, i) - expected) <= tolerance);
    ck_assert_msg(wrong == 0, "%d are not %g; the first is %Lg", (int)wrong, expected, npy_element(array, 0));
}

static double zero(int64_t index G_GNUC_UNUSED) { return 0; }
static double one(int64_t index G_GNUC_UNUSED) { return 1; }
static double minus_twenty(int64_t index G_GNUC_UNUSED) { return -20; }
static double minus_ten_million(int64_t index G_GNUC_UNUSED) { return -1e7; }
static double eight_thousand(int64_t index G_GNUC_UNUSED) { return 8000; }
static double only_the_last(int64_t index) { return index == 299 ? 3 : -INFINITY; }

START_TEST(the_log_of_the_sum_survives_a_huge_maximum) {
    give("x", 4, 4, 3, minus_ten_million);
    g_autoptr(Npy) y = run("softmax --dtype f32 --attr log=1", "out", "y");
    expect_all(y, -log(3), 1e-6);
}
END_TEST

START_TEST(a_fully_masked_row_is_zero) {
    give("x", 4, 2, 50, one);
    give("mask", 3, 1, 50, one);
    g_autoptr(Npy) y = run("softmax --dtype f16", "out", "y");
    expect_all(y, 0, 0);
}
END_TEST

START_TEST(one_finite_logit_takes_all_the_weight) {
    give("x", 4, 1, 300, only_the_last);
    g_autoptr(Npy) y = run("softmax --dtype bf16", "out", "y");
    ck_assert(npy_element(y, 0) == 0 && npy_element(y, 298) == 0 && npy_element(y, 299) == 1);
}
END_TEST

START_TEST(padding_is_not_counted_as_a_logit_of_zero) {
    give("x", 2, 2, 1025, minus_twenty);
    give("label", 1, 1, 2, zero);
    g_autoptr(Npy) loss = run("softmax_cross_entropy --dtype f32", "out", "loss");
    expect_all(loss, log(1025), 1e-5);
}
END_TEST

START_TEST(a_total_loss_may_exceed_f16) {
    const int64_t rows = 40000, classes = 8;
    give("x", 2, rows, classes, zero);
    give("label", 1, 1, rows, zero);
    g_autoptr(Npy) total = run("softmax_cross_entropy --dtype f16", "out", "total");
    expect_all(total, (double)rows * log((double)classes), 0.1);
}
END_TEST

START_TEST(squares_are_not_taken_in_f16) {
    give("x", 2, 2, 100, eight_thousand);
    g_autoptr(Npy) y = run("rms_norm --dtype f16", "out", "y");
    expect_all(y, 1, 0);
}
END_TEST

static double every_f16(int64_t index) { return element_decode(DTYPE_F16, (uint64_t)index); }
static double every_bf16(int64_t index) { return element_decode(DTYPE_BF16, (uint64_t)index); }

static const char *const KINDS[] = {"sigmoid", "tanh", "softrelu", "elu", "gelu_erf", "gelu_tanh", "silu"};

START_TEST(an_activation_is_right_for_every_16_bit_value) {
    const Dtype dtype = _i % 2 ? DTYPE_F16 : DTYPE_BF16;
    const double relative = _i % 2 ? 0x1.01p-11 : 0x1.01p-8, absolute = 2e-6;
    give("x", 3, 1 << 16, 1, _i % 2 ? every_f16 : every_bf16);
    g_autofree char *call =
        g_strdup_printf("bias_activation --dtype %s --attr kind=%s", dtype_name(dtype), KINDS[_i / 2]);
    g_autofree char *by_reference = g_strconcat(call, " --reference", NULL);
    g_autoptr(Npy) got = run(call, "kernel", "y");
    g_autoptr(Npy) expected = run(by_reference, "reference", "y");

    int wrong = 0;
    for (int64_t i = 0; i < got->count; i++) {
        const long double a = npy_element(got, i), b = npy_element(expected, i);
        wrong += !(a == b || (isnan(a) && isnan(b)) || (isfinite(b) && fabsl(a - b) <= relative * fabsl(b) + absolute));
    }
    ck_assert_msg(wrong == 0, "%s: %d values are wrong", call, wrong);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_reported_shape_is_right, 0, G_N_ELEMENTS(SHAPES));
    tcase_add_test(tests, the_log_of_the_sum_survives_a_huge_maximum);
    tcase_add_test(tests, a_fully_masked_row_is_zero);
    tcase_add_test(tests, one_finite_logit_takes_all_the_weight);
    tcase_add_test(tests, padding_is_not_counted_as_a_logit_of_zero);
    tcase_add_test(tests, a_total_loss_may_exceed_f16);
    tcase_add_test(tests, squares_are_not_taken_in_f16);
    tcase_add_loop_test(tests, an_activation_is_right_for_every_16_bit_value, 0, 2 * G_N_ELEMENTS(KINDS));
}
