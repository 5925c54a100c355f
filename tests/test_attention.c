/* What attention promises beyond the battery: work that follows the layout, and calls that have broken other kernels.
 */
#include <math.h>

#include "tests/support/support.h"
#include "tuner/npy/npy.h"

static const char *const OPS[] = {"block_sparse_attention", "block_sparse_attention_backward"};

/* A block as high as the tile of queries, and one of a single strip, which must be gathered to fill a step. */
static const struct {
    const char *variant, *dense;
} SPARSE_CALLS[] = {
    {"--config design=exact --attr block=64", "--without layout"},
    {"--config design=exact,WARPS=1 --attr block=16", "--recipe full"},
};

static json_t *profile(const char *op, const char *variant, const char *layout) {
    g_auto(Output) output =
        run_fast_fusetune("profile %s --dtype bf16 --shape B=1,H=1,L=4096,D=64 %s %s --json --device sim --db '%s'", op,
                          variant, layout, scratch_path("none.db"));
    assert_exit(output, EXIT_FINE);
    g_autoptr(json_t) lines = output_lines(&output);
    return json_incref(json_array_get(lines, 0));
}

static double count(const json_t *counts, const char *name) {
    const json_t *value = json_object_get(counts, name);
    ck_assert_msg(json_is_number(value), "the profile has no '%s'", name);
    return json_number_value(value);
}

START_TEST(a_tenth_of_the_blocks_cost_under_15_percent_of_dense) {
    static const char *const work[] = {"instructions", "tensor_instructions", "bytes_moved"};
    static const char *const waste[] = {"spill_bytes", "local_bytes", "bank_conflicts"};
    require_simulator();
    const char *op = OPS[_i % 2], *variant = SPARSE_CALLS[_i / 2].variant;
    g_autoptr(json_t) sparse = profile(op, variant, "--recipe tenth");
    g_autoptr(json_t) dense = profile(op, variant, SPARSE_CALLS[_i / 2].dense);

    for (size_t i = 0; i < G_N_ELEMENTS(work); i++) {
        const double share = count(sparse, work[i]) / count(dense, work[i]);
        ck_assert_msg(share < 0.15, "%s %s: %s are %.3f of dense", op, variant, work[i], share);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(waste); i++) {
        ck_assert_msg(count(sparse, waste[i]) == 0, "%s %s has %s", op, variant, waste[i]);
    }
}
END_TEST

/* With inputs around 1000, this scale makes every score about -128. A key past L that scored 0 would take all the
 * weight, and its probability in the backward pass would overflow. */
#define NEGATIVE_SCORES "--pattern plus --attr scale=-2e-6"
#define ONE_KEY "--dtype f16 --pattern normal --attr causal=1 --without layout --with mask --recipe one_key"

static const char *const HAZARDS[] = {
    /* pytorch#153799: NaN gradients from a ragged last block. */
    "--config design=exact --dtype bf16 --shape B=1,H=1,L=1025,D=64 --attr causal=1 --attr block=64 " NEGATIVE_SCORES,
    /* flashinfer#5090: the zeros that fill a last tile of keys get weight. */
    "--config design=exact --dtype bf16 --shape B=1,H=1,L=70,D=64 --without layout " NEGATIVE_SCORES,
    /* flash-attention#443: NaN dq where the queries have a single key. */
    "--config design=exact --shape B=1,H=1,L=76,D=32 --shape B=1,H=1,L=34,D=32 --shape B=1,H=1,L=146,D=32 " ONE_KEY,
    /* Steps that are gathered from more than one look at the layout, with dropout. */
    "--config design=exact,WARPS=1 --dtype bf16 --pattern normal --shape B=1,H=1,L=595,D=64 --attr p=0.25",
    /* Scores of 3e7, whose differences f32 cannot hold. */
    "--config design=padded --dtype f32 --pattern plus --shape B=1,H=100,L=3,D=1023 --without layout",
};

/* `check` also runs each call twice, and wants the same bits. */
START_TEST(a_hazard_gives_the_references_answer) {
    g_auto(Output) output = run_fast_fusetune("check %s %s --device %s", OPS[_i % 2], HAZARDS[_i / 2], test_device());
    assert_exit(output, EXIT_FINE);
    assert_contains(output.err, " ok, 0 failing, 0 skipped");
}
END_TEST

static void write_number(const char *name, double value) {
    const int64_t extent[] = {1, 1, 1, 1};
    g_autoptr(GBytes) bytes = g_bytes_new(&value, sizeof value);
    g_autoptr(GError) error = NULL;
    npy_write(scratch_file(name, ""), DTYPE_F64, G_N_ELEMENTS(extent), extent, bytes, &error);
    assert_no_error(error);
}

START_TEST(a_key_that_is_not_finite_is_refused) {
    write_number("in/q.npy", 1.0);
    write_number("in/k.npy", INFINITY);
    write_number("in/v.npy", 1.0);
    g_auto(Output) output = run_fast_fusetune("run block_sparse_attention --reference --in '%s' --out '%s'",
                                              scratch_path("in"), scratch_path("out"));
    assert_exit(output, EXIT_BAD_INPUT);
    assert_contains(output.err, "k must be finite");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_tenth_of_the_blocks_cost_under_15_percent_of_dense, 0, 2 * G_N_ELEMENTS(SPARSE_CALLS));
    tcase_add_loop_test(tests, a_hazard_gives_the_references_answer, 0, 2 * G_N_ELEMENTS(HAZARDS));
    tcase_add_test(tests, a_key_that_is_not_finite_is_refused);
}
