/* The options that several commands share. select.h turns them into ops, calls and devices. */
#ifndef TUNER_CLI_OPTIONS_H
#define TUNER_CLI_OPTIONS_H

#include "harness/base/json.h"
#include "harness/bench/timing.h"
#include "tuner/cli/option.h"

enum {
    TAKES_DEVICE = 1 << 0,  /* --device, once */
    TAKES_DEVICES = 1 << 1, /* or --device any number of times, and "all" */
    TAKES_DB = 1 << 2,
    TAKES_DTYPE = 1 << 3,
    TAKES_SHAPE = 1 << 4, /* --shape and --shapes */
    TAKES_ATTR = 1 << 5,
    TAKES_WITH = 1 << 6, /* --with, --without and --recipe */
    TAKES_CONFIG = 1 << 7,
    TAKES_CACHE = 1 << 8,
    TAKES_SEED = 1 << 9,
    TAKES_JSON = 1 << 10,
    TAKES_CALLS = TAKES_DTYPE | TAKES_SHAPE | TAKES_ATTR | TAKES_WITH,
};

/* Values in the JSON objects are strings, which call_parse and config_parse accept. No array here is NULL. */
typedef struct {
    char **arguments; /* the words that are not options; ends with NULL */
    int argument_count;

    const char *device; /* for bench_open: NULL if none was given */
    GPtrArray *devices; /* of const char *, as given */
    const char *db;
    GArray *dtypes;         /* of Dtype, each once */
    json_t *shapes;         /* an object for each shape, with the ranges expanded */
    GPtrArray *shape_files; /* of const char * */
    json_t *attrs;          /* for each name, an array of its values */
    json_t *with, *without; /* arrays of names */
    const char *recipe;     /* or NULL */
    json_t *config;         /* for config_parse, or NULL */
    CacheMode cache;
    uint64_t seed;
    bool json;
} Options;

void options_init(Options *options);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* An array of Option: those that the TAKES_ bits name, reading into `options`. --device, --db and --json
 * are always among them, though hidden unless they are named. */
GArray *options_list(Options *options, unsigned takes);

/* Reads a precision's name in any letter case, or its usual other names, such as "fp16" and "bfloat16". */
bool options_parse_dtype(const char *text, Dtype *dtype, GError **error);

#endif
