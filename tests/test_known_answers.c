/* Holds every op in the catalogue to answers that were found without it (tests/known_answers/README.md). */
#include <math.h>

#include "tests/support/support.h"
#include "tuner/npy/npy.h"

/* Relative to the expected value, or to 1 if that is smaller. */
static const double REFERENCE_TOLERANCE = 1e-9;
static const double KERNEL_TOLERANCE = 1e-3;

static bool agrees(long double value, long double expected, double tolerance) {
    if (isnan(expected)) return isnan(value);
    if (isinf(expected)) return value == expected;
    return fabsl(value - expected) <= tolerance * fmaxl(1.0L, fabsl(expected));
}

static Npy *read_array(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    Npy *array = npy_read(path, &error);
    assert_no_error(error);
    return array;
}

static void assert_same_array(const Npy *found, const Npy *expected, double tolerance) {
    g_autofree char *found_shape = npy_describe_shape(found->rank, found->extent);
    g_autofree char *expected_shape = npy_describe_shape(expected->rank, expected->extent);
    ck_assert_msg(g_str_equal(found_shape, expected_shape), "%s is %s, not %s", found->path, found_shape,
                  expected_shape);

    for (int64_t i = 0; i < expected->count; i++) {
        const long double value = npy_element(found, i), answer = npy_element(expected, i);
        if (agrees(value, answer, expected->kind == 'f' ? tolerance : 0.0)) continue;
        ck_abort_msg("%s: element %" G_GINT64_FORMAT " is %.12Lg, not %.12Lg", found->path, i, value, answer);
    }
}

static void assert_same_arrays(const char *found_folder, const char *expected_folder, double tolerance) {
    g_autoptr(GDir) answers = g_dir_open(expected_folder, 0, NULL);
    ck_assert_msg(answers, "%s is missing", expected_folder);
    int count = 0;
    for (const char *name; (name = g_dir_read_name(answers)); count++) {
        g_autoptr(Npy) found = read_array(found_folder, name);
        g_autoptr(Npy) expected = read_array(expected_folder, name);
        assert_same_array(found, expected, tolerance);
    }
    ck_assert_msg(count > 0, "%s is empty", expected_folder);
}

static char *attr_options(const char *folder) {
    g_autofree char *path = g_build_filename(folder, "attrs.txt", NULL);
    g_autofree char *text = NULL;
    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "%s is missing", path);

    GString *options = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", 0);
    for (char **line = lines; *line; line++) g_string_append_printf(options, " --attr '%s'", *line);
    return g_string_free(options, false);
}

/* The results go into the case's folder, under `label`. */
static void run_case(const char *op, const char *folder, const char *label, const char *options, double tolerance) {
    g_autofree char *attrs = attr_options(folder);
    g_autofree char *found = g_build_filename(folder, label, NULL);
    g_autofree char *expected = g_build_filename(folder, "out", NULL);
    g_auto(Output) output = run_fast_fusetune("run %s --in '%s/in' --out '%s' %s%s", op, folder, found, options, attrs);
    ck_assert_msg(output.code == 0, "%s: exit code %d\n%.2000s", found, output.code, output.err);
    assert_same_arrays(found, expected, tolerance);
}

static const char *unpack_cases(const char *op) {
    require_tool("xz");
    g_auto(Output) output =
        run_shell("tar -C '%s' -xJf tests/known_answers/cases.tar.xz --no-anchored %s/", scratch_path("."), op);
    ck_assert_msg(output.code == 0, "%s has no known answers: %.1000s", op, output.err);
    return scratch_path(op);
}

START_TEST(reference_and_default_kernel_give_the_known_answers) {
    g_auto(GStrv) catalogue = op_catalogue();
    const char *op = catalogue[_i], *root = unpack_cases(op);
    g_autofree char *on_device = g_strdup_printf("--device %s", test_device());

    g_autoptr(GDir) cases = g_dir_open(root, 0, NULL);
    int count = 0;
    for (const char *name; cases && (name = g_dir_read_name(cases)); count++) {
        g_autofree char *folder = g_build_filename(root, name, NULL);
        run_case(op, folder, "reference", "--reference", REFERENCE_TOLERANCE);
        run_case(op, folder, "kernel", on_device, KERNEL_TOLERANCE);
    }
    ck_assert_msg(count > 0, "%s has no known answers", op);
}
END_TEST

START_TEST(nothing_but_itself_agrees_with_nan_or_infinity) {
    ck_assert(agrees(NAN, NAN, 0.0) && agrees(-INFINITY, -INFINITY, 0.0));
    ck_assert(!agrees(NAN, 1.0, 1.0) && !agrees(1.0, NAN, 1.0));
    ck_assert(!agrees(INFINITY, 1.0, 1.0) && !agrees(1.0, INFINITY, 1.0) && !agrees(-INFINITY, INFINITY, 1.0));
}
END_TEST

void add_tests(TCase *tests) {
    g_auto(GStrv) catalogue = op_catalogue();
    tcase_add_loop_test(tests, reference_and_default_kernel_give_the_known_answers, 0, (int)g_strv_length(catalogue));
    tcase_add_test(tests, nothing_but_itself_agrees_with_nan_or_infinity);
}
