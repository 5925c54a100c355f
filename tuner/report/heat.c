/* The heat map over the two params that matter most. */
#include <string.h>

#include "tuner/report/charts.h"
#include "tuner/report/figure.h"
#include "tuner/store/describe.h"

enum { BASE_HEIGHT = 110, ROW_HEIGHT = 28, LEAST_ROWS = 6, MOST_VALUES = 16 };

/* One value of a param, and the log times of the trials that have it. */
typedef struct {
    const json_t *value;
    double sum;
    int count;
} Level;

typedef struct {
    const char *name;
    GArray *levels; /* those of the fastest trials first, until they are sorted */
    double importance;
} Axis;

static void axis_clear(void *axis) { g_array_unref(((Axis *)axis)->levels); }

/* The place of the trial's value among the levels, or -1. */
static int find_place(const Axis *axis, const PlainTrial *trial) {
    const json_t *value = json_object_get(trial->config, axis->name);
    for (guint i = 0; i < axis->levels->len; i++)
        if (json_equal(g_array_index(axis->levels, Level, i).value, value)) return (int)i;
    return -1;
}

/* The variation in log time that the param explains, less what as many values would explain by chance. */
static double importance(const Axis *axis, double squares) {
    double sum = 0, between = 0;
    int count = 0, used = 0;
    for (guint i = 0; i < axis->levels->len; i++) {
        const Level *level = &g_array_index(axis->levels, Level, i);
        if (level->count == 0) continue;
        between += level->sum * level->sum / level->count;
        sum += level->sum;
        count += level->count;
        used++;
    }
    const double within = count > used ? (squares - between) / (count - used) : 0;
    return between - sum * sum / count - (used - 1) * within;
}

static Axis measure_axis(const char *name, const GPtrArray *trials) {
    Axis axis = {.name = name, .levels = g_array_new(FALSE, FALSE, sizeof(Level))};
    double squares = 0;
    for (guint i = 0; i < trials->len; i++) {
        const PlainTrial *trial = trials->pdata[i];
        const Level added = {.value = json_object_get(trial->config, name)};
        if (added.value && axis.levels->len < MOST_VALUES && find_place(&axis, trial) < 0)
            g_array_append_val(axis.levels, added);
        const int place = find_place(&axis, trial);
        if (place < 0 || !(trial->time_us > 0)) continue;
        Level *level = &g_array_index(axis.levels, Level, place);
        const double time = log(trial->time_us);
        level->sum += time;
        level->count++;
        squares += time * time;
    }
    axis.importance = axis.levels->len > 1 ? importance(&axis, squares) : -INFINITY;
    return axis;
}

static int compare_axes(const void *first, const void *second) {
    const Axis *a = first, *b = second;
    return (a->importance < b->importance) - (a->importance > b->importance);
}

static int compare_levels(const void *first, const void *second) {
    const json_t *a = ((const Level *)first)->value, *b = ((const Level *)second)->value;
    if (json_is_string(a) && json_is_string(b)) return strcmp(json_string_value(a), json_string_value(b));
    return (json_number_value(a) > json_number_value(b)) - (json_number_value(a) < json_number_value(b));
}

static GPtrArray *sort_and_name_levels(const Axis *axis) {
    g_array_sort(axis->levels, compare_levels);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < axis->levels->len; i++)
        g_ptr_array_add(names, describe_value(g_array_index(axis->levels, Level, i).value));
    return names;
}

/* Designs have params of their own, so only the fastest trial's is drawn. */
static GPtrArray *trials_of_best_design(const GArray *trials, const json_t *design) {
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < trials->len; i++) {
        PlainTrial *trial = &g_array_index(trials, PlainTrial, i);
        if (!design || json_equal(design, json_object_get(trial->config, "design"))) g_ptr_array_add(chosen, trial);
    }
    return chosen;
}

