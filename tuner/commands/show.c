#include "tuner/cli/command.h"
#include "tuner/cli/print.h"
#include "tuner/store/lookup.h"

static bool run(const Options *options, ExitCode *code G_GNUC_UNUSED, GError **error) {
    g_autoptr(Lookup) lookup = lookup_open(options, STORE_READ, error);
    g_autoptr(GPtrArray) winners = lookup ? lookup_winners(lookup, error) : NULL;
    if (!winners) return false;
    if (winners->len == 0) print_notice("'%s' has no such winner; 'fusetune sweep' finds them", options->db);
    records_print(winners, options->json);
    return true;
}

const Command show_command = {
    .summary = "list the winners in a store",
    .arguments = "[OP...]",
    .most_arguments = ANY_NUMBER,
    .help =
        "Each winner has its time, its gain over the default variant and its share of the GPU's limit. It is marked "
        "stale if the op's sources no longer give the same code and launches. A shape need not give every dim.",
    .examples =
        "fusetune show\n"
        "fusetune show OP --dtype bf16 --shape N=4096 --json\n",
    .takes = TAKES_DB | TAKES_CALLS | TAKES_JSON,
    .run = run,
};
