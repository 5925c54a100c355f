#include "tuner/report/report.h"

#include "tuner/cli/command.h"
#include "tuner/cli/print.h"

static const char *folder;

static bool run(const Options *options, ExitCode *code G_GNUC_UNUSED, GError **error) {
    g_autoptr(Lookup) lookup = lookup_open(options, STORE_READ, error);
    if (!lookup || !report_write(lookup, folder, error)) return false;
    g_autofree char *index = g_build_filename(folder, "index.html", NULL);
    g_autofree char *shown = print_sanitize(index);
    if (options->json)
        print_json_line(json_pack("{ss}", "report", shown));
    else
        printf("wrote %s\n", shown);
    return true;
}

const Command report_command = {
    .summary = "write a store's results as web pages with figures",
    .arguments = "[OP...]",
    .most_arguments = ANY_NUMBER,
    .help =
        "The folder opens offline, at index.html. It shows the winners against the default variant and the GPU's "
        "limit, what the params do, why variants failed, errors against their tolerance, and history. It needs "
        "gnuplot.",
    .examples = "fusetune report -o report\n",
    .takes = TAKES_DB | TAKES_CALLS | TAKES_JSON,
    .options =
        (const Option[]){
            {.name = "output",
             .letter = 'o',
             .value = "DIR",
             .read = option_text,
             .target = &folder,
             .help = "the folder to write into",
             .required = true},
            {0},
        },
    .run = run,
};
