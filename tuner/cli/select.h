/* The ops, calls and devices that a command line selects. */
#ifndef TUNER_CLI_SELECT_H
#define TUNER_CLI_SELECT_H

#include "tuner/cli/options.h"

/* The ops that the arguments name, each once, or the whole catalogue if there are none: an array that owns its Ops. Two
 * different manifests with one name are bad input. */
GPtrArray *select_ops(const Options *options, GError **error);

/* The manifest as it was written, with the expressions that an Op keeps only as numbers. */
json_t *select_manifest(const Op *op);

/* An array of Call, each once, ordered by op, precision and shape; never empty. The shapes are those of --shape and
 * --shapes, else each manifest's. An attr with several values gives a call for each.
 *
 * Every precision, attr, tensor and shape that is given must suit at least one op. An op is left out of those that do
 * not suit it, with a notice. */
GArray *select_calls(const Options *options, const GPtrArray *ops, GError **error);

/* For a command that makes one call of one op and finds the dims itself: --attr, --with, --without and --recipe as an
 * object for call_parse. An attr with several values is bad input. */
json_t *select_call_object(const Options *options, const Op *op, GError **error);

/* The shapes of --shape and --shapes, as an array of objects whose values are strings. A file's row may have a "dtype".
 * The ops say which of its columns matter. */
json_t *select_shapes(const Options *options, const GPtrArray *ops, GError **error);

/* For a command that filters stored cases: whether this call has one of the precisions, attr values and `shapes` that
 * were given, and agrees with --with, --without and --recipe. Here a shape need not give every dim. */
bool select_matches(const Options *options, const json_t *shapes, const Call *call);

/* The same for a case that has no Op, given as {"dtype": "f16", "shape": {}, "attrs": {}, "with": [], "recipe": ""}. */
bool select_matches_key(const Options *options, const json_t *shapes, const json_t *key);

/* Whether --dtype is absent or names this precision. */
bool select_wants_dtype(const Options *options, const char *name);

/* Whether an array of strings, such as `with`, holds this one. */
bool select_has_name(const json_t *names, const char *name);

/* Opens each device of a command with TAKES_DEVICES, or the default one: an array that owns its Benches. */
GPtrArray *select_devices(const Options *options, GError **error);

#endif