/* The trials come fastest first, so the first in a cell is its best. */
static void add_cells(Figure *figure, const GPtrArray *trials, const Axis *across, const Axis *down) {
    const double best_us = ((const PlainTrial *)trials->pdata[0])->time_us;
    bool filled[MOST_VALUES][MOST_VALUES] = {0};
    for (guint i = 0; i < trials->len; i++) {
        const PlainTrial *trial = trials->pdata[i];
        const int column = find_place(across, trial), row = down ? find_place(down, trial) : 0;

        if (column < 0 || row < 0 || filled[column][row]) continue;
        filled[column][row] = true;
        FIGURE_ADD(figure, column + 1, row + 1, isnan(trial->time_us) ? 0 : trial->time_us / best_us);
    }
}

/* `down` is NULL for an op with one param. */
static void draw(Page *page, const Group *group, const GPtrArray *trials, const Axis *across, const Axis *down) {
    const char *design = json_string_value(json_object_get(((const PlainTrial *)trials->pdata[0])->config, "design"));
    g_autofree char *label = case_key_describe(group->fullest);
    g_autoptr(Figure) figure =
        figure_new("heat", &group->gpu, "%s%s%s%s%s at %s", group->op, design ? ", " : "", design ? design : "",
                   group->imported ? "" : ", ", group->imported ? "" : group->fullest->dtype, label);
    g_autoptr(GPtrArray) columns = sort_and_name_levels(across);
    g_autoptr(GPtrArray) rows = down ? sort_and_name_levels(down) : g_ptr_array_new();
    figure_set_texts(figure, "columns", columns);
    figure_set_text(figure, "across", across->name);
    figure_set_text(figure, "down", down ? down->name : "");
    for (guint i = 0; i < rows->len; i++) figure_add_name(figure, rows->pdata[i]);
    if (!down) figure_add_name(figure, "");
    add_cells(figure, trials, across, down);
    figure_place(figure, page, BASE_HEIGHT + ROW_HEIGHT * (int)MAX(rows->len, LEAST_ROWS), 0);
}

/* A param that follows from another, as a derived one does, would fill only a diagonal beside it. */
static bool follows_from(const Axis *axis, const Axis *other, const GPtrArray *trials) {
    int seen[MOST_VALUES] = {0};
    for (guint i = 0; i < trials->len; i++) {
        const int given = find_place(other, trials->pdata[i]), value = find_place(axis, trials->pdata[i]) + 1;
        if (given < 0) continue;
        if (seen[given] && seen[given] != value) return false;
        seen[given] = value;
    }
    return true;
}

static const Axis *choose_second(const GArray *axes, const GPtrArray *trials) {
    const Axis *first = &g_array_index(axes, Axis, 0);
    for (const Axis *axis = first + 1; axis < first + axes->len; axis++)
        if (!follows_from(axis, first, trials)) return axis;
    return axes->len > 1 ? first + 1 : NULL;
}

void chart_heat(Page *page, const Group *group, const GArray *all_trials) {
    if (all_trials->len == 0 || !(g_array_index(all_trials, PlainTrial, 0).time_us > 0)) return;
    json_t *best = g_array_index(all_trials, PlainTrial, 0).config, *value = NULL;
    g_autoptr(GPtrArray) trials = trials_of_best_design(all_trials, json_object_get(best, "design"));

    g_autoptr(GArray) axes = g_array_new(FALSE, FALSE, sizeof(Axis));
    g_array_set_clear_func(axes, axis_clear);
    const char *name = NULL;
    json_object_foreach (best, name, value) {
        const Axis axis = measure_axis(name, trials);
        g_array_append_val(axes, axis);
    }
    g_array_sort(axes, compare_axes);
    if (axes->len == 0 || g_array_index(axes, Axis, 0).levels->len < 2) return;

    const Axis *first = &g_array_index(axes, Axis, 0), *second = choose_second(axes, trials);
    if (second && second->levels->len > first->levels->len)
        draw(page, group, trials, second, first);
    else
        draw(page, group, trials, first, second);
}
