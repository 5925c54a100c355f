#include <math.h>

#include "tests/support/support.h"
#include "tuner/search/model.h"
#include "tuner/search/ranking.h"
#include "tuner/search/search.h"

enum { PARAMS = 5, SIZES = 6, CONFIGS = SIZES * SIZES * SIZES * SIZES * 2 };

static const int64_t SIZE_VALUES[SIZES] = {1, 2, 3, 4, 8, 16};
static const int64_t BEST[PARAMS] = {8, 2, 3, 16, 1};

static void make_config(int number, int64_t *config) {
    for (int p = 0; p < PARAMS - 1; p++, number /= SIZES) config[p] = SIZE_VALUES[number % SIZES];
    config[PARAMS - 1] = number;
}

/* A bowl around BEST, of which a corner fails. */
static double bowl(const int64_t *config) {
    if (config[0] * config[1] > 64) return NAN;
    double time = config[PARAMS - 1] == BEST[PARAMS - 1] ? 1 : 1.5;
    for (int p = 0; p < PARAMS - 1; p++) time += pow(log2((double)config[p] / (double)BEST[p]), 2) / 8;
    return time;
}

static Search *new_search(uint64_t seed, int count) {
    Search *search = search_new(PARAMS, seed);
    for (int i = 0; i < count; i++) {
        int64_t config[PARAMS];
        make_config(i, config);
        ck_assert_int_eq(search_add(search, config), i);
    }
    return search;
}

static void add_prior(Search *search, int source, int stride, double power) {
    for (int i = 0; i < CONFIGS; i += stride)
        search_add_prior(search, source, search_config(search, i), pow(bowl(search_config(search, i)), power));
}

static int evaluations_to_best(Search *search, int batch) {
    enum { HOPELESS = 100 };
    for (int done = 0; done < HOPELESS; done += batch) {
        int proposals[8];
        for (int i = 0; i < batch; i++) proposals[i] = search_propose(search);
        for (int i = batch - 1; i >= 0; i--)
            search_report(search, proposals[i], bowl(search_config(search, proposals[i])));
        const int best = search_best(search);
        if (best != SEARCH_NONE && bowl(search_config(search, best)) == 1) return done + batch;
    }
    return HOPELESS;
}

START_TEST(a_cold_search_finds_one_config_in_thousands) {
    g_autoptr(Search) search = new_search(_i, CONFIGS);
    ck_assert_int_le(evaluations_to_best(search, _i % 2 == 0 ? 1 : 8), 80);
}
END_TEST

START_TEST(a_right_prior_is_tried_first) {
    g_autoptr(Search) search = new_search(1, CONFIGS);
    add_prior(search, 0, 1, 2);
    ck_assert_int_eq(evaluations_to_best(search, 1), 1);
}
END_TEST

START_TEST(a_sparse_prior_helps) {
    g_autoptr(Search) search = new_search(1, CONFIGS);
    add_prior(search, 0, 23, 1);
    search_add_prior(search, 7, (const int64_t[PARAMS]){INT64_MAX, INT64_MIN, 5, 5, 5}, 1);
    search_add_prior(search, 9, search_config(search, 0), NAN);
    ck_assert_int_le(evaluations_to_best(search, 1), 30);
}
END_TEST

START_TEST(a_prior_that_is_upside_down_is_unlearnt) {
    g_autoptr(Search) search = new_search(1, CONFIGS);
    add_prior(search, 0, 1, -1);
    ck_assert_int_le(evaluations_to_best(search, 1), 80);
}
END_TEST

START_TEST(the_nearest_source_opens) {
    g_autoptr(Search) search = new_search(1, CONFIGS);
    search_add_prior(search, 5, search_config(search, 100), 1);
    search_add_prior(search, 2, search_config(search, 2000), 9);
    ck_assert_int_eq(search_propose(search), 2000);
    ck_assert_int_eq(search_propose(search), 100);
}
END_TEST

START_TEST(the_seed_decides_the_proposals) {
    g_autoptr(Search) first = new_search(1, CONFIGS);
    g_autoptr(Search) same = new_search(1, CONFIGS);
    g_autoptr(Search) other = new_search(1 + (1ULL << 40), CONFIGS);
    int differences = 0;
    for (int i = 0; i < 8; i++) {
        const int proposal = search_propose(first);
        ck_assert_int_eq(search_propose(same), proposal);
        differences += search_propose(other) != proposal;
    }
    ck_assert_int_gt(differences, 0);
}
END_TEST

