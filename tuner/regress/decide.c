#include "tuner/regress/decide.h"

#include <glib.h>
#include <math.h>

/* The evidence that an alarm needs keeps false ones under 0.4% of runs of 200 cases. An all-clear may be quicker. */
static const double ALARM_EVIDENCE = 50000, CLEAR_EVIDENCE = 200;

/* What a gambler makes of one unit, split evenly among these guesses of how often a vote is yes, betting on each vote
 * at even odds. If yes is no likelier than no, the chance of ever reaching E is at most 1 / E (Ville's inequality). */
static double evidence(int yes, int votes) {
    static const double GUESSES[] = {0.6, 0.7, 0.8, 0.9, 0.99};
    const size_t count = G_N_ELEMENTS(GUESSES);
    double wealth = 0;
    for (size_t i = 0; i < count; i++)
        wealth += exp(yes * log(2 * GUESSES[i]) + (votes - yes) * log(2 * (1 - GUESSES[i]))) / (double)count;
    return wealth;
}

static bool is_shown(const Decision *decision, int beyond) {
    return evidence(beyond, decision->pairs) >= ALARM_EVIDENCE;
}

static bool is_ruled_out(const Decision *decision, int beyond) {
    return evidence(decision->pairs - beyond, decision->pairs) >= CLEAR_EVIDENCE;
}

Decision decision_start(double threshold, int budget) { return (Decision){.threshold = threshold, .budget = budget}; }

void decision_add(Decision *decision, double before, double today) {
    decision->pairs++;
    decision->above += today > before * (1 + decision->threshold);
    decision->below += before > today * (1 + decision->threshold);
}

int decision_wanted(const Decision *decision) {
    if (is_shown(decision, decision->above) || is_shown(decision, decision->below)) return 0;
    if (is_ruled_out(decision, decision->above) && is_ruled_out(decision, decision->below)) return 0;
    return CLAMP(decision->budget - decision->pairs, 0, DECIDE_BATCH);
}

Verdict decision_verdict(const Decision *decision) {
    if (is_shown(decision, decision->above)) return VERDICT_SLOWER;
    if (is_shown(decision, decision->below)) return VERDICT_FASTER;
    return is_ruled_out(decision, decision->above) ? VERDICT_SAME : VERDICT_UNDECIDED;
}
