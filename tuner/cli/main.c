#include <stdio.h>

#include "harness/worker/worker.h"
#include "tuner/cli/command.h"
#include "tuner/cli/interrupt.h"
#include "tuner/cli/print.h"
#include "tuner/cli/version.h"

/* The Makefile defines COMMANDS from the files in tuner/commands. */
#define DECLARE_COMMAND(name) extern const Command name##_command;
#define LIST_COMMAND(name) {#name, &name##_command},

COMMANDS(DECLARE_COMMAND)

static const struct {
    const char *name;
    const Command *command;
} KNOWN[] = {COMMANDS(LIST_COMMAND)};

static void show_overview(FILE *stream) {
    fputs(
        "Usage: fusetune COMMAND [OPTION...] [ARGUMENT...]\n"
        "Compiles the variants of a fused CUDA op, checks and times them, and turns the winners into a C header.\n\n",
        stream);
    for (size_t i = 0; i < G_N_ELEMENTS(KNOWN); i++)
        fprintf(stream, "  %-10s%s\n", KNOWN[i].name, KNOWN[i].command->summary);
    fputs(
        "\nOP is a name that 'fusetune ops' lists, or the path of a manifest.\n"
        "'fusetune COMMAND --help' gives options and examples, and 'fusetune --version' the version.\n"
        "Exit codes: 0 fine, 1 a finding, 2 bad input, 3 the environment failed.\n",
        stream);
}

static ExitCode execute(const Command *command, int argc, char **argv, GError **error) {
    g_autofree char *title = g_strconcat("fusetune ", argv[0], NULL);
    argv[0] = title;
    g_auto(Options) options;
    options_init(&options);

    const Parsed parsed = command_parse(command, argc, argv, &options, error);
    if (parsed == PARSED_HELP_SHOWN) return EXIT_FINE;
    if (parsed == PARSED_BAD_USAGE) {
        if (*error) fprintf(stderr, "%s: %s\n", title, (*error)->message);
        fprintf(stderr, "Try '%s --help'.\n", title);
        g_clear_error(error);
        return EXIT_BAD_INPUT;
    }

    interrupt_watch();
    ExitCode code = EXIT_FINE;
    return command->run(&options, &code, error) ? code : error_exit_code(*error);
}

static ExitCode run(int argc, char **argv, GError **error) {
    if (argc < 2) {
        show_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *word = argv[1];
    if (g_str_equal(word, "--version")) {
        puts("fusetune " FUSETUNE_VERSION);
        return EXIT_FINE;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, word)) {
        if (argc == 2) {
            show_overview(stdout);
            return EXIT_FINE;
        }
        word = argv[1] = argv[2];
        argv[2] = "--help";
    }
    for (size_t i = 0; i < G_N_ELEMENTS(KNOWN); i++)
        if (g_str_equal(word, KNOWN[i].name)) return execute(KNOWN[i].command, argc - 1, argv + 1, error);
    fail_input(error, "'%s' is not a command; 'fusetune --help' lists them", word);
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    worker_serve_if_asked(argc, argv);

    g_autoptr(GError) error = NULL;
    ExitCode code = run(argc, argv, &error);
    if (!error && !print_finish(&error)) code = error_exit_code(error);
    if (error) print_error(error);
    return (int)code;
}
