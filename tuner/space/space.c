#include "tuner/space/space.h"

enum {
    LIST_STEPS = 2000000,  /* nodes that a listing may visit, besides a path to each config that it may return */
    SAMPLE_STEPS = 400000, /* the same for a sample, over all its descents */
    STEPS_PER_SAMPLE = 64,
    DESCENT_STEPS = 256, /* the least that a descent gets before it starts again from the root */
    MOST_CHANGES = 3,    /* params that one step of stirring draws anew */
    STIRS_PER_PARAM = 2,
    STIRS_PER_SAMPLE = 4,
    SPREAD_POOL = 512,
    SMALL_DESIGN = 4, /* a design is listed, not sampled, if it has at most this many times the configs wanted */
};

typedef struct {
    const Call *call;
    const Gpu *gpu;
    Config config;
    GRand *random; /* shuffles each param's values, or NULL */
    int64_t steps_left;
    guint wanted; /* the walk stops when `found` is this long */
    GArray *found;
    GHashTable *seen; /* configs to pass over, or NULL */
} Walk;

guint space_config_hash(const void *config) {
    const Config *key = config;
    guint hash = (guint)key->design;
    for (int i = 0; i < MAX_PARAMS; i++) hash = hash * 1000003U + g_int64_hash(&key->values[i]);
    return hash;
}

gboolean space_config_equal(const void *a, const void *b) { return config_equal(a, b); }

bool space_contains(const Call *call, const Gpu *gpu, const Config *config) {
    return !plan_judge(call, gpu, config).refusal;
}

static GArray *configs_new(void) { return g_array_new(false, false, sizeof(Config)); }

static int param_count(const Call *call, const Config *config) { return call->op->designs[config->design].param_count; }

static void shuffle(GArray *array, GRand *random) {
    const guint size = g_array_get_element_size(array);
    char held[sizeof(Config)];
    for (guint i = array->len; i > 1; i--) {
        char *last = array->data + (size_t)(i - 1) * size;
        char *other = array->data + (size_t)g_rand_int_range(random, 0, (gint32)i) * size;
        memcpy(held, last, size);
        memmove(last, other, size);
        memcpy(other, held, size);
    }
}

static void visit_leaf(Walk *walk) {
    if (walk->seen && g_hash_table_contains(walk->seen, &walk->config)) return;
    if (!space_contains(walk->call, walk->gpu, &walk->config)) return;
    g_array_append_val(walk->found, walk->config);
    if (walk->seen) g_hash_table_add(walk->seen, g_memdup2(&walk->config, sizeof walk->config));
}

/* Visits what lies below the first `depth` params. Returns false if it stopped before the end. */
static bool visit(Walk *walk, int depth) { /* NOLINT(misc-no-recursion): as deep as there are params */
    if (walk->steps_left-- <= 0) return false;
    if (!plan_admits(walk->call, walk->gpu, &walk->config, depth)) return true;
    if (depth == param_count(walk->call, &walk->config)) {
        visit_leaf(walk);
        return walk->found->len < walk->wanted;
    }

    g_autoptr(GArray) values = plan_param_values(walk->call, walk->gpu, &walk->config, depth);
    if (walk->random) shuffle(values, walk->random);
    bool whole = true;
    for (guint i = 0; whole && i < values->len; i++) {
        walk->config.values[depth] = g_array_index(values, int64_t, i);
        whole = visit(walk, depth + 1);
    }
    walk->config.values[depth] = 0;
    return whole;
}

GArray *space_list(const Call *call, const Gpu *gpu, int limit) {
    g_autoptr(GArray) found = configs_new();
    Walk walk = {call, gpu, .steps_left = LIST_STEPS + (int64_t)limit * MAX_PARAMS, .wanted = (guint)limit + 1,
                 .found = found};
    for (; walk.config.design < call->op->design_count; walk.config.design++)
        if (!visit(&walk, 0)) return NULL;
    return g_steal_pointer(&found);
}

/* Each descent starts at the root, so that the configs have no more in common than chance gives them. One that strays
 * into a barren branch is cut short, and the next gets longer in case the whole tree is that thin. */
static void descend_repeatedly(Walk *walk, guint count) {
    int64_t steps = SAMPLE_STEPS + (int64_t)count * STEPS_PER_SAMPLE, allowance = DESCENT_STEPS;
    while (walk->found->len < count && steps > 0) {
        walk->wanted = walk->found->len + 1;
        walk->steps_left = allowance;
        if (visit(walk, 0)) return;
        steps -= allowance - walk->steps_left;
        if (walk->found->len < walk->wanted) allowance += allowance / DESCENT_STEPS;
    }
}

static void redraw_param(Walk *walk) {
    const int param = g_rand_int_range(walk->random, 0, param_count(walk->call, &walk->config));
    g_autoptr(GArray) values = plan_param_values(walk->call, walk->gpu, &walk->config, param);
    if (values->len > 0)
        walk->config.values[param] =
            g_array_index(values, int64_t, g_rand_int_range(walk->random, 0, (gint32)values->len));
}

