/* The commands `run` and `profile`. */
#include <glib/gstdio.h>

#include "tests/support/support.h"
#include "tuner/npy/npy.h"

#define EXPAND "tests/ops/expand/op.json"
#define DOUBLES(...) \
    (const double[]) { __VA_ARGS__ }

static const char *const RUNNERS[] = {"--reference", "--config BLOCK=64"};

static const char *npy_path(const char *folder, const char *name) {
    g_autofree char *relative = g_strdup_printf("%s/%s.npy", folder, name);
    return scratch_path(relative);
}

/* A vector has 0 columns. */
static void put(const char *name, int64_t rows, int64_t columns, const double *values) {
    g_mkdir(scratch_path("in"), 0777);
    g_autoptr(GBytes) data = g_bytes_new(values, rows * MAX(columns, 1) * sizeof *values);
    ck_assert(npy_write(npy_path("in", name), DTYPE_F64, columns ? 2 : 1, (int64_t[]){rows, columns}, data, NULL));
}

static void put_usual(void) {
    put("offsets", 3, 0, DOUBLES(0, 1, 3));
    put("x", 2, 6, DOUBLES(1, 2, 0, 0, 0, 0, 3, 4, 0, 0, 0, 0));
}

static Output run_expand(const char *options) {
    return run_fusetune("run " EXPAND " --device %s --in %s --out %s %s", test_device(), scratch_path("in"),
                        scratch_path("out"), options);
}

static void assert_written(const char *name, char kind, const char *shape, const double *values) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Npy) array = npy_read(npy_path("out", name), &error);
    assert_no_error(error);
    g_autofree char *found = npy_describe_shape(array->rank, array->extent);
    ck_assert_str_eq(found, shape);
    ck_assert_int_eq(array->kind, kind);
    for (int64_t i = 0; i < array->count; i++) ck_assert_ldouble_eq(npy_element(array, i), values[i]);
}

static bool is_written(const char *name) { return g_file_test(npy_path("out", name), G_FILE_TEST_EXISTS); }

static void assert_refused(const char *options, const char *message) {
    g_auto(Output) output = run_expand(options);
    assert_exit(output, EXIT_BAD_INPUT);
    assert_contains(output.err, message);
    ck_assert(!g_file_test(scratch_path("out"), G_FILE_TEST_EXISTS));
}

START_TEST(dims_come_from_the_files_and_every_output_is_written) {
    put_usual();
    put("bias", 2, 0, DOUBLES(10, 20));
    put("calls", 1, 0, DOUBLES(41));
    g_auto(Output) output = run_expand(RUNNERS[_i]);
    assert_exit(output, EXIT_FINE);
    assert_written("y", 'f', "(3, 2)", DOUBLES(11, 22, 13, 24, 13, 24));
    assert_written("calls", 'i', "(1,)", DOUBLES(42));
    assert_written("sizes", 'i', "(2,)", DOUBLES(1, 2));
    assert_written("biased", 'u', "(1,)", DOUBLES(1));
}
END_TEST

START_TEST(attrs_come_from_a_file_and_then_the_command_line) {
    put("offsets", 3, 0, DOUBLES(0, 1, 2));
    put("x", 3, 2, DOUBLES(1, 2, 3, 4, 5, 6));
    scratch_file("in/attrs.txt", "\ufeff# a title\r\n\r\n layout = columns \r\ngain=5");
    g_auto(Output) output = run_expand("--attr gain=-2 --without sizes");
    assert_exit(output, EXIT_FINE);
    assert_written("y", 'f', "(2, 1)", DOUBLES(-2, -4));
    ck_assert(!is_written("sizes"));
}
END_TEST

START_TEST(what_is_passed_over_is_mentioned) {
    put_usual();
    put("Bias", 2, 0, DOUBLES(10, 20));
    g_auto(Output) output = run_expand("--reference");
    assert_exit(output, EXIT_FINE);
    assert_contains(output.err, "'Bias.npy' is not used");
    assert_contains(output.err, "'biased' is not written");
    ck_assert(is_written("sizes") && !is_written("biased") && !is_written("calls"));
}
END_TEST

START_TEST(the_reference_sees_rounded_inputs_only_if_asked) {
    put("offsets", 2, 0, DOUBLES(0, 2));
    put("x", 1, 6, DOUBLES(0.1, 1e5, 0, 0, 0, 0));
    g_auto(Output) exact = run_expand("--reference");
    assert_written("y", 'f', "(2, 2)", DOUBLES(0.1, 1e5, 0.1, 1e5));
    g_auto(Output) rounded = run_expand("--reference --dtype f16");
    assert_written("y", 'f', "(2, 2)", DOUBLES(0x1.998p-4, INFINITY, 0x1.998p-4, INFINITY));
    assert_contains(rounded.err, "1 of its values are too large for f16");
}
END_TEST

