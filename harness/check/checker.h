/* What checks remember: answers, so that each is computed once, and what each variant has already passed. Answers are
 * dropped, least recently used first, beyond a limit. Safe on any thread. The ops that it has seen must outlive it. */
#ifndef HARNESS_CHECK_CHECKER_H
#define HARNESS_CHECK_CHECKER_H

#include "harness/bench/bench.h"
#include "harness/check/probe.h"

enum { DEFAULT_SEED = 1 };

typedef struct Checker Checker;

Checker *checker_new(uint64_t seed);
void checker_free(Checker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checker, checker_free)

typedef struct {
    Id id;
    Probe probe;
    uint64_t seed;
    int file;      /* laid out as answer.h says */
    char *refusal; /* why the op's own code turns the probe down, or NULL */
} Answer;

/* Computes the answer, or waits for the thread that is doing so. `bench` is needed only where the reference is a
 * kernel. */
Answer *checker_answer(Checker *checker, const Probe *probe, Bench *bench, GError **error);
void answer_unref(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_unref)

/* How many answers have been computed. */
int checker_answer_count(Checker *checker);

void checker_note_pass(Checker *checker, Id trial, double worst_ratio);
bool checker_has_passed(Checker *checker, Id trial, double *worst_ratio);

#endif
