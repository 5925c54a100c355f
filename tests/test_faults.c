/* Proves the checker: every planted fault is caught with default settings, and the same kernels pass without one. */
#include "tests/faults/faults.h"
#include "tests/support/support.h"

typedef struct {
    const char *name, *op;
    unsigned precisions;
    int device;
} Planted;

#define ROW(name, op, precisions, device) [name] = {#name, #op, precisions, device},
static const Planted PLANTED[FAULT_COUNT] = {PLANTED_FAULTS(ROW)};
#undef ROW

static const char *const OPS[] = {"norm", "softmax", "step"};

static unsigned precision_bit(const char *dtype) {
    return g_str_equal(dtype, "f32") ? IN_F32 : g_str_equal(dtype, "f16") ? IN_F16 : IN_BF16;
}

static const char *text_of(const json_t *line, const char *key) {
    return json_string_value(json_object_get(line, key));
}

START_TEST(a_planted_fault_is_caught_wherever_it_changes_the_result) {
    const Planted *fault = &PLANTED[_i];
    if (fault->device == ON_SIMULATOR) require_simulator();
    g_auto(Output) output = run_fast_fusetune("check tests/faults/%s.json --config FAULT=%d --device %s --json",
                                              fault->op, _i, test_device());
    g_autoptr(json_t) lines = output_lines(&output);
    ck_assert_msg(json_array_size(lines) == 3, "%s: %s", fault->name, output.err);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        const char *status = text_of(line, "status"), *dtype = text_of(line, "dtype");
        const bool caught = g_strv_contains((const char *[]){"wrong", "fault", "timeout", NULL}, status);
        ck_assert_msg(fault->precisions & precision_bit(dtype) ? caught : g_str_equal(status, "ok"),
                      "%s in %s is %s: %s", fault->name, dtype, status, text_of(line, "detail"));
    }
    assert_exit(output, EXIT_FINDING);
}
END_TEST

START_TEST(without_a_fault_the_kernel_passes) {
    g_auto(Output) output = run_fast_fusetune("check tests/faults/%s.json --config FAULT=0 --seed %d --device %s",
                                              OPS[_i], _i + 2, test_device());
    assert_exit(output, EXIT_FINE);
    assert_contains(output.err, "3 ok");
}
END_TEST

/* One of these rows holds two close numbers, whose normalised values feel the rounding of their mean but no input
 * noise. */
START_TEST(the_rounding_of_a_marked_mean_is_allowed_for) {
    g_auto(Output) output = run_fast_fusetune(
        "check tests/faults/norm.json --dtype f32 --shape rows=65537,cols=2 "
        "--config THREADS=32,FAULT=0 --pattern normal --seed 4 --device %s",
        test_device());
    assert_exit(output, EXIT_FINE);
}
END_TEST

static const struct {
    Fault fault;
    const char *status, *words[3];
} EXPLANATIONS[] = {
    {DOES_NOTHING, "wrong", {"y: 1 of 1 elements are wrong", "y[0, 0]", "never written"}},
    {UNBIASED_VARIANCE, "wrong", {"expected", "tolerance", "planted_norm f16 THREADS=64,FAULT=12 at rows=3,cols=7"}},
    {ONE_PASS_VARIANCE, "wrong", {"pattern plus", "only on an extreme pattern", "\"range\": [-8, 8]"}},
    {GRID_NOT_STRIDED, "wrong", {"planned with sms=2", "rows=261", "pattern normal"}},
    {INPUT_OVERWRITTEN, "wrong", {"the input x was changed", "", ""}},
    {STORE_PAST_END, "fault", {"out of bounds", "thread", "norm.cu:"}},
    {NO_BARRIER_BEFORE_REUSE, "fault", {"race", "thread", "norm.cu:"}},
    {ENDLESS_LOOP, "timeout", {"endless loop", "thread", "norm_rows"}},
    {DIFFERS_FROM_RUN_TO_RUN, "wrong", {"a second run gave another norm", "\"atomics\": true", ""}},
};

START_TEST(a_failure_explains_itself_and_its_command_repeats_it) {
    require_simulator();
    const Fault fault = EXPLANATIONS[_i].fault;
    g_auto(Output) output = run_fusetune("check tests/faults/%s.json --config FAULT=%d --dtype f16 --device sim --json",
                                         PLANTED[fault].op, fault);
    g_autoptr(json_t) lines = output_lines(&output);
    const char *detail = text_of(json_array_get(lines, 0), "detail");
    ck_assert_str_eq(text_of(json_array_get(lines, 0), "status"), EXPLANATIONS[_i].status);
    for (size_t i = 0; i < G_N_ELEMENTS(EXPLANATIONS[_i].words); i++)
        assert_contains(detail, EXPLANATIONS[_i].words[i]);

    const char *const marker = "repeat with: fusetune ";
    const char *command = strstr(detail, marker) + strlen(marker);
    g_auto(Output) again = run_fast_fusetune("%.*s --json", (int)strcspn(command, "\n"), command);
    g_autoptr(json_t) repeated = output_lines(&again);
    ck_assert(g_str_has_prefix(detail, text_of(json_array_get(repeated, 0), "detail")));
    assert_exit(again, EXIT_FINDING);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_planted_fault_is_caught_wherever_it_changes_the_result, NO_FAULT + 1, FAULT_COUNT);
    tcase_add_loop_test(tests, without_a_fault_the_kernel_passes, 0, G_N_ELEMENTS(OPS));
    tcase_add_test(tests, the_rounding_of_a_marked_mean_is_allowed_for);
    tcase_add_loop_test(tests, a_failure_explains_itself_and_its_command_repeats_it, 0, G_N_ELEMENTS(EXPLANATIONS));
}
