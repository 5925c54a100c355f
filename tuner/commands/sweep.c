#include "tuner/sweep/sweep.h"

#include "tuner/cli/command.h"
#include "tuner/cli/interrupt.h"
#include "tuner/cli/print.h"
#include "tuner/cli/select.h"
#include "tuner/sweep/refresh.h"

static struct {
    SweepSettings settings;
    Shard shard;
    bool refresh;
} own = {.shard = {0, 1}};

static bool read_shard(const char *text, void *target, GError **error) {
    Shard *shard = target;
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    if (g_strv_length(parts) == 2 && option_integer(parts[1], 1, G_MAXINT, &shard->count, NULL) &&
        option_integer(parts[0], 0, shard->count - 1, &shard->index, NULL))
        return true;
    return fail_input(error, "'%s' is not I/N with I from 0 to N - 1", text);
}

static bool tune(const Options *options, Store *store, const GPtrArray *benches, const GArray *targets, ExitCode *code,
                 GError **error) {
    interrupt_set_farewell("stopped; what was measured is in the store, and the same command goes on from there");
    own.settings.seed = options->seed;
    g_autoptr(GPtrArray) winners = sweep_run(store, benches, targets, &own.settings, code, error);
    if (winners && winners->len > 0) records_print(winners, options->json);
    return winners != NULL;
}

/* Everything that can be refused is, before the store is opened. */
static bool sweep_calls(const Options *options, ExitCode *code, GError **error) {
    g_autoptr(GPtrArray) ops = select_ops(options, error);
    g_autoptr(GArray) calls = ops ? select_calls(options, ops, error) : NULL;
    g_autoptr(GPtrArray) benches = calls ? select_devices(options, error) : NULL;
    if (!benches) return false;

    /* Whoever asks for the whole catalogue as it stands wants what of it fits. */
    const bool chosen = options->argument_count + json_array_size(options->shapes) + options->shape_files->len > 0;
    g_autoptr(GArray) targets = targets_from_calls(calls, options->cache, benches, own.shard);
    if (!targets_keep_fitting(targets, benches, chosen, error)) return false;
    if (targets->len == 0) print_notice("no case is left for this shard");

    g_autoptr(Store) store = store_open(options->db, STORE_CREATE, error);
    return store && tune(options, store, benches, targets, code, error);
}

typedef struct {
    const Options *options;
    const json_t *shapes;
} Filter;

static bool passes_filter(const Call *call, const void *context) {
    const Filter *filter = context;
    return select_matches(filter->options, filter->shapes, call);
}

static bool refresh_store(const Options *options, ExitCode *code, GError **error) {
    if (own.shard.count > 1) return fail_input(error, "--refresh takes no --shard, as it works on one store");
    if (options->shape_files->len > 0 && options->argument_count == 0)
        return fail_input(error, "--refresh with --shapes needs the ops to be named");
    g_autoptr(GPtrArray) named = options->argument_count ? select_ops(options, error) : g_ptr_array_new();
    g_autoptr(json_t) shapes = named ? select_shapes(options, named, error) : NULL;
    g_autoptr(Store) store = shapes ? store_open(options->db, STORE_UPDATE, error) : NULL;
    g_autoptr(GPtrArray) benches = store ? select_devices(options, error) : NULL;
    if (!benches) return false;

    g_autoptr(Today) today = today_new(store);
    g_autofree const char **names = g_new0(const char *, named->len + 1);
    for (guint i = 0; i < named->len; i++) {
        today_use(today, named->pdata[i]);
        names[i] = ((const Op *)named->pdata[i])->name;
    }
    const Filter filter = {options, shapes};
    const Refresh refresh = {store, today, named->len ? names : NULL, passes_filter, &filter};
    g_autoptr(GArray) targets = refresh_targets(&refresh, benches, code, error);
    if (!targets || !targets_keep_fitting(targets, benches, true, error)) return false;
    if (targets->len > 0) return tune(options, store, benches, targets, code, error);
    print_notice("no record is left to renew");
    return true;
}

static bool run(const Options *options, ExitCode *code, GError **error) {
    return own.refresh ? refresh_store(options, code, error) : sweep_calls(options, code, error);
}

static const Option OPTIONS[] = {
    {"budget", "N", option_count, &own.settings.budget,
     .help = "try at most N variants in each case (default 64, or 32 on the simulator)"},
    {"time-limit", "TIME", option_duration, &own.settings.seconds,
     .help = "try no more variants after, say, 90s or 10m, and spend that time where most is to be gained"},
    {"shard", "I/N", read_shard, &own.shard, .help = "tune part I of N of the cases; I counts from 0"},
    {"refresh", NULL, option_flag, &own.refresh,
     .help = "renew the store's stale records, by checking and timing just their old finalists"},
    {"again", NULL, option_flag, &own.settings.again,
     .help = "try variants afresh that the store has results for, as after a new driver or a noisy run"},
    {0},
};

const Command sweep_command = {
    .summary = "tune ops, and store the winners",
    .arguments = "[OP...]",
    .most_arguments = ANY_NUMBER,
    .help =
        "Without an OP it tunes the whole catalogue, and without a shape those in each manifest. Every result is "
        "stored as it arrives, so the same command resumes a sweep that was stopped. Exits with 1 if a case has no "
        "right variant.",
    .examples =
        "fusetune sweep OP --dtype bf16\n"
        "fusetune sweep OP --shape R=8192,N=256..16384\n"
        "fusetune sweep my_op/op.json --shapes shapes.csv --budget 200\n"
        "fusetune sweep --device all --time-limit 10m\n"
        "fusetune sweep --refresh\n",
    .takes = TAKES_DEVICES | TAKES_DB | TAKES_CALLS | TAKES_CACHE | TAKES_SEED | TAKES_JSON,
    .options = OPTIONS,
    .run = run,
};
