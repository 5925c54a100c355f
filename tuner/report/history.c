/* The figure of how each case's time has moved. */
#include <string.h>

#include "tuner/report/charts.h"
#include "tuner/report/figure.h"

enum { HEIGHT = 360, MOST_CASES = 40 };

/* As scripts/plots/history.gp numbers them. */
typedef enum { MARK_SWEEP, MARK_REGRESS, MARK_SLOWER, MARK_BROKEN } Mark;

/* One case's events. */
typedef struct {
    const Event *events;
    guint count;
    double interest;
} Story;

static Mark mark_of(const Event *event) {
    if (!event->verdict) return MARK_SWEEP;
    if (strcmp(event->verdict, "slower") == 0) return MARK_SLOWER;
    return event_is_regression(event) ? MARK_BROKEN : MARK_REGRESS;
}

static int compare_stories(const void *first, const void *second) {
    const Story *a = first, *b = second;
    return (a->interest < b->interest) - (a->interest > b->interest);
}

/* The most interesting first: those with a regression, then those that moved most. */
static GArray *list_stories(const Survey *survey, const Gpu *gpu, const char *op) {
    GArray *stories = g_array_new(FALSE, FALSE, sizeof(Story));
    const Event *events = (const Event *)survey->history->data;
    for (guint i = 0, count = survey->history->len; i < count;) {
        Story story = {.events = &events[i]};
        for (; i < count && id_equal(events[i].case_id, story.events->case_id) && event_is_on(&events[i], gpu); i++) {
            story.interest = fmax(story.interest, fabs(log(events[i].relative)));
            if (event_is_regression(&events[i])) story.interest = INFINITY;
            story.count++;
        }
        i += story.count == 0;
        const CaseKey *key = g_hash_table_lookup(survey->keys, story.events->case_id.hex);
        const bool has_moved_on = story.count > 1 || (story.count == 1 && story.events->verdict);
        if (has_moved_on && (!op || strcmp(key->op, op) == 0)) g_array_append_val(stories, story);
    }
    g_array_sort(stories, compare_stories);
    return stories;
}

void chart_history(Page *page, const Gpu *gpu, const char *op) {
    g_autoptr(GArray) stories = list_stories(page->survey, gpu, op);
    g_autoptr(Figure) figure = figure_new("history", gpu, "History of %s%s", op ? op : "all ops",
                                          stories->len > MOST_CASES ? ": the cases that moved most" : "");
    for (guint i = 0; i < MIN(stories->len, MOST_CASES); i++) {
        const Story *story = &g_array_index(stories, Story, i);
        double level = 1; /* what is wrong or gone has no time, and is marked where the case last stood */
        for (const Event *event = story->events; event < story->events + story->count; event++) {
            if (isfinite(event->relative)) level = event->relative;
            FIGURE_ADD(figure, (double)event->created_us / G_USEC_PER_SEC, level, mark_of(event));
        }
        figure_end_block(figure, NULL);
    }
    figure_place(figure, page, HEIGHT, 0);
}
