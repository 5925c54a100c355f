/* Three variants of each op and precision go through the battery. `make test-battery` takes every variant. */
#include "harness/op/op.h"
#include "tests/support/support.h"

START_TEST(the_default_and_a_spread_pass_the_battery) {
    g_auto(GStrv) names = op_catalogue();
    g_auto(Output) output = run_fast_fusetune("check %s --spread 3 --device %s", names[_i], test_device());
    assert_exit(output, EXIT_FINE);
    assert_contains(output.err, " ok, 0 failing, 0 skipped");
}
END_TEST

void add_tests(TCase *tests) {
    g_auto(GStrv) names = op_catalogue();
    tcase_add_loop_test(tests, the_default_and_a_spread_pass_the_battery, 0, (int)g_strv_length(names));
}
