#include "tuner/sweep/summary.h"

#include "tuner/cli/print.h"

enum { CAUSES_SHOWN = 12, EXAMPLE_LINES = 6, PERCENT = 100 };

/* Two sweeps are not timed side by side, so only a loss beyond a GPU's drift is worth a word. */
static const double MEASURED_SLOWDOWN = 1.03, MODELLED_SLOWDOWN = 1.001;

typedef struct {
    const Job *job; /* of the example */
    const Result *example;
    int count;
} Cause;

/* Failures are alike if their first lines differ only in numbers and in NAME=VALUE words. */
static char *cause_key(const Job *job, const Result *result, const GRegex *particulars) {
    const char *detail = result->detail ? result->detail : "";
    g_autofree char *gist = g_regex_replace_literal(particulars, detail, (gssize)strcspn(detail, "\n"), 0, "", 0, NULL);
    return g_strjoin(" ", job->tuned->call.op->name, status_name(result->status), gist, NULL);
}

static GPtrArray *count_causes(const GPtrArray *jobs) {
    g_autoptr(GRegex) particulars = g_regex_new("\\S+=\\S+ ?|\\S*\\d\\S* ?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *causes = g_ptr_array_new_with_free_func(g_free);
    for (guint j = 0; j < jobs->len; j++) {
        const Job *job = jobs->pdata[j];
        for (guint i = 0; i < job->results->len; i++) {
            const Result *result = job->results->pdata[i];
            if (result->status == STATUS_OK) continue;
            g_autofree char *key = cause_key(job, result, particulars);
            Cause *cause = g_hash_table_lookup(by_key, key);
            if (!cause) {
                cause = g_memdup2(&(Cause){job, result, 0}, sizeof *cause);
                g_hash_table_insert(by_key, g_steal_pointer(&key), cause);
                g_ptr_array_add(causes, cause);
            }
            cause->count++;
        }
    }
    return causes;
}

static int gravest_first(const void *first, const void *second) {
    const Cause *a = *(Cause *const *)first, *b = *(Cause *const *)second;
    return a->example->status != b->example->status ? (int)a->example->status - (int)b->example->status
                                                    : b->count - a->count;
}

static void print_cause(const Cause *cause) {
    const Op *op = cause->job->tuned->call.op;
    g_autofree char *config = config_describe(op, &cause->example->config);
    print_progress("  %d %s in %s, such as %s:", cause->count, status_name(cause->example->status), op->name, config);
    g_auto(GStrv) lines = g_strsplit(cause->example->detail ? cause->example->detail : "", "\n", -1);
    for (int i = 0; i < EXAMPLE_LINES && lines[i]; i++)
        if (*lines[i]) print_progress("      %s", lines[i]);
}

void summary_print_failures(const GPtrArray *jobs) {
    g_autoptr(GPtrArray) causes = count_causes(jobs);
    if (causes->len == 0) return;
    g_ptr_array_sort(causes, gravest_first);
    print_progress("variants that failed or were dropped, by cause (the store has each one):");
    for (guint i = 0; i < MIN(causes->len, CAUSES_SHOWN); i++) print_cause(causes->pdata[i]);
    if (causes->len > CAUSES_SHOWN) print_progress("  and %u more causes", causes->len - CAUSES_SHOWN);
}

static void mention_slowdown(const Job *job, const Record *winner) {
    const Record *last = job->last;
    if (!last || (id_equal(last->binary_id, winner->binary_id) && id_equal(last->steps_id, winner->steps_id))) return;
    const bool modelled = job->tuned->gpu.modelled;
    const double ratio = winner->time_us / last->time_us;
    if (ratio <= (modelled ? MODELLED_SLOWDOWN : MEASURED_SLOWDOWN)) return;
    print_notice("%s: the new winner is %.1f%% slower than the last one: %.2f us against %.2f us%s", job->title,
                 PERCENT * (ratio - 1), winner->time_us, last->time_us, modelled ? " (modelled)" : "");
}

void summary_keep_winners(const GPtrArray *jobs, GPtrArray *stored, ExitCode *code) {
    g_autoptr(GHashTable) expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        if (job->hopeless) {
            print_notice("%s: no variant is right, of the %u that were tried", job->title, job->results->len);
            *code = MAX(*code, EXIT_FINDING);
        } else if (!family_is_broken(job->family)) {
            g_hash_table_insert(expected, g_strdup(case_id(job->tuned).hex), job);
        }
    }

    guint kept = 0;
    for (guint i = 0; i < stored->len; i++) {
        Record *winner = stored->pdata[i];
        const Job *job = g_hash_table_lookup(expected, winner->case_id.hex);
        if (!job || !job->settled) continue;
        mention_slowdown(job, winner);
        stored->pdata[i] = stored->pdata[kept];
        stored->pdata[kept++] = winner;
    }
    g_ptr_array_set_size(stored, (int)kept);
    if (kept < g_hash_table_size(expected))
        print_notice("the time limit came before %u of the %u cases; the same command goes on with them",
                     g_hash_table_size(expected) - kept, jobs->len);
}
