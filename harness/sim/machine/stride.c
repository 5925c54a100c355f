#include "harness/sim/machine/stride.h"

enum { CANDIDATES = 128, MOST_REPEATS = 4096, MOST_PERIODS = 64 };

static u64 common_divisor(u64 a, u64 b) { return b ? common_divisor(b, a % b) : a; }

/* The multiples of a fraction bunch together wherever its continued fraction has a large term. */
static u64 bunching(u64 stride, u64 period, u64 samples) {
    u64 worst = 0;
    for (u64 rest = stride % period, whole = period, visited = 1, before = 0; rest && visited < samples;) {
        const u64 term = whole / rest, next_rest = whole % rest, next_visited = term * visited + before;
        worst = larger(worst, term);
        whole = rest;
        rest = next_rest;
        before = visited;
        visited = next_visited;
    }
    return worst;
}

u64 sampling_stride(u64 count, u64 samples) {
    if (count < 2) return 1;
    u64 periods[MOST_PERIODS];
    size_t period_count = 0;
    for (u64 repeats = 1; repeats <= smaller(count, MOST_REPEATS) && period_count < MOST_PERIODS; repeats++)
        if (count % repeats == 0) periods[period_count++] = count / repeats;

    u64 best = 1, least = UINT64_MAX;
    for (u64 i = 1; i <= CANDIDATES; i++) {
        const u64 stride = hash_step(count, i) % count;
        if (common_divisor(stride, count) != 1) continue;
        u64 score = 0;
        for (size_t j = 0; j < period_count; j++) {
            const u64 worst = smaller(bunching(stride, periods[j], samples), samples);
            score += worst * worst;
        }
        if (score < least) best = stride;
        least = smaller(least, score);
    }
    return best;
}
