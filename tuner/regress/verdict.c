#include "tuner/regress/verdict.h"

const char *verdict_name(Verdict verdict) {
    static const char *const NAMES[VERDICT_COUNT] = {"wrong", "gone", "slower", "undecided", "same", "faster"};
    return NAMES[verdict];
}

bool verdict_is_finding(Verdict verdict) { return verdict <= VERDICT_SLOWER; }
