#include "tuner/dispatch/cover.h"

#include <string.h>

/* In visits to a case: a few tenths of a second. */
enum { WORK_LIMIT = 20000000 };

typedef struct {
    const GPtrArray *cases;
    int variant_count;
    bool *trial, *best;
    int best_size;
    long work;
} Cover;

static bool is_served(const GArray *options, const bool *chosen) {
    for (guint i = 0; i < options->len; i++)
        if (chosen[g_array_index(options, int, i)]) return true;
    return false;
}

/* The variant that serves the most cases that are still open, or -1 if none is open. */
static int most_useful(const Cover *cover, const bool *chosen) {
    g_autofree int *uses = g_new0(int, cover->variant_count);
    int best = -1;
    for (guint i = 0; i < cover->cases->len; i++) {
        const GArray *options = cover->cases->pdata[i];
        if (is_served(options, chosen)) continue;
        for (guint j = 0; j < options->len; j++) {
            const int variant = g_array_index(options, int, j);
            uses[variant]++;
            if (best < 0 || uses[variant] > uses[best]) best = variant;
        }
    }
    return best;
}

/* Every cover has one of each open case's options, so it is enough to branch on the case with the fewest. */
static void improve(Cover *cover, int size) {
    const GArray *narrowest = NULL;
    cover->work += cover->cases->len;
    for (guint i = 0; i < cover->cases->len; i++) {
        const GArray *options = cover->cases->pdata[i];
        if ((!narrowest || options->len < narrowest->len) && !is_served(options, cover->trial)) narrowest = options;
    }
    if (!narrowest) {
        memcpy(cover->best, cover->trial, cover->variant_count * sizeof *cover->best);
        cover->best_size = size;
        return;
    }
    for (guint i = 0; i < narrowest->len && size + 1 < cover->best_size && cover->work < WORK_LIMIT; i++) {
        bool *chosen = &cover->trial[g_array_index(narrowest, int, i)];
        *chosen = true;
        improve(cover, size + 1);
        *chosen = false;
    }
}

void cover_choose(const GPtrArray *cases, int variant_count, bool *chosen) {
    g_autofree bool *trial = g_memdup2(chosen, variant_count * sizeof *chosen);
    Cover cover = {.cases = cases, .variant_count = variant_count, .trial = trial, .best = chosen};
    for (int variant; (variant = most_useful(&cover, chosen)) >= 0; cover.best_size++) chosen[variant] = true;
    if (cover.best_size > 1) improve(&cover, 0);
}
