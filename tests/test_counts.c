#include "tests/support/support.h"

/* A copy that reads its input twice, an element at a time. */
static const char *write_op(const char *name, const char *passes) {
    scratch_file("twice.cu",
                 "extern \"C\" __global__ void twice(const volatile float *x, float *y, int count) {\n"
                 "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                 "    if (i < count) y[i] = fmaxf(x[i], x[i]);\n"
                 "}\n");
    scratch_file(
        "twice.c",
        "#include <fusetune/reference.h>\n"
        "#include <string.h>\n"
        "void reference(const ft_args *a) {\n"
        "    memcpy(ft_out(a, \"y\"), ft_in(a, \"x\"), sizeof(double) * ft_dim(a, \"R\") * ft_dim(a, \"N\"));\n"
        "}\n");
    g_autofree char *file = g_strconcat(name, ".json", NULL);
    g_autofree char *manifest = g_strdup_printf(
        "{'name': '%s', 'source': 'twice.cu', 'reference': 'twice.c', 'dims': ['R', 'N'], 'passes': '%s',"
        " 'valid': ['N < 2000'], 'shapes': [{'R': 16, 'N': 256}],"
        " 'tensors': {'x': {'role': 'in', 'shape': ['R', 'N']}, 'y': {'role': 'out', 'shape': ['R', 'N']}},"
        " 'launches': [{'kernel': 'twice', 'grid': ['ceil_div(R * N, 128)'], 'block': [128], 'args': ['x', 'y', 'R * "
        "N']}]}",
        name, passes);
    return scratch_file(file, g_strdelimit(manifest, "'", '"'));
}

static Output run_counts(const char *arguments) {
    require_simulator();
    return run_shell("'%s' scripts/counts.py --db '%s' --dtype f32 %s", require_tool("python3"),
                     scratch_path("counts.db"), arguments);
}

static void assert_matches(const char *text, const char *pattern) {
    ck_assert_msg(g_regex_match_simple(pattern, text, 0, 0), "no '%s' in: %s", pattern, text);
}

START_TEST(an_unstated_pass_is_a_miss) {
    g_autofree char *ops =
        g_strdup_printf("'%s' '%s'", write_op("stated", "N > 1 ? 1.5 : 1"), write_op("unstated", "1"));
    g_auto(Output) output = run_counts(ops);
    assert_exit(output, 0);
    assert_matches(output.out, "\nunstated .* 1.500 +1.500 +0% +0 +[0-9.]+ +bytes, 16-byte\n");
    assert_matches(output.out, "\nstated .* 1.500 +1.000 +0% +0 +[0-9.]+ +16-byte\n");
    assert_contains(output.out, "0 of 2 winners");
}
END_TEST

START_TEST(awkward_widths_keep_the_size_and_leave_out_what_is_refused) {
    g_autofree char *arguments = g_strdup_printf("--awkward '%s'", write_op("stated", "1.5"));
    g_auto(Output) output = run_counts(arguments);
    assert_exit(output, 0);
    assert_contains(output.out, "R=82 N=50");
    assert_contains(output.out, "R=4 N=1023");
    assert_contains(output.err, "left out");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_unstated_pass_is_a_miss);
    tcase_add_test(tests, awkward_widths_keep_the_size_and_leave_out_what_is_refused);
}
