/* An array of settled Pair, for people, programs, CI servers and pull requests. Users' text stays text in each. */
#ifndef TUNER_REGRESS_OUTPUT_H
#define TUNER_REGRESS_OUTPUT_H

#include "tuner/regress/pair.h"

/* On stdout. */
void output_print_table(const GPtrArray *pairs);
void output_print_json(const GPtrArray *pairs);

/* The caller frees these. */
char *output_junit(const GPtrArray *pairs);
char *output_markdown(const GPtrArray *pairs);

#endif
