/* Checks today's side of a built Pair, then times or counts it against the other, and settles it. What is a variant's
 * doing becomes the verdict; anything else is an error. */
#ifndef TUNER_REGRESS_COMPARE_H
#define TUNER_REGRESS_COMPARE_H

#include "harness/check/check.h"
#include "tuner/regress/pair.h"

typedef struct {
    double threshold; /* a fraction */
    int budget;       /* pairs of samples */
    bool always_time; /* judge identical code by its times too */
} Rules;

bool compare_pair(Pair *pair, Checker *checker, const Rules *rules, GError **error);

/* The last step of compare_pair on a GPU. */
bool compare_times(Pair *pair, const Rules *rules, GError **error);

/* Sets the pair's `counts`, and tells in `outcome` whether today's variant ran. */
bool compare_count_today(Pair *pair, Outcome *outcome, GError **error);

#endif
