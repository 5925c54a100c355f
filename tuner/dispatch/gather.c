#include "tuner/dispatch/gather.h"

#include <string.h>

#include "harness/base/path.h"
#include "harness/compile/compile.h"
#include "tuner/cli/print.h"
#include "tuner/dispatch/cover.h"
#include "tuner/dispatch/tree.h"

enum { MOST_STALE_LISTED = 10 };

/* Adjacent records of one launcher, one GPU or one case. */
typedef struct {
    Record **first, **end;
} Run;

typedef bool Alike(const Record *a, const Record *b);

static bool same_case(const Record *a, const Record *b) { return id_equal(a->case_id, b->case_id); }
static bool same_launcher(const Record *a, const Record *b) {
    return a->dtype == b->dtype && strcmp(a->op, b->op) == 0;
}
static bool same_chip(const Record *a, const Record *b) {
    return a->gpu.arch == b->gpu.arch && a->gpu.sms == b->gpu.sms;
}

static bool same_table(const Record *a, const Record *b) {
    return same_launcher(a, b) && same_chip(a, b) && a->gpu.modelled == b->gpu.modelled &&
           strcmp(a->gpu.name, b->gpu.name) == 0;
}

static Run whole(const GPtrArray *records) {
    return (Run){(Record **)records->pdata, (Record **)records->pdata + records->len};
}

/* Takes the next run off the front of `rest`; false if nothing is left. */
static bool take_run(Run *rest, Alike *alike, Run *run) {
    *run = (Run){rest->first, rest->first};
    while (run->end < rest->end && alike(*run->first, *run->end)) run->end++;
    rest->first = run->end;
    return run->end > run->first;
}

static bool has_measured_twin(Run launcher, const Record *record) {
    for (Record **other = launcher.first; other < launcher.end && !(*other)->gpu.modelled; other++)
        if (same_chip(*other, record)) return true;
    return false;
}

/* The finalists that may be shipped: each case's near-winners, and its default. The array does not own them. */
static GPtrArray *shortlist(const GPtrArray *finalists, Wishes wishes, int *modelled_left_out) {
    GPtrArray *kept = g_ptr_array_new();
    for (Run rest = whole(finalists), launcher; take_run(&rest, same_launcher, &launcher);) {
        for (Run cases = launcher, tuned; take_run(&cases, same_case, &tuned);) {
            const Record *winner = *tuned.first;
            if (winner->gpu.modelled && has_measured_twin(launcher, winner)) continue;
            const bool wanted = !winner->gpu.modelled || wishes.modelled;
            *modelled_left_out += !wanted;
            for (Record **record = tuned.first; record < tuned.end && wanted; record++)
                if ((*record)->time_us <= NEAR_ENOUGH * winner->time_us || (*record)->time_us == winner->default_us)
                    g_ptr_array_add(kept, *record);
        }
    }
    return kept;
}

static void note_stale(Lookup *lookup, const Record *record, const char *what, GString *list, int *count) {
    if (!record->stale || ++*count > MOST_STALE_LISTED) return;
    g_autoptr(GError) gone = NULL;
    today_op(lookup->today, record, &gone);
    g_string_append_printf(list, "\n  %s %s %s on %s%s%s", record->op, dtype_name(record->dtype), what,
                           record->gpu.name, gone ? ": " : "", gone ? gone->message : "");
}

static bool refuse_stale(Lookup *lookup, const GPtrArray *records, const GPtrArray *portables, GError **error) {
    g_autoptr(GString) list = g_string_new(NULL);
    int count = 0;
    for (Run rest = whole(records), tuned; take_run(&rest, same_case, &tuned);)
        note_stale(lookup, *tuned.first, (*tuned.first)->label, list, &count);
    for (guint i = 0; i < portables->len; i++)
        note_stale(lookup, portables->pdata[i], "(the portable default)", list, &count);
    if (count == 0) return true;

    if (count > MOST_STALE_LISTED) g_string_append_printf(list, "\n  and %d more", count - MOST_STALE_LISTED);
    g_autofree char *store = g_shell_quote(store_path(lookup->store));
    g_set_error(
        error, FT_ERROR, EXIT_FINDING,
        "no header was written: the sources have changed, so %d %s stale:%s\nto renew them, run on each such GPU: "
        "fusetune sweep --refresh --db %s",
        count, count == 1 ? "record is" : "records are", list->str, store);
    return false;
}

/* A record is fresh under an edited manifest if that compiles to the same code, whose kernels are then listed as
 * today's launches name them. */
static bool add_variant(Lookup *lookup, Launcher *launcher, Table *table, const Record *record, int *number,
                        GError **error) {
    Case tuned;
    Variant stored;
    if (!store_restore(lookup->store, record, &tuned, &stored, error)) return false;
    g_autoptr(Binary) binary = stored.binary;
    Call call;
    Config config;
    if (!record_call(record, launcher->op, &call, error) || !record_config(record, &call, &config, error)) return false;
    if (strcmp(stored.op->text, launcher->op->text) != 0) {
        binary_unref(binary);
        binary = compile_variant(launcher->op, launcher->dtype, &config, record->arch, COMPILE_PLAIN, error);
        if (!binary) return false;
    }
    *number = launcher_add_variant(launcher, table, &config, binary);
    return true;
}

