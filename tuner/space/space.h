/* The configs that are legal for one call on one GPU, as plan_judge sees it. Functions return arrays of Config.
 *
 * The space is a tree with a level for each param, cut wherever a rule fails, and is walked only as far as a question
 * needs. So 10^12 nominal configs cost no more than a few thousand. All of this is safe on any thread. */
#ifndef TUNER_SPACE_SPACE_H
#define TUNER_SPACE_SPACE_H

#include "harness/op/plan.h"

/* Every legal config, in the manifest's order, which starts with the default. NULL if there are more than `limit`, or
 * if they lie so thinly in so large a space that the walk gave up. */
GArray *space_list(const Call *call, const Gpu *gpu, int limit);

/* Up to `count` different legal configs at random, an equal share from each design as far as it has them. */
GArray *space_sample(const Call *call, const Gpu *gpu, int count, uint64_t seed);

/* Up to `count` legal configs that are unlike each other: the default, then one of each other design, then those with
 * the most values that have not been seen yet. */
GArray *space_spread(const Call *call, const Gpu *gpu, int count, uint64_t seed);

/* The legal configs that differ from this one in one param. */
GArray *space_neighbours(const Call *call, const Gpu *gpu, const Config *config);

bool space_contains(const Call *call, const Gpu *gpu, const Config *config);

/* For hash tables whose keys are Config pointers. */
guint space_config_hash(const void *config);
gboolean space_config_equal(const void *a, const void *b);

#endif
