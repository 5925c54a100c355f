/* A command is one file, tuner/commands/NAME.c, that defines `const Command NAME_command`. See ops.c and sweep.c. */
#ifndef TUNER_CLI_COMMAND_H
#define TUNER_CLI_COMMAND_H

#include "tuner/cli/options.h"

enum { ANY_NUMBER = G_MAXINT };

typedef struct {
    const char *summary;   /* one line for the list of commands, without a full stop */
    const char *arguments; /* as the usage line shows them: "[OP...]" */
    int least_arguments, most_arguments;
    const char *help;      /* follows the summary, and is wrapped to the page */
    const char *examples;  /* lines that end with a newline, shown indented and otherwise as they are */
    unsigned takes;        /* the common options, as TAKES_ bits */
    const Option *options; /* its own, ending with {0}; or NULL */

    /* Returns false with an error, which main prints and exits by. Otherwise `code`, which starts as EXIT_FINE, is the
     * exit code. main also makes sure that stdout was written. */
    bool (*run)(const Options *options, ExitCode *code, GError **error);
} Command;

typedef enum { PARSED_RUN, PARSED_HELP_SHOWN, PARSED_BAD_USAGE } Parsed;

/* Reads the words after the command's name, which is argv[0]. On bad usage there is an error, unless argp has already
 * said what is wrong. */
Parsed command_parse(const Command *command, int argc, char **argv, Options *options, GError **error);

#endif
