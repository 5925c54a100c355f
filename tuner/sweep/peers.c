#include "tuner/sweep/peers.h"

#include "tuner/space/space.h"

typedef struct {
    Config config;
    int count;
} Vote;

GArray *peers_votes_new(void) { return g_array_new(false, false, sizeof(Vote)); }

void peers_vote(GArray *votes, const Config *config) {
    guint at = 0;
    while (at < votes->len && !config_equal(&g_array_index(votes, Vote, at).config, config)) at++;
    if (at == votes->len) g_array_append_vals(votes, &(Vote){.config = *config}, 1);
    g_array_index(votes, Vote, at).count++;
}

/* Ties are broken by content, since the order of voting depends on the threads. */
static int most_voted_first(const void *first, const void *second) {
    const Vote *a = first, *b = second;
    return a->count != b->count ? b->count - a->count : memcmp(&a->config, &b->config, sizeof a->config);
}

void peers_choose(GArray *votes, const Case *tuned, GArray *peers) {
    g_array_sort(votes, most_voted_first);
    g_array_set_size(peers, 0);
    for (guint i = 0; i < votes->len && peers->len < MAX_PEERS; i++) {
        const Config *config = &g_array_index(votes, Vote, i).config;
        if (space_contains(&tuned->call, &tuned->gpu, config)) g_array_append_vals(peers, config, 1);
    }
}
