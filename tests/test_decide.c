#include <math.h>

#include "tests/support/support.h"
#include "tuner/regress/counts.h"
#include "tuner/regress/decide.h"

/* A machine that drifts, throttles now and then and has outliers, with `deviation` of noise on top. */
typedef struct {
    GRand *random;
    double deviation, level;
} Machine;

static double sample(Machine *machine) {
    machine->level *= g_rand_double_range(machine->random, 0.997, 1.003);
    if (g_rand_double(machine->random) < 0.01) machine->level = g_rand_double_range(machine->random, 1, 1.3);
    const double outlier = g_rand_double(machine->random) < 0.03 ? 3 : 1;
    return machine->level * outlier * exp(g_rand_double_range(machine->random, -1, 1) * sqrt(3) * machine->deviation);
}

static int count_verdicts(double deviation, double slowdown, int cases, Verdict verdict) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Machine machine = {random, deviation, 1};
    int count = 0;
    for (int i = 0; i < cases; i++) {
        Decision decision = decision_start(DECIDE_DEFAULT_THRESHOLD, DECIDE_DEFAULT_BUDGET);
        for (int wanted = DECIDE_BATCH; wanted > 0; wanted = decision_wanted(&decision)) {
            for (int pair = 0; pair < wanted; pair++) {
                const double before = sample(&machine);
                decision_add(&decision, before, slowdown * sample(&machine));
            }
        }
        ck_assert_int_le(decision.pairs, DECIDE_DEFAULT_BUDGET);
        count += decision_verdict(&decision) == verdict;
    }
    return count;
}

START_TEST(three_percent_is_caught_through_one_percent_of_noise) {
    ck_assert_int_ge(count_verdicts(0.01, 1.03, 500, VERDICT_SLOWER), 495);
    ck_assert_int_ge(count_verdicts(0.01, 1 / 1.03, 500, VERDICT_FASTER), 495);
    ck_assert_int_ge(count_verdicts(0.01, 1, 500, VERDICT_SAME), 495);
}
END_TEST

START_TEST(no_amount_of_noise_raises_an_alarm) {
    const double deviations[] = {0, 0.01, 0.05, 1};
    ck_assert_int_eq(count_verdicts(deviations[_i], 1, 1000, VERDICT_SLOWER), 0);
}
END_TEST

START_TEST(a_change_just_under_the_threshold_raises_none_either) {
    ck_assert_int_eq(count_verdicts(0.01, 1.0149, 1000, VERDICT_SLOWER), 0);
}
END_TEST

START_TEST(too_much_noise_is_undecided_and_not_a_pass) {
    ck_assert_int_ge(count_verdicts(0.5, 1.03, 200, VERDICT_UNDECIDED), 195);
}
END_TEST

/* The five bets of 1/5 are worth (1.98^n + 1.8^n + ...) / 5 after n votes of one kind: past 50,000 at n = 18. */
START_TEST(an_alarm_takes_eighteen_unanimous_pairs) {
    Decision decision = decision_start(0.015, 20);
    for (int i = 0; i < 17; i++) decision_add(&decision, 1, 100);
    ck_assert_int_eq(decision_verdict(&decision), VERDICT_UNDECIDED);
    ck_assert_int_eq(decision_wanted(&decision), 3);
    decision_add(&decision, 1, 100);
    ck_assert_int_eq(decision_verdict(&decision), VERDICT_SLOWER);
    ck_assert_int_eq(decision_wanted(&decision), 0);
}
END_TEST

enum { SMS = 100 };

static const Counts BEFORE = {{
    [COUNT_MODELLED_US] = 10,
    [COUNT_BYTES_MOVED] = 1e6,
    [COUNT_GLOBAL_ACCESSES] = 2000,
    [COUNT_BLOCKS_PER_SM] = 8,
    [COUNT_SLOWEST_BLOCK] = 1000,
    [COUNT_INSTRUCTIONS] = 4e6,
    [COUNT_LAUNCHES] = 1,
    [COUNT_BLOCKS] = 4000,
}};

