/* Times in order, and the scores that a model learns from them. A model sees only ranks, so a failure or a config that
 * is a hundred times too slow does not drown the small differences near the best. */
#ifndef TUNER_SEARCH_RANKING_H
#define TUNER_SEARCH_RANKING_H

typedef struct {
    double time; /* INFINITY for a failure */
    int number;  /* of the config */
} Timed;

/* NAN, for a failure, becomes INFINITY. */
Timed timed_new(int number, double time);

/* For qsort: fastest first. */
int timed_compare(const void *first, const void *second);

/* Scores `count` sorted times: lower is faster, equal times score the same, and the scores have mean 0 and variance 1
 * unless all are equal. */
void ranking_score(const Timed *sorted, int count, float *scores);

/* The place in a ranking of `count` of the `index`th of `kept` entries that stand for it: the fastest, and then an even
 * spread of the rest. With `kept` equal to `count`, that is `index`. */
int ranking_thin(int index, int kept, int count);

#endif
