#include "tuner/store/merge.h"

#include <inttypes.h>

#include "tuner/cli/command.h"
#include "tuner/cli/print.h"

static void print_merged(const char *path, const Merged *merged, bool as_json) {
    g_autofree char *name = print_sanitize(path);
    if (as_json)
        print_json_line(json_pack("{ss sI sI sI}", "file", name, "cases", (json_int_t)merged->cases, "trials",
                                  (json_int_t)merged->trials, "rounds", (json_int_t)merged->rounds));
    else
        printf("%s: added %" PRId64 " cases, %" PRId64 " trials and %" PRId64 " rounds\n", name, merged->cases,
               merged->trials, merged->rounds);
}

static bool run(const Options *options, ExitCode *code G_GNUC_UNUSED, GError **error) {
    /* One wrong name must leave the store as it was. There may be too many files to keep them all open. */
    for (char **path = options->arguments; *path; path++) {
        g_autoptr(Store) other = store_open(*path, STORE_READ, error);
        if (!other || !store_verify(other, error)) return false;
    }

    g_autoptr(Store) store = store_open(options->db, STORE_CREATE, error);
    if (!store) return false;
    for (char **path = options->arguments; *path; path++) {
        g_autoptr(Store) other = store_open(*path, STORE_READ, error);
        Merged merged;
        if (!other || !store_merge(store, other, &merged, error)) return false;
        print_merged(*path, &merged, options->json);
    }
    return true;
}

const Command merge_command = {
    .summary = "join other stores into one",
    .arguments = "DB...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .help =
        "Adds to --db, which is made if need be, whatever it lacks of each DB. Those are only read. Merging twice "
        "adds nothing, and the order does not matter. Where two stores have tuned one case, the later round wins.",
    .examples = "fusetune merge shards/*.db --db fusetune.db\n",
    .takes = TAKES_DB | TAKES_JSON,
    .run = run,
};
