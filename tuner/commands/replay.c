#include <math.h>

#include "tuner/cli/columns.h"
#include "tuner/cli/command.h"
#include "tuner/cli/print.h"
#include "tuner/search/recorded.h"

static struct {
    int budget, batch;
    GPtrArray *priors;
} settings = {.budget = 300, .batch = 1};

static bool add_priors(Search *search, const Recorded *space, GError **error) {
    for (guint i = 0; settings.priors && i < settings.priors->len; i++) {
        g_autoptr(Recorded) prior = recorded_read(settings.priors->pdata[i], space, error);
        if (!prior) return false;
        recorded_add_as_prior(prior, search, (int)i);
    }
    return true;
}

static json_t *time_json(double time) { return isnan(time) ? json_null() : json_real(time); }

static double best_time(const Search *search, const Recorded *space) {
    return search_best(search) == SEARCH_NONE ? NAN : recorded_time(space, search_best(search));
}

static void print_evaluation(const Search *search, const Recorded *space, int n, int candidate) {
    json_t *config = json_object();
    for (guint p = 0; p < space->params->len; p++) {
        g_autofree char *name = print_sanitize(space->params->pdata[p]);
        json_object_set_new(config, name, json_integer(search_config(search, candidate)[p]));
    }
    print_json_line(json_pack("{si so so so}", "n", n, "time_ms", time_json(recorded_time(space, candidate)), "best_ms",
                              time_json(best_time(search, space)), "config", config));
}

static void add_row(Columns *table, const Search *search, const Recorded *space, int n, int candidate) {
    const double time = recorded_time(space, candidate);
    GString *config = g_string_new(NULL);
    for (guint p = 0; p < space->params->len; p++)
        g_string_append_printf(config, "%s%s=%" G_GINT64_FORMAT, p > 0 ? "," : "", (char *)space->params->pdata[p],
                               search_config(search, candidate)[p]);
    columns_add(table, "%d", n);
    columns_take(table, isnan(time) ? g_strdup("failed") : g_strdup_printf("%g", time));
    columns_add(table, "%s", search_best(search) == candidate ? "best so far" : "");
    columns_take(table, g_string_free(config, false));
}

static bool run(const Options *options, ExitCode *code G_GNUC_UNUSED, GError **error) {
    g_autoptr(Recorded) space = recorded_read(options->arguments[0], NULL, error);
    if (!space) return false;
    g_autoptr(Search) search = recorded_new_search(space, options->seed);
    if (!add_priors(search, space, error)) return false;

    const int budget = MIN(settings.budget, search_candidate_count(search));
    g_autofree int *proposals = g_new0(int, budget);
    g_autoptr(Columns) table = columns_new(">n|>time_ms||config");
    for (int done = 0, proposed = 0; done < budget; done++) {
        while (proposed < budget && proposed - done < settings.batch) proposals[proposed++] = search_propose(search);
        search_report(search, proposals[done], recorded_time(space, proposals[done]));
        if (options->json)
            print_evaluation(search, space, done + 1, proposals[done]);
        else
            add_row(table, search, space, done + 1, proposals[done]);
    }
    columns_print(table, stdout);
    return true;
}

const Command replay_command = {
    .summary = "run the sweep's search on a recorded space",
    .arguments = "FILE.csv",
    .least_arguments = 1,
    .most_arguments = 1,
    .help =
        "The file has a row for each config: a column of integers for each param, and time_ms, which is empty where "
        "the config failed. The search sees a time only when it spends an evaluation on it.",
    .examples =
        "fusetune replay gemm_a100.csv --seed 1 --budget 100\n"
        "fusetune replay gemm_a100.csv --seed 1 --prior gemm_v100.csv --json\n",
    .takes = TAKES_SEED | TAKES_JSON,
    .options =
        (const Option[]){
            {"budget", "N", option_count, &settings.budget, .help = "stop after N evaluations (default 300)"},
            {"prior", "FILE.csv", option_texts, &settings.priors, .repeats = true,
             .help = "start from the times in this file, such as another GPU's; may repeat, the most alike first"},
            {"batch", "N", option_count, &settings.batch,
             .help = "keep N proposals in flight, as a sweep does to compile in parallel (default 1)"},
            {0},
        },
    .run = run,
};
