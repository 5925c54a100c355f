#include "tuner/regress/compare.h"

#include "tuner/regress/decide.h"

static const char SAME_CODE[] = "the same code and launches";

/* Times taken on different days differ by this much without a cause worth naming. */
static const double MACHINE_SLACK = 0.05;

static bool has_same_code(const Pair *pair) {
    const Gpu *gpu = bench_gpu(pair->bench);
    return id_equal(side_code(&pair->today, gpu),
                    pair->subject->counted ? pair->subject->code : side_code(&pair->before, gpu));
}

/* Returns whether the outcome was a failure. */
static bool settle_failure(Pair *pair, const Outcome *outcome, Verdict verdict, const char *prefix) {
    if (outcome->status == STATUS_OK) return false;
    pair_settle(pair, verdict, g_strdup_printf("%s%s: %s", prefix, status_name(outcome->status), outcome->detail));
    return true;
}

static bool count_side(Bench *bench, const Side *side, Counts *counts, Outcome *outcome, GError **error) {
    Profile profile = {0};
    if (!profile_count(bench, &side->call, &side->variant, &profile, outcome, error)) return false;
    *counts = counts_from_profile(&profile);
    return true;
}

bool compare_count_today(Pair *pair, Outcome *outcome, GError **error) {
    return count_side(pair->bench, &pair->today, &pair->counts, outcome, error);
}

static void settle_counts(Pair *pair, const Counts *before, const Rules *rules) {
    const Counts *today = &pair->counts;
    const int sms = bench_gpu(pair->bench)->sms;
    pair->before_us = before->of[COUNT_MODELLED_US];
    pair->today_us = today->of[COUNT_MODELLED_US];
    pair->ratio = pair->today_us == pair->before_us ? 1 : pair->today_us / pair->before_us;
    const Verdict verdict = pair->retuned ? counts_model_verdict(before, today, rules->threshold)
                                          : counts_verdict(before, today, sms, rules->threshold);
    pair_settle(pair, verdict, counts_describe_moves(before, today, sms, rules->threshold));
}

static bool compare_counts(Pair *pair, const Rules *rules, GError **error) {
    Counts before = pair->subject->counts;
    Outcome outcome = {0};
    if (!pair->subject->counted && !count_side(pair->bench, &pair->before, &before, &outcome, error)) return false;
    if (settle_failure(pair, &outcome, VERDICT_UNDECIDED, "the earlier code: ")) return true;
    if (!compare_count_today(pair, &outcome, error)) return false;
    if (!settle_failure(pair, &outcome, VERDICT_WRONG, "")) settle_counts(pair, &before, rules);
    return true;
}

