/* Three variants of each op and precision go through the battery. `make test-battery` takes every variant. */
#include "harness/check/split.h"
#include "tests/support/support.h"

START_TEST(the_default_and_a_spread_pass_the_battery) {
    g_auto(GStrv) names = op_catalogue();
    g_auto(Output) output = run_fast_fusetune("check %s --spread 3 --device %s --json", names[_i], test_device());
    assert_exit(output, EXIT_FINE);
    g_autoptr(json_t) lines = output_lines(&output);
    ck_assert_uint_gt(json_array_size(lines), 0);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        if (g_str_equal(json_string_value(json_object_get(line, "status")), "ok")) continue;
        /* Only a variant that needs that library may be skipped. */
        assert_contains(json_string_value(json_object_get(line, "detail")), "cuBLASLt");
    }
}
END_TEST

/* A GPU checks the full shapes in slices, which the simulator's cuts are too small to need. */
START_TEST(the_split_holds_at_every_shape) {
    g_auto(GStrv) names = op_catalogue();
    g_autoptr(GError) error = NULL;
    g_autoptr(Op) op = op_load(names[_i], &error);
    g_autoptr(GArray) calls = call_list_shapes(op, DTYPE_BF16, &error);
    const Reference *reference = reference_load(op, &error);
    assert_no_error(error);
    for (guint i = 0; i < calls->len; i++) {
        Tiling tiling;
        if (!split_choose(reference, &g_array_index(calls, Call, i), 1, &tiling, &error) && error->domain == REFUSAL)
            g_clear_error(&error);
        assert_no_error(error);
    }
}
END_TEST

void add_tests(TCase *tests) {
    g_auto(GStrv) names = op_catalogue();
    tcase_add_loop_test(tests, the_split_holds_at_every_shape, 0, (int)g_strv_length(names));
    tcase_add_loop_test(tests, the_default_and_a_spread_pass_the_battery, 0, (int)g_strv_length(names));
}
