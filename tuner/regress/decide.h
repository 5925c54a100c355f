/* Decides from pairs of times whether today's code is slower than before: a sequential sign test.
 *
 * The two times of a pair are taken one after the other, so drift and throttling scale both alike. Each pair is a vote
 * on whether their ratio is beyond the threshold, so an outlier is one vote however wild it is. Nothing is assumed of
 * the noise but that votes are independent, and the error rates hold however often the evidence is looked at. */
#ifndef TUNER_REGRESS_DECIDE_H
#define TUNER_REGRESS_DECIDE_H

#include "tuner/regress/verdict.h"

enum { DECIDE_DEFAULT_BUDGET = 400, DECIDE_BATCH = 8 }; /* pairs for a case, and between two looks */
static const double DECIDE_DEFAULT_THRESHOLD = 0.015;

typedef struct {
    double threshold;
    int budget;
    int pairs, above, below; /* how many there were, and how many of them beyond the threshold either way */
} Decision;

/* `threshold` is a fraction. `budget` is the most pairs that are worth taking. */
Decision decision_start(double threshold, int budget);

void decision_add(Decision *decision, double before, double today);

/* How many pairs to take before asking again; 0 once the verdict is final. */
int decision_wanted(const Decision *decision);

/* Slower, faster, same or undecided. If the median ratio is within the threshold, the chance of ever hearing "slower"
 * is at most 1 in 50,000. If it is above, the chance of hearing "same" or "faster" is at most 1 in 200. */
Verdict decision_verdict(const Decision *decision);

#endif