static void append_part(GString *detail, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void append_part(GString *detail, const char *format, ...) {
    if (detail->len > 0) g_string_append(detail, "; ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(detail, format, arguments);
    va_end(arguments);
}

/* The stored binary has not changed, so if it has slowed, that is the machine's doing. */
static void describe_machine(Pair *pair, const Rules *rules, bool throttled, GString *detail) {
    if (!pair->record) return;
    pair->machine_ratio = pair->before_us / pair->record->time_us;
    pair->machine_slower = pair->machine_ratio > 1 + MAX(rules->threshold, MACHINE_SLACK);
    if (!pair->machine_slower) return;
    append_part(detail, "the machine is slower: the stored binary takes %.0f%% longer than when it was tuned",
                100 * (pair->machine_ratio - 1));
    const int driver = bench_gpu(pair->bench)->driver;
    if (driver != pair->record->gpu.driver) append_part(detail, "driver %d -> %d", pair->record->gpu.driver, driver);
    if (throttled) append_part(detail, "the clocks were throttled");
}

typedef struct {
    Decision decision;
    double *before_us, *today_us, *ratios; /* as many as the budget */
    bool throttled;
} Samples;

static void add_samples(Samples *samples, const Timing *timing) {
    samples->throttled |= timing->throttle_reasons != 0;
    for (int round = 0; round < timing->rounds; round++) {
        const int index = samples->decision.pairs;
        samples->before_us[index] = timing->samples_us[0][round];
        samples->today_us[index] = timing->samples_us[1][round];
        samples->ratios[index] = samples->today_us[index] / samples->before_us[index];
        decision_add(&samples->decision, samples->before_us[index], samples->today_us[index]);
    }
}

static void settle_times(Pair *pair, const Samples *samples, const Rules *rules, bool known_same) {
    pair->samples = samples->decision.pairs;
    pair->before_us = timing_median(samples->before_us, pair->samples);
    pair->today_us = timing_median(samples->today_us, pair->samples);
    pair->ratio = known_same ? 1 : timing_median(samples->ratios, pair->samples);

    const Verdict verdict = known_same ? VERDICT_SAME : decision_verdict(&samples->decision);
    GString *detail = g_string_new(known_same ? SAME_CODE : NULL);
    if (verdict == VERDICT_UNDECIDED)
        append_part(detail, "%d of %d pairs were slower by more than the threshold; a larger --budget may decide",
                    samples->decision.above, pair->samples);
    describe_machine(pair, rules, samples->throttled, detail);
    pair_settle(pair, verdict, g_string_free(detail, detail->len == 0));
}

bool compare_times(Pair *pair, const Rules *rules, GError **error) {
    /* Identical code is still timed briefly, to see whether the machine has slowed. */
    const bool known_same = !rules->always_time && has_same_code(pair);
    const int budget = known_same ? DECIDE_BATCH : rules->budget;
    g_autofree double *before_us = g_new(double, budget), *today_us = g_new(double, budget);
    g_autofree double *ratios = g_new(double, budget);
    Samples samples = {decision_start(rules->threshold, budget), before_us, today_us, ratios, false};

    TimingRequest request = {.call = pair->today.call,
                             .cache = pair->subject->cache,
                             .variants = {&pair->before.variant, &pair->today.variant},
                             .variant_count = 2};
    while ((request.rounds = decision_wanted(&samples.decision)) > 0) {
        Timing timing;
        Outcome outcome = {0};
        if (!timing_measure(pair->bench, &request, &timing, &outcome, error)) return false;
        if (settle_failure(pair, &outcome, VERDICT_UNDECIDED, "timing the two: ")) return true;
        add_samples(&samples, &timing);
    }
    settle_times(pair, &samples, rules, known_same);
    return true;
}

/* Code that has changed gets the whole battery, as a sweep's finalist would. A file of counts names no winners, and has
 * to be quick. */
static bool check_today(Pair *pair, Checker *checker, bool changed, GError **error) {
    const Side *today = &pair->today;
    Outcome outcome = {0};
    if (!check_candidate(checker, pair->bench, &today->call, &today->variant, &outcome, error)) return false;
    if (outcome.status == STATUS_OK && changed && !pair->subject->counted &&
        !check_finalist(checker, pair->bench, &today->call, &today->variant, &outcome, error))
        return false;
    settle_failure(pair, &outcome, outcome.status == STATUS_SKIPPED ? VERDICT_GONE : VERDICT_WRONG, "");
    return true;
}

static bool settle_unrunnable(Pair *pair) {
    const Binary *before = pair->before.variant.binary, *today = pair->today.variant.binary;
    g_autoptr(GError) too_big = NULL;
    if (today->failure)
        pair_settle(pair, VERDICT_WRONG, g_strdup_printf("%s: %s", status_name(STATUS_COMPILE_ERROR), today->failure));
    else if (before && before->failure)
        pair_settle(pair, VERDICT_UNDECIDED, g_strdup_printf("the earlier code does not compile: %s", before->failure));
    else if (!bench_fits(pair->bench, &pair->today.call, &too_big))
        pair_settle(pair, VERDICT_UNDECIDED, g_strdup(too_big->message));
    return pair->settled;
}

bool compare_pair(Pair *pair, Checker *checker, const Rules *rules, GError **error) {
    if (settle_unrunnable(pair)) return true;
    const bool changed = !has_same_code(pair);
    if ((changed || !pair->subject->counted) && !check_today(pair, checker, changed, error)) return false;
    if (pair->settled) return true;
    if (!bench_gpu(pair->bench)->modelled) return compare_times(pair, rules, error);
    if (changed) return compare_counts(pair, rules, error);

    pair->ratio = 1;
    pair->counts = pair->subject->counts;
    pair_settle(pair, VERDICT_SAME, g_strdup(SAME_CODE));
    return true;
}
