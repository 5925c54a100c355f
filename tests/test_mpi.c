/* Runs examples/sharded_layer_norm, which holds the sharded stages to layer_norm on whole rows. */
#include "tests/support/support.h"

static void sweep(const char *store, const char *ops, const char *shape) {
    g_auto(Output) output = run_fast_fusetune("sweep %s --dtype f32 --shape %s --budget 1 --device %s --db '%s'", ops,
                                              shape, test_device(), store);
    assert_exit(output, 0);
}

static void generate_header(void) {
    const char *store = scratch_path("store.db");
    sweep(store, "layer_norm layer_norm_backward sharded_layer_norm_stats sharded_layer_norm_backward_stats",
          "R=8,N=64");
    sweep(store, "sharded_layer_norm_apply sharded_layer_norm_backward_apply", "R=8,N=64,P=2");
    g_auto(Output) dispatch =
        run_fast_fusetune("dispatch --modelled --db '%s' -o '%s'", store, scratch_path("tuned.h"));
    assert_exit(dispatch, 0);
}

/* The simulator has the driver's name, so a program that is linked with it finds a real driver unless told otherwise.
 */
static const char *build_example(void) {
    const char *program = scratch_path("sharded_layer_norm");
    g_auto(Output) output = run_shell(
        "mpicc -std=c11 -Wall -Wextra -Werror examples/sharded_layer_norm/*.c -I'%s' -isystem build/cuda/include "
        "build/sim/libcuda.so.1 -lm -o '%s'",
        scratch_path("."), program);
    assert_exit(output, 0);
    return program;
}

/* All ranks are on this machine, so they need shared memory and no network. */
static Output run_ranks(const char *program, int ranks, const char *arguments) {
    return run_shell(
        "%s mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
        "--mca oob_tcp_if_include lo -n %d '%s' %s",
        g_str_has_prefix(test_device(), "sim") ? "LD_LIBRARY_PATH=build/sim" : "", ranks, program, arguments);
}

START_TEST(shards_match_whole_rows) {
    require_tool("mpicc");
    require_tool("mpirun");
    generate_header();
    const char *program = build_example();

    static const struct {
        int ranks;
        const char *arguments;
    } runs[] = {
        {1, "9 1024 1000"}, {2, "9 1023 0"}, {3, "9 1024 1000"}, {4, "9 2050 1000"}, {4, "5 7 0"}, /* rank 0 is idle */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_auto(Output) output = run_ranks(program, runs[i].ranks, runs[i].arguments);
        assert_exit(output, 0);
        assert_contains(output.out, "the shards match");
    }
}
END_TEST

void add_tests(TCase *tests) { tcase_add_test(tests, shards_match_whole_rows); }