START_TEST(files_that_do_not_fit_the_op_are_explained) {
    assert_refused("", "cannot read the folder");
    put("offsets", 3, 0, DOUBLES(0, 1, 3));
    assert_refused("", "needs the input 'x'");
    put("x", 6, 0, DOUBLES(1, 2, 3, 4, 5, 6));
    assert_refused("", "x.npy: its shape is (6,), but 'x' has 2 axes");
    put("x", 2, 2, DOUBLES(1, 2, 3, 4));
    assert_refused("", "x.npy: its shape is (2, 2), but 'x' is (2, 3)");
    put_usual();
    put("offsets", 3, 0, DOUBLES(0, 1.5, 3));
    assert_refused("", "offsets.npy: the element at (1,) is 1.5");
    put("offsets", 3, 0, DOUBLES(0, -1, 3));
    assert_refused("", "offsets");
    put("offsets", 3, 0, DOUBLES(0, 1, 2e9));
    assert_refused("", "more than the limit");
}
END_TEST

START_TEST(options_that_do_not_fit_the_op_are_explained) {
    put_usual();
    assert_refused("--with bias", "there is no");
    assert_refused("--with biased", "has(bias)");
    assert_refused("--dtype bf16", "bf16");
    assert_refused("--shape Q=1", "Q");
    assert_refused("--config BLOCK=48", "is not legal");
    scratch_file("in/attrs.txt", "gain=2\ngain=3\n");
    assert_refused("", "attrs.txt:2: 'gain' is given twice");
    scratch_file("in/attrs.txt", "\ngain=1,5\n");
    assert_refused("", "attrs.txt:2: ");
}
END_TEST

START_TEST(an_input_is_never_overwritten) {
    put_usual();
    put("calls", 1, 0, DOUBLES(41));
    g_auto(Output) output = run_fusetune("run " EXPAND " --in %s --out %s/.", scratch_path("in"), scratch_path("in"));
    assert_exit(output, EXIT_BAD_INPUT);
    assert_contains(output.err, "'calls' would be overwritten");
}
END_TEST

START_TEST(a_kernel_that_faults_writes_nothing) {
    put("x", 2, 0, DOUBLES(1, 2));
    g_auto(Output) output = run_fusetune("run tests/ops/advance/op.json --config STRAY=1 --device %s --in %s --out %s",
                                         test_device(), scratch_path("in"), scratch_path("out"));
    assert_exit(output, EXIT_FINDING);
    assert_contains(output.err, "STRAY=1");
    ck_assert(!is_written("y"));
}
END_TEST

static json_t *profile_line(const char *options) {
    g_auto(Output) output = run_fusetune("profile examples/unit_rows/op.json --device sim --db %s --json %s",
                                         scratch_path("store.db"), options);
    assert_exit(output, EXIT_FINE);
    g_autoptr(json_t) lines = output_lines(&output);
    ck_assert_int_eq(json_array_size(lines), 1);
    return json_incref(json_array_get(lines, 0));
}

static json_int_t figure(const json_t *line, const char *name) {
    ck_assert_msg(json_is_integer(json_object_get(line, name)), "no %s", name);
    return json_integer_value(json_object_get(line, name));
}

START_TEST(a_profile_counts_a_second_read_and_a_small_tensor_once) {
    const json_int_t matrix_bytes = 8192LL * 1024 * 2, gain_bytes = 1024LL * 2;
    g_autoptr(json_t) plain = profile_line("--dtype bf16 --shape rows=8192,cols=1024");
    g_autoptr(json_t) wide = profile_line("--dtype bf16 --shape rows=8192,cols=1024 --config VEC=8");
    ck_assert_str_eq(json_string_value(json_object_get(plain, "origin")), "default");
    ck_assert_int_eq(figure(wide, "bytes_min"), 2 * matrix_bytes + gain_bytes);
    ck_assert_double_eq_tol(figure(wide, "bytes_moved"), 3 * matrix_bytes + gain_bytes, 0.005 * matrix_bytes);
    ck_assert_int_lt(figure(wide, "instructions"), figure(plain, "instructions"));
    ck_assert_int_gt(figure(wide, "registers"), 0);
    ck_assert_int_eq(figure(wide, "spill_bytes"), 0);
}
END_TEST

START_TEST(a_profile_is_of_the_stored_winner) {
    g_auto(Output) sweep = run_fast_fusetune(
        "sweep examples/unit_rows/op.json --device sim --db %s --json --dtype f32 --shape rows=8,cols=3 --budget 2",
        scratch_path("store.db"));
    assert_exit(sweep, EXIT_FINE);
    g_autoptr(json_t) winners = output_lines(&sweep);
    g_autoptr(json_t) line = profile_line("--dtype f32 --shape rows=8,cols=3");
    ck_assert_str_eq(json_string_value(json_object_get(line, "origin")), "winner");
    ck_assert(json_equal(json_object_get(line, "config"), json_object_get(json_array_get(winners, 0), "config")));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, dims_come_from_the_files_and_every_output_is_written, 0, G_N_ELEMENTS(RUNNERS));
    tcase_add_test(tests, attrs_come_from_a_file_and_then_the_command_line);
    tcase_add_test(tests, what_is_passed_over_is_mentioned);
    tcase_add_test(tests, the_reference_sees_rounded_inputs_only_if_asked);
    tcase_add_test(tests, files_that_do_not_fit_the_op_are_explained);
    tcase_add_test(tests, options_that_do_not_fit_the_op_are_explained);
    tcase_add_test(tests, an_input_is_never_overwritten);
    tcase_add_test(tests, a_kernel_that_faults_writes_nothing);
    tcase_add_test(tests, a_profile_counts_a_second_read_and_a_small_tensor_once);
    tcase_add_test(tests, a_profile_is_of_the_stored_winner);
}