static const struct {
    CountKind kind;
    Verdict verdict;
    double value;
    const char *moves;
} CHANGES[] = {
    {COUNT_BYTES_MOVED, VERDICT_SLOWER, 1.5e6, "bytes_moved 1000000 -> 1500000 (+50%)"},
    {COUNT_BYTES_MOVED, VERDICT_SAME, 1.01e6, NULL},
    {COUNT_GLOBAL_ACCESSES, VERDICT_FASTER, 1000, "global_accesses 2000 -> 1000 (-50%)"},
    {COUNT_SPILL_BYTES, VERDICT_SLOWER, 4, "spill_bytes 0 -> 4"},
    {COUNT_BANK_CONFLICTS, VERDICT_SAME, 100, NULL},
    {COUNT_BANK_CONFLICTS, VERDICT_SLOWER, 4000, "bank_conflicts 0 -> 4000"},
    {COUNT_BLOCKS_PER_SM, VERDICT_SLOWER, 6, "blocks_per_sm 8 -> 6 (-25%)"},
    {COUNT_SLOWEST_BLOCK, VERDICT_SAME, 4000, NULL},
    {COUNT_SLOWEST_BLOCK, VERDICT_SLOWER, 40000, "slowest_block_instructions 1000 -> 40000 (+3900%)"},
    {COUNT_INSTRUCTIONS, VERDICT_SAME, 4.2e6, NULL},
    {COUNT_BLOCKS, VERDICT_SAME, 8000, NULL},
};

START_TEST(a_count_decides_where_the_model_stays_level) {
    Counts today = BEFORE;
    today.of[CHANGES[_i].kind] = CHANGES[_i].value;
    ck_assert_int_eq(counts_verdict(&BEFORE, &today, SMS, 0.015), CHANGES[_i].verdict);
    g_autofree char *moves = counts_describe_moves(&BEFORE, &today, SMS, 0.015);
    ck_assert_pstr_eq(moves, CHANGES[_i].moves);
}
END_TEST

START_TEST(the_model_settles_a_trade_and_a_small_move_explains_it) {
    Counts today = BEFORE;
    today.of[COUNT_INSTRUCTIONS] = 4.2e6;
    today.of[COUNT_MODELLED_US] = 10.3;
    ck_assert_int_eq(counts_verdict(&BEFORE, &today, SMS, 0.015), VERDICT_SLOWER);
    ck_assert_int_eq(counts_verdict(&BEFORE, &today, SMS, 0.04), VERDICT_SAME);
    g_autofree char *moves = counts_describe_moves(&BEFORE, &today, SMS, 0.015);
    ck_assert_str_eq(moves, "instructions 4000000 -> 4200000 (+5%)");

    today.of[COUNT_BLOCKS_PER_SM] = 4;
    today.of[COUNT_MODELLED_US] = 8;
    ck_assert_int_eq(counts_verdict(&BEFORE, &today, SMS, 0.015), VERDICT_FASTER);
}
END_TEST

START_TEST(room_that_a_small_grid_cannot_use_is_no_loss) {
    Counts before = BEFORE;
    before.of[COUNT_BLOCKS] = 2 * SMS;
    Counts today = before;
    today.of[COUNT_BLOCKS_PER_SM] = 2;
    ck_assert_int_eq(counts_verdict(&before, &today, SMS, 0.015), VERDICT_SAME);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, three_percent_is_caught_through_one_percent_of_noise);
    tcase_add_loop_test(tests, no_amount_of_noise_raises_an_alarm, 0, 4);
    tcase_add_test(tests, a_change_just_under_the_threshold_raises_none_either);
    tcase_add_test(tests, too_much_noise_is_undecided_and_not_a_pass);
    tcase_add_test(tests, an_alarm_takes_eighteen_unanimous_pairs);
    tcase_add_loop_test(tests, a_count_decides_where_the_model_stays_level, 0, G_N_ELEMENTS(CHANGES));
    tcase_add_test(tests, the_model_settles_a_trade_and_a_small_move_explains_it);
    tcase_add_test(tests, room_that_a_small_grid_cannot_use_is_no_loss);
}
