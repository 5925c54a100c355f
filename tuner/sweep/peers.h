/* The configs that lead on a family's shapes. Each case times them in its final round, so that a header can serve many
 * shapes with one variant wherever that costs nothing. */
#ifndef TUNER_SWEEP_PEERS_H
#define TUNER_SWEEP_PEERS_H

#include "tuner/store/store.h"

enum { MAX_PEERS = 8 };

GArray *peers_votes_new(void);

/* Counts one more shape that this config leads on. */
void peers_vote(GArray *votes, const Config *config);

/* Sets `peers`, an array of Config, to those that are legal in this case, the most voted for first. */
void peers_choose(GArray *votes, const Case *tuned, GArray *peers);

#endif
