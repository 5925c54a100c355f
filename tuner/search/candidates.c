#include "tuner/search/candidates.h"

#include <math.h>

enum { CLOSED = -1 };

Candidates *candidates_new(int param_count) {
    Candidates *candidates = g_new(Candidates, 1);
    *candidates = (Candidates){
        .configs = configs_new(param_count),
        .features = features_new(param_count),
        .prior = prior_new(param_count),
        .open = g_array_new(FALSE, FALSE, sizeof(int)),
        .open_places = g_array_new(FALSE, FALSE, sizeof(int)),
        .prior_scores = g_array_new(FALSE, FALSE, sizeof(float)),
    };
    return candidates;
}

void candidates_free(Candidates *candidates) {
    configs_free(candidates->configs);
    features_free(candidates->features);
    prior_free(candidates->prior);
    g_array_unref(candidates->open);
    g_array_unref(candidates->open_places);
    g_array_unref(candidates->prior_scores);
    g_free(candidates);
}

int candidates_add(Candidates *candidates, const int64_t *config, bool *new_values) {
    const int number = configs_add(candidates->configs, config);
    if (number < (int)candidates->open_places->len) return number;

    const int place = (int)candidates->open->len;
    const float unknown = NAN;
    g_array_append_val(candidates->open, number);
    g_array_append_val(candidates->open_places, place);
    g_array_append_val(candidates->prior_scores, unknown);
    if (features_add(candidates->features, config)) *new_values = true;
    return number;
}

void candidates_refit(Candidates *candidates) {
    prior_fit(candidates->prior, candidates->features);
    for (guint i = 0; i < candidates->prior_scores->len; i++) g_array_index(candidates->prior_scores, float, i) = NAN;
}

bool candidates_is_open(const Candidates *candidates, int candidate) {
    return g_array_index(candidates->open_places, int, candidate) != CLOSED;
}

static void swap_open(Candidates *candidates, int first, int second) {
    int *open = &g_array_index(candidates->open, int, 0);
    const int moved = open[first];
    open[first] = open[second];
    open[second] = moved;
    g_array_index(candidates->open_places, int, open[first]) = first;
    g_array_index(candidates->open_places, int, open[second]) = second;
}

void candidates_close(Candidates *candidates, int candidate) {
    if (!candidates_is_open(candidates, candidate)) return;
    const int last = (int)candidates->open->len - 1;
    swap_open(candidates, g_array_index(candidates->open_places, int, candidate), last);
    g_array_set_size(candidates->open, last);
    g_array_index(candidates->open_places, int, candidate) = CLOSED;
}

const int *candidates_draw(Candidates *candidates, GRand *random, int most, int *count) {
    const int open_count = (int)candidates->open->len;
    *count = MIN(most, open_count);
    for (int i = 0; i < *count; i++) swap_open(candidates, i, g_rand_int_range(random, i, open_count));
    return &g_array_index(candidates->open, int, 0);
}

static void fill_prior_scores(Candidates *candidates, const int *numbers, int count) {
    float *known = &g_array_index(candidates->prior_scores, float, 0);
    g_autofree int *missing = g_new(int, count);
    g_autofree const int64_t **configs = g_new(const int64_t *, count);
    int missing_count = 0;
    for (int i = 0; i < count; i++) {
        if (!isnan(known[numbers[i]])) continue;
        configs[missing_count] = configs_get(candidates->configs, numbers[i]);
        missing[missing_count++] = numbers[i];
    }
    g_autofree float *scores = g_new(float, missing_count);
    prior_score(candidates->prior, candidates->features, configs, missing_count, scores);
    for (int i = 0; i < missing_count; i++) known[missing[i]] = scores[i];
}

float *candidates_encode(Candidates *candidates, const int *numbers, int count) {
    fill_prior_scores(candidates, numbers, count);
    const size_t width = features_count(candidates->features);
    float *points = g_new(float, (size_t)MAX(count, 1) * width);
    for (int i = 0; i < count; i++) {
        const float score = g_array_index(candidates->prior_scores, float, numbers[i]);
        features_encode(candidates->features, configs_get(candidates->configs, numbers[i]), score, points + i * width);
    }
    return points;
}
