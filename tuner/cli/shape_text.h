/* Lists such as "R=8192,N=256..4096", as they are typed on a command line. Every error is bad input. */
#ifndef TUNER_CLI_SHAPE_TEXT_H
#define TUNER_CLI_SHAPE_TEXT_H

#include "harness/base/error.h"
#include "harness/base/json.h"

/* The most calls that one command line may select. */
enum { MAX_CALLS = 100000 };

/* The items between the commas, without the spaces around them. There is at least one. */
char **shape_text_split(const char *text, GError **error);

/* {"R": "8192", "N": "256..4096"} */
json_t *shape_text_pairs(const char *text, GError **error);

/* An array of such objects, one for each combination of the ranges' values. A range is FIRST..LAST, which doubles,
 * FIRST..LAST:xFACTOR or FIRST..LAST:+STEP. It includes LAST only if it lands there. */
json_t *shape_text_expand(const char *text, GError **error);

/* Every object of `objects` with each of `values` under `name`. Takes `objects`. */
json_t *shape_text_cross(json_t *objects, const char *name, const json_t *values, GError **error);

#endif
