/* One option of the command line, and the readers of the usual kinds of value. */
#ifndef TUNER_CLI_OPTION_H
#define TUNER_CLI_OPTION_H

#include <stdint.h>

#include "harness/base/error.h"

/* The error says only what is wrong with the text: the option's name is put before it. */
typedef bool OptionReader(const char *text, void *target, GError **error);

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* as the help shows it, such as "FILE"; NULL for a flag */
    OptionReader *read;
    void *target;
    const char *help; /* NULL hides it */
    char letter;      /* its short form, or 0 */
    bool required;    /* leaving it out is bad usage */
    bool repeats;     /* otherwise giving it twice is bad usage */
} Option;

/* Each comment gives the type that `target` points to. */
OptionReader option_flag;     /* bool */
OptionReader option_text;     /* const char *, not empty */
OptionReader option_texts;    /* GPtrArray * of const char *, made on first use; for an option that repeats */
OptionReader option_count;    /* int, 1 or more */
OptionReader option_unsigned; /* uint64_t */
OptionReader option_positive; /* double, finite and above 0 */
OptionReader option_duration; /* double, in seconds, from "90", "90s", "10m" or "2h" */

/* For readers of other kinds: a decimal integer within bounds. */
bool option_integer(const char *text, int64_t least, int64_t most, int64_t *value, GError **error);

#endif
