#include "tests/support/support.h"
#include "tuner/space/space.h"

static const Gpu GPU = {"test", .arch = 90, .sms = 132, .shared_bytes = 1 << 16};

typedef struct {
    Op *op;
    Call call;
} Fixture;

static void fixture_clear(Fixture *fixture) { op_free(fixture->op); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

static Fixture load(const char *variants) {
    g_autofree char *text = g_strdup_printf(
        "{'name': 'k', 'doc': 'A space.', 'source': 'k.cu', 'reference': 'k.c', 'dims': ['n'],"
        " 'tensors': {'y': {'role': 'out', 'shape': ['n']}}, 'shapes': [{'n': 24}],"
        " 'launches': [{'kernel': 'k', 'grid': [1], 'block': [32], 'args': ['y']}], %s}",
        variants);
    g_autoptr(GError) error = NULL;
    Fixture fixture = {.op = op_parse(g_strdelimit(text, "'", '"'), "/k.json", &error)};
    assert_no_error(error);
    g_autoptr(GArray) calls = call_list_shapes(fixture.op, DTYPE_F32, &error);
    assert_no_error(error);
    fixture.call = g_array_index(calls, Call, 0);
    return fixture;
}

/* Twelve params of ten values each: 10^12 nominal configs. */
static Fixture load_huge(const char *rules) {
    g_autoptr(GString) variants = g_string_new("'params': {");
    for (int name = 'A'; name <= 'L'; name++)
        g_string_append_printf(variants, "%s'P%c': [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", name > 'A' ? "," : "", name);
    g_string_append_printf(variants, "}, 'require': [%s]", rules);
    return load(variants->str);
}

static void assert_legal_and_distinct(const Call *call, const GArray *configs, guint count) {
    ck_assert_uint_eq(configs->len, count);
    g_autoptr(GHashTable) seen = g_hash_table_new(space_config_hash, space_config_equal);
    for (guint i = 0; i < configs->len; i++) {
        Config *config = &g_array_index(configs, Config, i);
        ck_assert(space_contains(call, &GPU, config) && g_hash_table_add(seen, config));
    }
}

static const char TWO_DESIGNS[] =
    "'params': {'A': [1, 2, 3, 5, 8]}, 'require': ['n % A == 0'], 'designs': {"
    " 'big': {'params': {'B': [1, 2, 3, 4, 5, 6], 'C': [0, 'A', 'n']}, 'require': ['A * B <= 12']},"
    " 'small': {'require': ['A < 3']}}";

START_TEST(a_list_is_exactly_the_legal_configs) {
    g_auto(Fixture) fixture = load(TWO_DESIGNS);
    const int count = (6 + 6 + 4 + 1) * 3 + 2; /* B's values for A = 1, 2, 3 and 8; C's; the small design */
    g_autoptr(GArray) all = space_list(&fixture.call, &GPU, count);
    assert_legal_and_distinct(&fixture.call, all, count);
    ck_assert_ptr_null(space_list(&fixture.call, &GPU, count - 1));

    Config fallback;
    ck_assert(config_default(fixture.op, DTYPE_F32, &fallback, NULL));
    ck_assert(config_equal(&g_array_index(all, Config, 0), &fallback));

    g_autoptr(GArray) sample = space_sample(&fixture.call, &GPU, 1000, 1);
    assert_legal_and_distinct(&fixture.call, sample, count);
    g_autoptr(GArray) neighbours = space_neighbours(&fixture.call, &GPU, &fallback);
    assert_legal_and_distinct(&fixture.call, neighbours, 3 + 5 + 2);
}
END_TEST

START_TEST(a_spread_starts_with_the_default_and_reaches_every_design) {
    g_auto(Fixture) fixture = load(TWO_DESIGNS);
    for (uint64_t seed = 0; seed < 20; seed++) {
        g_autoptr(GArray) spread = space_spread(&fixture.call, &GPU, 3, seed);
        assert_legal_and_distinct(&fixture.call, spread, 3);
        const Config *configs = &g_array_index(spread, Config, 0);
        ck_assert(configs[0].design == 0 && configs[0].values[0] == 1 && configs[1].design == 1);
        for (int param = 0; param < 3; param++) ck_assert_int_ne(configs[2].values[param], configs[0].values[param]);
    }
}
END_TEST

START_TEST(tight_rules_let_a_huge_space_be_listed) {
    g_auto(Fixture) fixture = load_huge(
        "'PA == PB', 'PB == PC', 'PC == PD', 'PD == PE', 'PE == PF', 'PG == PH', 'PH == PI', 'PI == PJ', 'PJ == PK',"
        "'PK == PL'");
    g_autoptr(GArray) all = space_list(&fixture.call, &GPU, 1000);
    assert_legal_and_distinct(&fixture.call, all, 100);
}
END_TEST

static const char *const HUGE_RULES[] = {
    "'PA <= PB'",
    "'PA + PB + PC + PD + PE + PF + PG + PH + PI + PJ + PK + PL <= 30'",
    "'PA == PL', 'PB == PK', 'PC == PJ'",
};

START_TEST(a_space_too_thin_for_chance_is_still_sampled) {
    g_auto(Fixture) fixture = load_huge("'PA + PB + PC + PD + PE + PF + PG + PH + PI + PJ + PK + PL <= 5'");
    g_autoptr(GArray) sample = space_sample(&fixture.call, &GPU, 500, 1);
    assert_legal_and_distinct(&fixture.call, sample, 500);
    int with_first = 0;
    for (guint i = 0; i < sample->len; i++) with_first += g_array_index(sample, Config, i).values[0] > 0;
    ck_assert_int_ge(with_first, 25);
}
END_TEST

START_TEST(a_huge_space_is_sampled_widely_and_repeatably) {
    g_auto(Fixture) fixture = load_huge(HUGE_RULES[_i]);
    ck_assert_ptr_null(space_list(&fixture.call, &GPU, 1000));
    g_autoptr(GArray) sample = space_sample(&fixture.call, &GPU, 100, 7);
    assert_legal_and_distinct(&fixture.call, sample, 100);
    for (int param = 0; param < 12; param++) {
        unsigned values = 0;
        for (guint i = 0; i < sample->len; i++) values |= 1U << g_array_index(sample, Config, i).values[param];
        ck_assert_int_ge(__builtin_popcount(values), 6);
    }
    g_autoptr(GArray) again = space_sample(&fixture.call, &GPU, 100, 7);
    ck_assert_mem_eq(sample->data, again->data, sample->len * sizeof(Config));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_list_is_exactly_the_legal_configs);
    tcase_add_test(tests, a_spread_starts_with_the_default_and_reaches_every_design);
    tcase_add_test(tests, tight_rules_let_a_huge_space_be_listed);
    tcase_add_test(tests, a_space_too_thin_for_chance_is_still_sampled);
    tcase_add_loop_test(tests, a_huge_space_is_sampled_widely_and_repeatably, 0, G_N_ELEMENTS(HUGE_RULES));
}