/* What is known while one GPU's table is made. */
typedef struct {
    GArray *points;        /* of Point */
    GArray *runs;          /* of Run: each point's records */
    GPtrArray *candidates; /* a Record for each distinct variant */
} Draft;

static void draft_clear(Draft *draft) {
    g_array_unref(draft->points);
    g_array_unref(draft->runs);
    g_ptr_array_unref(draft->candidates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static int candidate_number(Draft *draft, const Record *record) {
    for (guint i = 0; i < draft->candidates->len; i++) {
        const Record *other = draft->candidates->pdata[i];
        if (id_equal(other->binary_id, record->binary_id) && strcmp(other->config, record->config) == 0) return (int)i;
    }
    g_ptr_array_add(draft->candidates, (void *)record);
    return (int)draft->candidates->len - 1;
}

/* A launcher sees neither the cache's state nor the data, so of cases that differ only in those, one must be taken. */
static bool add_point(Draft *draft, const Op *op, Run tuned, CacheMode cache, GError **error) {
    const Record *winner = *tuned.first;
    Point point = {.origin = {winner->created_us, winner->gpu.driver, winner->cache, .best_us = winner->time_us}};
    if (!record_call(winner, op, &point.call, error)) return false;
    for (guint i = 0; i < draft->points->len; i++) {
        Point *twin = &g_array_index(draft->points, Point, i);
        if (tree_separates(&twin->call, &point.call)) continue;
        if (twin->origin.cache == cache || point.origin.cache != cache) return true;
        *twin = point;
        g_array_index(draft->runs, Run, i) = tuned;
        return true;
    }
    g_array_append_val(draft->points, point);
    g_array_append_val(draft->runs, tuned);
    return true;
}

static bool is_near_winner(const Record *record, Run tuned) {
    return !record->stale && record->time_us <= NEAR_ENOUGH * (*tuned.first)->time_us;
}

static GPtrArray *list_options(Draft *draft) {
    GPtrArray *cases = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < draft->runs->len; i++) {
        const Run tuned = g_array_index(draft->runs, Run, i);
        GArray *options = g_array_new(FALSE, FALSE, sizeof(int));
        for (Record **record = tuned.first; record < tuned.end; record++) {
            if (!is_near_winner(*record, tuned)) continue;
            const int number = candidate_number(draft, *record);
            g_array_append_val(options, number);
        }
        g_ptr_array_add(cases, options);
    }
    return cases;
}

static bool find_default(const Launcher *launcher, Run gpu, const Record **found, GError **error) {
    Config config;
    if (!config_default(launcher->op, launcher->dtype, &config, error)) return false;
    g_autoptr(json_t) wanted = config_json(launcher->op, &config);
    for (Record **record = gpu.first; record < gpu.end && !*found; record++) {
        g_autoptr(json_t) stored = json_loads((*record)->config, 0, NULL);
        if (!(*record)->stale && json_equal(stored, wanted)) *found = *record;
    }
    return true;
}

/* Gives each point the fastest of its finalists that is shipped. `numbers` has each candidate's in the launcher. */
static void assign_points(Draft *draft, const int *numbers, Table *table) {
    for (guint i = 0; i < draft->points->len; i++) {
        Point point = g_array_index(draft->points, Point, i);
        const Run tuned = g_array_index(draft->runs, Run, i);
        Record **record = tuned.first;
        while (!is_near_winner(*record, tuned) || numbers[candidate_number(draft, *record)] == NO_VARIANT) record++;
        point.variant = numbers[candidate_number(draft, *record)];
        point.origin.time_us = (*record)->time_us;
        g_array_append_val(table->points, point);
    }
}

static bool add_table(Lookup *lookup, Launcher *launcher, Run gpu, CacheMode cache, GError **error) {
    g_auto(Draft) draft = {g_array_new(FALSE, FALSE, sizeof(Point)), g_array_new(FALSE, FALSE, sizeof(Run)),
                           g_ptr_array_new()};
    for (Run rest = gpu, tuned; take_run(&rest, same_case, &tuned);)
        if (!add_point(&draft, launcher->op, tuned, cache, error)) return false;
    const Record *fallback = NULL;
    if (!find_default(launcher, gpu, &fallback, error)) return false;
    if (fallback) candidate_number(&draft, fallback);

    g_autoptr(GPtrArray) options = list_options(&draft);
    const int count = (int)draft.candidates->len;
    g_autofree bool *chosen = g_new0(bool, count);
    chosen[0] = fallback != NULL;
    cover_choose(options, count, chosen);

    Table *table = launcher_add_table(launcher, &(*gpu.first)->gpu);
    g_autofree int *numbers = g_new(int, count);
    for (int i = 0; i < count; i++) {
        numbers[i] = NO_VARIANT;
        if (chosen[i] && !add_variant(lookup, launcher, table, draft.candidates->pdata[i], &numbers[i], error))
            return false;
    }
    if (fallback) table->fallback = numbers[0];
    assign_points(&draft, numbers, table);
    return true;
}

static const Record *find_portable(const GPtrArray *portables, const Record *record) {
    for (guint i = 0; i < portables->len; i++)
        if (same_launcher(portables->pdata[i], record)) return portables->pdata[i];
    return NULL;
}

/* Two manifests may give their ops one name, and a store then holds both. */
static const Op *one_op(Lookup *lookup, Run records, GError **error) {
    const Op *op = today_op(lookup->today, *records.first, error);
    for (Record **record = records.first; op && record < records.end; record++) {
        const Op *other = today_op(lookup->today, *record, error);
        if (!other) return NULL;
        if (path_is_same_file(op->path, other->path)) continue;
        fail_input(error, "both '%s' and '%s' are ops named %s; give the path of the one that is meant", op->path,
                   other->path, op->name);
        return NULL;
    }
    return op;
}

static Launcher *make_launcher(Lookup *lookup, const Op *op, Run records, const Record *portable, CacheMode cache,
                               GError **error) {
    g_autoptr(Launcher) launcher = launcher_new(op, (*records.first)->dtype);
    for (Run gpu; take_run(&records, same_table, &gpu);)
        if (!add_table(lookup, launcher, gpu, cache, error)) return NULL;
    if (portable && !add_variant(lookup, launcher, NULL, portable, &launcher->portable, error)) return NULL;
    if (!portable)
        print_notice(
            "%s %s: its default variant has not passed as compute_%d PTX, so calls that no tuned variant takes "
            "may get an error; 'fusetune check' says why",
            op->name, dtype_name(launcher->dtype), PORTABLE_ARCH);
    return g_steal_pointer(&launcher);
}

static bool same_op(const Record *a, const Record *b) { return strcmp(a->op, b->op) == 0; }

static GPtrArray *make_launchers(Lookup *lookup, const GPtrArray *records, const GPtrArray *portables, CacheMode cache,
                                 GError **error) {
    g_autoptr(GPtrArray) launchers = g_ptr_array_new_with_free_func((GDestroyNotify)launcher_free);
    for (Run rest = whole(records), named; take_run(&rest, same_op, &named);) {
        const Op *op = one_op(lookup, named, error);
        if (!op) return NULL;
        for (Run run; take_run(&named, same_launcher, &run);) {
            Launcher *launcher = make_launcher(lookup, op, run, find_portable(portables, *run.first), cache, error);
            if (!launcher) return NULL;
            g_ptr_array_add(launchers, launcher);
        }
    }
    return g_steal_pointer(&launchers);
}

static bool has_op(const GPtrArray *records, const char *name) {
    for (guint i = 0; i < records->len; i++)
        if (!name || strcmp(((const Record *)records->pdata[i])->op, name) == 0) return true;
    return false;
}

/* `name` is NULL for any op. */
static bool require_winner(const Lookup *lookup, const GPtrArray *finalists, const GPtrArray *kept, const char *name,
                           GError **error) {
    if (has_op(kept, name)) return true;
    const char *path = store_path(lookup->store), *of = name ? " of " : "";
    if (has_op(finalists, name))
        return fail_input(
            error, "'%s' has only modelled winners%s%s, which no GPU has timed; --modelled takes them all the same",
            path, of, name ? name : "");
    return fail_input(error, "'%s' has no %swinner%s%s; 'fusetune sweep' finds them", path,
                      lookup_has_filter(lookup->options) ? "such " : "", of, name ? name : "");
}

GPtrArray *gather_launchers(Lookup *lookup, Wishes wishes, GError **error) {
    g_autoptr(GPtrArray) finalists = store_finalists(lookup->store, &lookup->selection, error);
    if (!finalists || !lookup_filter(lookup, finalists, error)) return NULL;
    int left_out = 0;
    g_autoptr(GPtrArray) kept = shortlist(finalists, wishes, &left_out);
    for (const char *const *name = lookup->selection.ops; name && *name; name++)
        if (!require_winner(lookup, finalists, kept, *name, error)) return NULL;
    if (!require_winner(lookup, finalists, kept, NULL, error)) return NULL;
    if (left_out)
        print_notice("%d modelled %s left out; --modelled takes them", left_out,
                     left_out == 1 ? "winner is" : "winners are");

    g_autoptr(GPtrArray) portables = store_portables(lookup->store, &lookup->selection, error);
    if (!portables) return NULL;
    for (guint i = portables->len; i-- > 0;)
        if (!find_portable(kept, portables->pdata[i])) g_ptr_array_remove_index(portables, i);
    if (!stale_mark(lookup->today, kept, error) || !stale_mark(lookup->today, portables, error) ||
        !refuse_stale(lookup, kept, portables, error))
        return NULL;
    return make_launchers(lookup, kept, portables, wishes.cache, error);
}
