/* examples/encoder, from its sweeps to its comparison with the reference. */
#include "harness/base/home.h"
#include "tests/support/support.h"

START_TEST(a_padded_two_layer_encoder_matches_the_reference) {
    require_tool("make");
    g_autofree char *root = g_get_current_dir(), *build = home_path("..");
    g_auto(Output) ran = run_shell(
        "cp examples/encoder/Makefile examples/encoder/model.h examples/encoder/*.c '%s' && MAKEFLAGS= make -C '%s' "
        "run ROOT='%s' BUILD='%s' BUDGET=2 %s",
        scratch_path(""), scratch_path(""), root, build, g_str_has_prefix(test_device(), "sim") ? "MODELLED=1" : "");
    assert_exit(ran, 0);
    assert_contains(ran.out, "every sequence matches the reference");
}
END_TEST

void add_tests(TCase *tests) { tcase_add_test(tests, a_padded_two_layer_encoder_matches_the_reference); }
