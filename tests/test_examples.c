/* The kernels under examples/, each tuned as it stands. */
#include "harness/base/home.h"
#include "tests/support/support.h"

static const char *store(void) { return scratch_path("fusetune.db"); }

/* Every variant that was tried must be right. Returns the winner. */
static json_t *tune(const char *example, const char *options) {
    g_auto(Output) swept = run_fast_fusetune("sweep examples/%s/op.json %s --device %s --db %s --json", example,
                                             options, test_device(), store());
    assert_exit(swept, 0);
    g_autoptr(json_t) winners = output_lines(&swept);
    ck_assert_uint_eq(json_array_size(winners), 1);
    ck_assert(json_number_value(json_object_get(json_array_get(winners, 0), "time_us")) > 0);
    ck_assert_msg(!g_regex_match_simple("wrong|fault|compile_error", swept.err, 0, 0), "%.3000s", swept.err);
    return json_incref(json_array_get(winners, 0));
}

static int param(const json_t *winner, const char *name) {
    return (int)json_integer_value(json_object_get(json_object_get(winner, "config"), name));
}

START_TEST(a_file_with_host_code_is_tuned_and_built_against_its_configs) {
    const char *nvcc = require_tool("nvcc");
    g_autoptr(json_t) winner = tune("strided_norm", "--dtype f16 --shape tokens=64,hidden=4096 --budget 3");
    g_auto(Output) dispatched =
        run_fusetune("dispatch --configs-only --modelled --db %s -o %s", store(), scratch_path("tuned.h"));
    assert_exit(dispatched, 0);

    const char *program = scratch_path("main");
    g_autofree char *libraries = home_path("cuda/lib64");
    g_auto(Output) built = run_shell("cd examples/strided_norm && '%s' -arch=sm_80 -Iinclude -I%s -L'%s' main.cu -o %s",
                                     nvcc, scratch_path(""), libraries, program);
    assert_exit(built, 0);
    g_auto(Output) found = run_shell("grep -q rms_norm_kernelI6__halfLi%dELi%dE %s", param(winner, "BLOCK_THREADS"),
                                     param(winner, "VEC"), program);
    assert_exit(found, 0);

    /* The simulator is a driver, and does not carry CUDA's runtime. */
    if (g_str_has_prefix(test_device(), "sim")) return;
    g_auto(Output) ran = run_shell("%s", program);
    assert_contains(ran.out, "the last output is 2\n");
}
END_TEST

START_TEST(a_convolution_is_tuned_against_a_naive_kernel) {
    g_autoptr(json_t) winner = tune("convolution", "--shape height=100,width=300 --budget 5");
    g_autofree char *text = json_dumps(winner, 0);
    assert_contains(text, "the reference is a CUDA kernel");
}
END_TEST

START_TEST(a_launch_may_take_more_than_48_kb_of_shared_memory) {
    g_auto(Output) output = run_fast_fusetune(
        "check examples/convolution/op.json --shape height=70,width=270 --device %s "
        "--config block_size_x=128,block_size_y=8,tile_size_x=2,tile_size_y=6",
        test_device());
    assert_exit(output, 0);
    assert_contains(output.out, "ok ");
}
END_TEST

START_TEST(quantised_blocks_are_tuned_through_a_struct) {
    g_autoptr(json_t) winner = tune("quantised_matvec", "--shape rows=300,blocks=40 --budget 5");
    ck_assert_int_gt(param(winner, "WORDS"), 0);
}
END_TEST

START_TEST(the_plain_example_is_tuned) {
    g_autoptr(json_t) winner = tune("unit_rows", "--dtype bf16 --shape rows=512,cols=768 --budget 5");
    ck_assert_int_gt(param(winner, "BLOCK"), 0);
}
END_TEST

/* Each fault is one that only the example's special feature can reveal. */
static const struct {
    const char *example, *edit, *options;
} FAULTS[] = {
    {"strided_norm", "s/blockIdx.x \\* input_stride/blockIdx.x * hidden/", "--dtype f16 --config VEC=1"},
    {"convolution", "s|filter\\[tap / FILTER\\]\\[tap % FILTER\\]|filter[tap % FILTER][tap / FILTER]|",
     "--config use_shared=1"},
    {"quantised_matvec", "s/packed >> 4/packed >> 3/", "--config WORDS=1"},
};

START_TEST(a_planted_fault_is_found) {
    if (_i == 0) require_tool("nvcc");
    const char *copy = scratch_path("copy");
    g_auto(Output) edited =
        run_shell("cp -r examples/%s %s && sed -i '%s' %s/*.cu", FAULTS[_i].example, copy, FAULTS[_i].edit, copy);
    assert_exit(edited, 0);
    g_auto(Output) output =
        run_fast_fusetune("check %s/op.json %s --device %s", copy, FAULTS[_i].options, test_device());
    assert_exit(output, EXIT_FINDING);
    ck_assert_ptr_null(strstr(output.out, "compile_error"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_file_with_host_code_is_tuned_and_built_against_its_configs);
    tcase_add_test(tests, a_convolution_is_tuned_against_a_naive_kernel);
    tcase_add_test(tests, a_launch_may_take_more_than_48_kb_of_shared_memory);
    tcase_add_test(tests, quantised_blocks_are_tuned_through_a_struct);
    tcase_add_test(tests, the_plain_example_is_tuned);
    tcase_add_loop_test(tests, a_planted_fault_is_found, 0, G_N_ELEMENTS(FAULTS));
}
