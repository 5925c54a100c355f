#include "tuner/regress/counts.h"

#include <math.h>

enum { WARP = 32 };

static const struct {
    const char *name;
    double slack; /* a change under this fraction is ordinary for an edit that costs no time */
} KINDS[COUNT_KINDS] = {
    [COUNT_MODELLED_US] = {"modelled_us", 0},
    [COUNT_BYTES_MOVED] = {"bytes_moved", 0},
    [COUNT_GLOBAL_ACCESSES] = {"global_accesses", 0.1},
    [COUNT_SPILL_BYTES] = {"spill_bytes", 0.1},
    [COUNT_LOCAL_BYTES] = {"local_bytes", 0.1},
    [COUNT_BANK_CONFLICTS] = {"bank_conflicts", 0.1},
    [COUNT_BLOCKS_PER_SM] = {"blocks_per_sm", 0},
    [COUNT_SLOWEST_BLOCK] = {"slowest_block_instructions", 0.1},
    [COUNT_INSTRUCTIONS] = {"instructions", 0.1},
    [COUNT_LAUNCHES] = {"launches", 0},
    [COUNT_BLOCKS] = {"blocks", INFINITY}, /* neither good nor bad */
};

/* Bank conflicts under this share of the warps' instructions are too few to matter. */
static const double FEW_CONFLICTS = 0.002;

Counts counts_from_profile(const Profile *profile) {
    const ftsim_counts *counts = &profile->counts;
    return (Counts){{
        [COUNT_MODELLED_US] = counts->modelled_us,
        [COUNT_BYTES_MOVED] = (double)(counts->bytes_read + counts->bytes_written),
        [COUNT_GLOBAL_ACCESSES] = (double)counts->global_accesses,
        [COUNT_SPILL_BYTES] = profile->spill_bytes,
        [COUNT_LOCAL_BYTES] = (double)counts->local_bytes,
        [COUNT_BANK_CONFLICTS] = (double)counts->bank_conflicts,
        [COUNT_BLOCKS_PER_SM] = (double)counts->blocks_per_sm,
        [COUNT_SLOWEST_BLOCK] = (double)counts->slowest_block_instructions,
        [COUNT_INSTRUCTIONS] = (double)counts->instructions,
        [COUNT_LAUNCHES] = profile->launches,
        [COUNT_BLOCKS] = (double)counts->blocks,
    }};
}

json_t *counts_json(const Counts *counts) {
    json_t *object = json_object();
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++) {
        const double value = counts->of[kind];
        json_object_set_new(object, KINDS[kind].name,
                            kind == COUNT_MODELLED_US ? json_real(value) : json_integer((json_int_t)value));
    }
    return object;
}

bool counts_parse(const json_t *object, Counts *counts, GError **error) {
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++) {
        const json_t *value = json_object_get(object, KINDS[kind].name);
        counts->of[kind] = json_number_value(value);
        if (!json_is_number(value) || counts->of[kind] < 0 || counts->of[kind] >= (double)INT64_MAX)
            return fail_input(error, "'counts' needs '%s', a count of 0 or more", KINDS[kind].name);
    }
    return true;
}

typedef struct {
    const Counts *before, *today;
    int sms;
    double threshold;
} Change;

/* A count as a cost, higher being worse, and level wherever it makes no difference. `other` is the other side. */
static double cost(CountKind kind, const Counts *counts, const Counts *other, int sms) {
    const double value = counts->of[kind];
    const double instructions = MAX(counts->of[COUNT_INSTRUCTIONS], other->of[COUNT_INSTRUCTIONS]);
    const double blocks = MAX(counts->of[COUNT_BLOCKS], other->of[COUNT_BLOCKS]);
    const double blocks_per_sm = MIN(counts->of[COUNT_BLOCKS_PER_SM], other->of[COUNT_BLOCKS_PER_SM]);
    switch (kind) {
    case COUNT_BANK_CONFLICTS: return MAX(value, FEW_CONFLICTS * instructions / WARP);
    /* Room for more blocks than the grid has is of no use. */
    case COUNT_BLOCKS_PER_SM: return 1 / MAX(MIN(value, ceil(blocks / MAX(sms, 1))), 1);
    /* A block holds the launch up only if it has more than an even share of the work. */
    case COUNT_SLOWEST_BLOCK: return MAX(value, instructions / MAX(sms * blocks_per_sm, 1));
    default: return value;
    }
}

static Verdict judge(const Change *change, CountKind kind) {
    const double before = cost(kind, change->before, change->today, change->sms);
    const double today = cost(kind, change->today, change->before, change->sms);
    const double limit = 1 + MAX(change->threshold, KINDS[kind].slack);
    if (today / before > limit) return VERDICT_SLOWER;
    return before / today > limit ? VERDICT_FASTER : VERDICT_SAME;
}

Verdict counts_model_verdict(const Counts *before, const Counts *today, double threshold) {
    return judge(&(Change){before, today, .threshold = threshold}, COUNT_MODELLED_US);
}

Verdict counts_verdict(const Counts *before, const Counts *today, int sms, double threshold) {
    Verdict verdict = counts_model_verdict(before, today, threshold);
    if (verdict != VERDICT_SAME) return verdict;
    for (CountKind kind = 0; kind < COUNT_KINDS && verdict != VERDICT_SLOWER; kind++) {
        const Verdict own = judge(&(Change){before, today, sms, threshold}, kind);
        if (own != VERDICT_SAME) verdict = own;
    }
    return verdict;
}

static void describe_move(GString *text, CountKind kind, double before, double today) {
    g_string_append_printf(text, "%s%s %.0f -> %.0f", text->len > 0 ? ", " : "", KINDS[kind].name, before, today);
    if (before > 0) g_string_append_printf(text, " (%+.0f%%)", 100 * (today / before - 1));
}

/* A change of the model that no count explains by itself comes from those that moved less than their slack. */
static void describe_small_moves(GString *text, const Change *change) {
    for (CountKind kind = COUNT_MODELLED_US + 1; kind < COUNT_KINDS; kind++) {
        if (change->before->of[kind] != change->today->of[kind])
            describe_move(text, kind, change->before->of[kind], change->today->of[kind]);
    }
}

char *counts_describe_moves(const Counts *before, const Counts *today, int sms, double threshold) {
    static const Verdict ORDER[] = {VERDICT_SLOWER, VERDICT_FASTER};
    const Change change = {before, today, sms, threshold};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ORDER); i++) {
        for (CountKind kind = COUNT_MODELLED_US + 1; kind < COUNT_KINDS; kind++) {
            if (judge(&change, kind) == ORDER[i]) describe_move(text, kind, before->of[kind], today->of[kind]);
        }
    }
    if (text->len == 0 && judge(&change, COUNT_MODELLED_US) != VERDICT_SAME) describe_small_moves(text, &change);
    return g_string_free(text, text->len == 0);
}