/* Takes random steps from a legal config to others. */
static void stir(Walk *walk) {
    for (int step = 0; step < STIRS_PER_PARAM * param_count(walk->call, &walk->config); step++) {
        const Config before = walk->config;
        for (int changes = g_rand_int_range(walk->random, 0, MOST_CHANGES); changes >= 0; changes--) redraw_param(walk);
        if (!space_contains(walk->call, walk->gpu, &walk->config)) walk->config = before;
    }
}

/* Descents leave the last params to make up for the first, and under one tight rule over all params they hit nothing.
 * Legal configs lie near each other, though, so stirring those that are known both evens them out and finds more. */
static void stir_from(Walk *walk, const GArray *starts, guint count) {
    for (guint turn = 0; turn < count * STIRS_PER_SAMPLE && walk->found->len < count; turn++) {
        if (turn < starts->len) walk->config = g_array_index(starts, Config, turn);
        stir(walk);
        visit_leaf(walk);
    }
    for (guint i = 0; i < starts->len && walk->found->len < count; i++) {
        walk->config = g_array_index(starts, Config, i);
        visit_leaf(walk);
    }
}

static GArray *sample_design(const Call *call, const Gpu *gpu, int design, guint count, GRand *random) {
    g_autoptr(GArray) first_ones = configs_new();
    Walk walk = {call,
                 gpu,
                 {.design = design},
                 .steps_left = SAMPLE_STEPS,
                 .wanted = count * SMALL_DESIGN + 1,
                 .found = first_ones};
    if (visit(&walk, 0)) {
        shuffle(first_ones, random);
        return g_steal_pointer(&first_ones);
    }

    g_autoptr(GHashTable) seen = g_hash_table_new_full(space_config_hash, space_config_equal, g_free, NULL);
    g_autoptr(GArray) starts = configs_new();
    walk.found = starts;
    walk.seen = seen;
    walk.random = random;
    descend_repeatedly(&walk, count);
    if (starts->len == 0) g_array_append_vals(starts, first_ones->data, MIN(first_ones->len, 1));

    g_hash_table_remove_all(seen);
    walk.found = configs_new();
    if (starts->len > 0) stir_from(&walk, starts, count);
    return walk.found;
}

GArray *space_sample(const Call *call, const Gpu *gpu, int count, uint64_t seed) {
    const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32)};
    g_autoptr(GRand) random = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
    g_autoptr(GPtrArray) designs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int design = 0; design < call->op->design_count; design++)
        g_ptr_array_add(designs, sample_design(call, gpu, design, (guint)count, random));

    GArray *sample = configs_new();
    for (guint turn = 0; turn < (guint)count; turn++) {
        for (guint design = 0; design < designs->len && sample->len < (guint)count; design++) {
            const GArray *configs = designs->pdata[design];
            if (turn < configs->len) g_array_append_vals(sample, &g_array_index(configs, Config, turn), 1);
        }
    }
    return sample;
}

/* How much a config would add to those chosen: a new design outweighs any number of new values. -1 if it is there. */
static int novelty(const Call *call, const GArray *chosen, const Config *config) {
    bool design_seen = false, value_seen[MAX_PARAMS] = {false};
    for (guint i = 0; i < chosen->len; i++) {
        const Config *other = &g_array_index(chosen, Config, i);
        if (config_equal(other, config)) return -1;
        if (other->design != config->design) continue;
        design_seen = true;
        for (int p = 0; p < MAX_PARAMS; p++) value_seen[p] |= other->values[p] == config->values[p];
    }
    int new_values = 0;
    for (int p = 0; p < param_count(call, config); p++) new_values += !value_seen[p];
    return design_seen ? new_values : MAX_PARAMS + 1;
}

GArray *space_spread(const Call *call, const Gpu *gpu, int count, uint64_t seed) {
    GArray *chosen = configs_new();
    Config first;
    if (count > 0 && config_default(call->op, call->dtype, &first, NULL)) g_array_append_val(chosen, first);

    g_autoptr(GArray) pool = space_sample(call, gpu, MAX(count, SPREAD_POOL), seed);
    while (chosen->len < (guint)count) {
        const Config *best = NULL;
        int most = -1;
        for (guint i = 0; i < pool->len; i++) {
            const int gain = novelty(call, chosen, &g_array_index(pool, Config, i));
            if (gain > most) best = &g_array_index(pool, Config, i);
            most = MAX(most, gain);
        }
        if (!best) break;
        g_array_append_vals(chosen, best, 1);
    }
    return chosen;
}

GArray *space_neighbours(const Call *call, const Gpu *gpu, const Config *config) {
    GArray *neighbours = configs_new();
    for (int p = 0; p < param_count(call, config); p++) {
        g_autoptr(GArray) values = plan_param_values(call, gpu, config, p);
        Config other = *config;
        for (guint i = 0; i < values->len; i++) {
            other.values[p] = g_array_index(values, int64_t, i);
            if (other.values[p] != config->values[p] && space_contains(call, gpu, &other))
                g_array_append_val(neighbours, other);
        }
    }
    return neighbours;
}
