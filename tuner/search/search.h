/* Chooses which config of a space to evaluate next. It knows configs only as rows of integers, and learns a time only
 * by being told it. The same calls with the same seed give the same proposals.
 *
 *     search_new
 *     search_add for each candidate, search_add_prior for each time that is known from elsewhere
 *     search_propose and search_report, until the budget ends
 *
 * Any number of proposals may wait for their reports, which may come in any order. Candidates and priors may be added
 * at any moment; the next proposal then refits the model, so add them in groups. A Search belongs to one thread. */
#ifndef TUNER_SEARCH_SEARCH_H
#define TUNER_SEARCH_SEARCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { SEARCH_NONE = -1 };

typedef struct Search Search;

/* Every config of this search is `param_count` values. */
Search *search_new(int param_count, uint64_t seed);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* Copies a config and returns its number. Candidates count from 0 in the order added; one that is already there keeps
 * the number that it has. */
int search_add(Search *search, const int64_t *config);
int search_candidate_count(const Search *search);

/* Valid until the next search_add. */
const int64_t *search_config(const Search *search, int candidate);

/* Gives the time of a config on another shape, precision or GPU, or NAN if it failed there. Times are compared only
 * within a `source`, which is any number that the caller likes; the lower, the more like this case. The config need not
 * be a candidate, and does not become one. */
void search_add_prior(Search *search, int source, const int64_t *config, double time);

/* The most promising candidate that has not been proposed, claimed or reported, or SEARCH_NONE if none is left. Call it
 * several times for a batch: it steers away from the proposals that still wait for their reports. */
int search_propose(Search *search);

/* Says that the caller is evaluating a candidate of its own choice, such as the default, so that it is not proposed. */
void search_claim(Search *search, int candidate);

/* Gives a candidate's time, in any one unit, or NAN if it failed. It need not have been proposed: that is how a sweep
 * resumes. A second report replaces the first. */
void search_report(Search *search, int candidate, double time);

/* The fastest candidate reported, or SEARCH_NONE if none has worked. */
int search_best(const Search *search);

#endif