/* More reports than the model holds, with claims, late candidates and reports that nobody asked for. */
START_TEST(every_candidate_is_proposed_once) {
    enum { FIRST = 200, ALL = 260, UNASKED = 150, AWAITED = 40 };
    g_autoptr(Search) search = new_search(3, FIRST);
    bool taken[ALL] = {false};
    for (int i = 0; i < UNASKED + AWAITED; i++) {
        if (i < UNASKED)
            search_report(search, i, bowl(search_config(search, i)));
        else
            search_claim(search, i);
        taken[i] = true;
    }
    for (int n = UNASKED + AWAITED; n < ALL; n++) {
        int64_t config[PARAMS];
        make_config(MIN(n + FIRST - UNASKED - AWAITED, ALL - 1), config);
        search_add(search, config);
        const int proposal = search_propose(search);
        ck_assert(!taken[proposal]);
        taken[proposal] = true;
        search_report(search, proposal, bowl(search_config(search, proposal)));
    }
    ck_assert_int_eq(search_candidate_count(search), ALL);
    ck_assert_int_eq(search_propose(search), SEARCH_NONE);
}
END_TEST

START_TEST(a_failure_is_never_best_and_a_second_report_replaces_the_first) {
    g_autoptr(Search) search = new_search(0, 3);
    search_report(search, 0, NAN);
    ck_assert_int_eq(search_best(search), SEARCH_NONE);
    search_report(search, 1, 5);
    search_report(search, 2, 4);
    ck_assert_int_eq(search_best(search), 2);
    search_report(search, 2, 6);
    ck_assert_int_eq(search_best(search), 1);
}
END_TEST

START_TEST(an_op_without_params_has_one_candidate) {
    const int64_t nothing = 0;
    g_autoptr(Search) search = search_new(0, 0);
    ck_assert_int_eq(search_propose(search), SEARCH_NONE);
    ck_assert_int_eq(search_add(search, &nothing), 0);
    ck_assert_int_eq(search_add(search, &nothing), 0);
    ck_assert_int_eq(search_propose(search), 0);
    ck_assert_int_eq(search_propose(search), SEARCH_NONE);
}
END_TEST

/* With one point seen at distance 4, the covariance is 2^-4 + 1, and a point's own variance 2, plus 0.015 of noise. */
START_TEST(the_model_matches_a_prediction_made_by_hand) {
    g_autoptr(Model) model = model_new(1, &(Term){TERM_SQUARED, 0, .weight = 1}, 1);
    model_fit(model, (const float[]){0}, 1, (const float[]){3}, 1, 0);
    Prediction prediction;
    model_predict(model, (const float[]){2}, 1, &prediction);
    const double covariance = 1.0625, own = 2.015, scale = (9 / own + 4) / 5;
    ck_assert_double_eq_tol(prediction.mean, 3 * covariance / own, 1e-5);
    ck_assert_double_eq_tol(prediction.deviation, sqrt(scale * (2 - covariance * covariance / own)), 1e-5);
}
END_TEST

START_TEST(the_model_learns_which_feature_matters) {
    enum { COUNT = 40 };
    const Term terms[] = {{TERM_SQUARED, 0, .weight = 3}, {TERM_DIFFERENT, 1, .weight = 1}};
    float points[COUNT][2], scores[COUNT];
    for (int i = 0; i < COUNT; i++) {
        points[i][0] = (float)i / COUNT;
        points[i][1] = (float)i;
        scores[i] = sinf(9 * points[i][0]);
    }
    float errors[2];
    for (int learnt = 0; learnt < 2; learnt++) {
        g_autoptr(Model) model = model_new(2, terms, 2);
        model_fit(model, points[0], COUNT, scores, COUNT, learnt * 15);
        Prediction prediction;
        model_predict(model, (const float[]){0.52F, -1}, 1, &prediction);
        errors[learnt] = fabsf(prediction.mean - sinf(9 * 0.52F));
    }
    ck_assert_float_lt(errors[1], errors[0] / 5);
}
END_TEST

START_TEST(equal_times_score_the_same) {
    const Timed sorted[] = {timed_new(0, 1), timed_new(1, 2), timed_new(2, NAN), timed_new(3, NAN)};
    float scores[4];
    ranking_score(sorted, 4, scores);
    ck_assert(scores[0] < scores[1] && scores[1] < scores[2] && scores[2] == scores[3]);
    ck_assert_float_eq_tol(scores[0] + scores[1] + scores[2] + scores[3], 0, 1e-6);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_cold_search_finds_one_config_in_thousands, 0, 4);
    tcase_add_test(tests, a_right_prior_is_tried_first);
    tcase_add_test(tests, a_sparse_prior_helps);
    tcase_add_test(tests, a_prior_that_is_upside_down_is_unlearnt);
    tcase_add_test(tests, the_nearest_source_opens);
    tcase_add_test(tests, the_seed_decides_the_proposals);
    tcase_add_test(tests, every_candidate_is_proposed_once);
    tcase_add_test(tests, a_failure_is_never_best_and_a_second_report_replaces_the_first);
    tcase_add_test(tests, an_op_without_params_has_one_candidate);
    tcase_add_test(tests, the_model_matches_a_prediction_made_by_hand);
    tcase_add_test(tests, the_model_learns_which_feature_matters);
    tcase_add_test(tests, equal_times_score_the_same);
}
