#include "tuner/search/ranking.h"

#include <math.h>
#include <stdint.h>

/* Below 1, this stretches the fast end of the ranking, where the differences matter. */
static const double RANK_POWER = 0.6;

Timed timed_new(int number, double time) { return (Timed){isnan(time) ? INFINITY : time, number}; }

int timed_compare(const void *first, const void *second) {
    const Timed *a = first, *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return a->number - b->number;
}

static void standardise(float *scores, int count) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += scores[i];
    const double mean = sum / count;
    for (int i = 0; i < count; i++) squares += (scores[i] - mean) * (scores[i] - mean);
    const double scale = squares > 0 ? sqrt(count / squares) : 0;
    for (int i = 0; i < count; i++) scores[i] = (float)((scores[i] - mean) * scale);
}

void ranking_score(const Timed *sorted, int count, float *scores) {
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].time == sorted[first].time) end++;
        const double middle = (first + end) / 2.0;
        for (int i = first; i < end; i++) scores[i] = (float)pow(middle / count, RANK_POWER);
    }
    if (count > 0) standardise(scores, count);
}

int ranking_thin(int index, int kept, int count) {
    const int fastest = kept / 2;
    if (index < fastest) return index;
    return fastest + (int)((int64_t)(index - fastest) * (count - fastest) / (kept - fastest));
}
