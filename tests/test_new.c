/* fusetune new, and the drafts that it makes from kernels' signatures. */
#include <unistd.h>

#include "tests/support/support.h"
#include "tuner/scaffold/draft.h"

static char *read_text(const char *path) {
    char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static bool draft_source(const char *source, const char *kernel, Draft *draft, GError **error) {
    const DraftRequest request = {"op", scratch_path("op"), scratch_file("k.cu", source), kernel,
                                  (const char *[]){NULL}};
    return draft_write(&request, draft, error);
}

/* The expected parts have ' for ". */
static const struct {
    const char *source, *parts[6];
} DRAFTS[] = {
    {"extern \"C\" __global__ void add(float* c, const float* __restrict__ a, size_t n, float scale) {}",
     {"'kernel': 'add'", "'dims': ['n']", "'attrs': {'scale': {'type': 'f64'}}", "'args': ['c', 'a', 'n', 'scale']",
      "'c': {'role': 'TODO', 'shape': ['TODO'], 'dtype': 'f32'}", "'source': '../k.cu',\n  'reference'"}},
    {"namespace a { struct S { int f() { return '}'; } }; namespace b::c { namespace {\n"
     "template <class F, const int BM = 64, bool EVEN>\n"
     "static __global__ __launch_bounds__(max(BM, 2) * 4) void k(const F *const _x, F y[], int T) {}\n}}}",
     {"'kernel': 'a::b::c::k<T, BM, EVEN>'", "'params': {'BM': [64], 'EVEN': [0, 1]}", "'args': ['x', 'y', 'T2']",
      "'x': {'role': 'in', 'shape': ['TODO']}", "'dtypes': ['f32']"}},
    {"\xef\xbb\xbf#ifndef TILE\r\n#define TILE 16\r\n#endif\r\ntypedef half real;\r\n__constant__ float taps[9], "
     "other;\r\n"
     "__constant__ int used[4];\r\n// __global__ void old() {}\r\n__global__ void declared(int);\r\n"
     "extern \"C\" {\r\n__global__ void k(real *y, unsigned long long seed) { extern __shared__ int s[]; *y = used[0]; "
     "}\r\n}",
     {"'params': {'TILE': [16]}", "'dtype': 'f16'", "'seed': {'type': 'u64'}", "'dtype': 'i32', 'symbol': 'used'",
      "'shared': 'TODO'"}},
    {"#include <vector>\ntypedef struct { const std::int8_t *a; float *b; int m, n; double c; } Args;\n"
     "__global__ void k(const Args args, Opaque o, Block *blocks, int) {}",
     {"'args': [[{'ptr': 'a'}, {'ptr': 'b'}, {'i32': 'm'}, {'i32': 'n'}, {'f64': 'c'}], 'TODO', 'blocks', 'argument']",
      "'dtype': 'i8'", "'dtype': 'TODO'", "'compiler': 'nvcc'"}},
};

START_TEST(a_draft_holds_what_the_signature_says) {
    g_autoptr(GError) error = NULL;
    g_auto(Draft) draft = {0};
    draft_source(DRAFTS[_i].source, NULL, &draft, &error);
    assert_no_error(error);
    for (size_t i = 0; i < G_N_ELEMENTS(DRAFTS[_i].parts) && DRAFTS[_i].parts[i]; i++) {
        g_autofree char *part = g_strdelimit(g_strdup(DRAFTS[_i].parts[i]), "'", '"');
        assert_contains(draft.manifest, part);
    }
}
END_TEST

START_TEST(a_mangled_source_gives_json_or_an_error) {
    enum { ROUNDS = 150 };
    static const char MARKS[] = "(){}<>[],;=*\"'#\\:\n\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int drafted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *source = g_strdup(DRAFTS[_i].source);
        const int length = (int)strlen(source);
        source[g_rand_int_range(random, 0, length)] = MARKS[g_rand_int_range(random, 0, sizeof MARKS)];
        source[g_rand_int_range(random, 0, length)] = ' ';
        g_autoptr(GError) error = NULL;
        g_auto(Draft) draft = {0};
        if (!draft_source(source, NULL, &draft, &error)) continue;
        g_autoptr(json_t) manifest = json_loads(draft.manifest, JSON_REJECT_DUPLICATES, NULL);
        ck_assert_msg(json_object_get(manifest, "launches"), "%s\n%s", source, draft.manifest);
        drafted++;
    }
    ck_assert_int_gt(drafted, ROUNDS / 4);
}
END_TEST

START_TEST(the_starter_tunes_as_it_is) {
    g_auto(Output) made = run_fusetune("new '%s/'", scratch_path("2nd try"));
    assert_exit(made, 0);
    g_auto(Output) swept = run_fusetune("sweep '%s' --dtype f16 --shape n=5000 --budget 2 --json --device %s --db %s",
                                        scratch_path("2nd try/op.json"), test_device(), scratch_path("db"));
    assert_exit(swept, 0);
    assert_contains(swept.out, "\"op_2nd_try\"");
}
END_TEST

START_TEST(a_draft_tunes_once_it_is_filled_in) {
    const char *source =
        scratch_file("k.cu",
                     "template <typename F, int STEP = 4>\n__global__ void negate(F *y, const F *x, int n) {\n"
                     "    for (int i = threadIdx.x; i < n; i += STEP) y[i] = -x[i];\n}\n");
    const char *folder = scratch_path("op");
    g_auto(Output) made = run_fusetune("new %s --from %s", folder, source);
    assert_exit(made, 0);
    g_auto(Output) unfilled = run_fusetune("check %s/op.json --device %s", folder, test_device());
    assert_exit(unfilled, EXIT_BAD_INPUT);
    assert_contains(unfilled.err, "TODO");

    g_auto(Output) filled = run_shell(
        "cd %s && sed -i -e '/ft_refuse/c for (int64_t i = 0; i < n; i++) y[i] = -x[i];' reference.c && sed -i "
        "-e '/role/s/\\[.TODO/[\"n/; /role/s/TODO/out/; /grid/s/TODO/1/; /block/s/TODO/STEP/; /shapes/s/.TODO./100/' "
        "op.json",
        folder);
    g_auto(Output) swept = run_fusetune("sweep %s/op.json --device %s --db %s/db", folder, test_device(), folder);
    assert_exit(swept, 0);
}
END_TEST

START_TEST(nothing_is_overwritten) {
    const char *mine = scratch_file("op/reference.c", "mine");
    g_auto(Output) output = run_fusetune("new %s", scratch_path("op"));
    assert_exit(output, EXIT_BAD_INPUT);
    assert_contains(output.err, "reference.c' exists already");
    g_autofree char *text = read_text(mine);
    ck_assert_str_eq(text, "mine");
    ck_assert_int_ne(access(scratch_path("op/op.json"), F_OK), 0);
}
END_TEST

START_TEST(the_kernel_must_be_clear) {
    static const struct {
        const char *source, *options, *message;
    } CASES[] = {
        {"int main() {}", "", "k.cu' defines no __global__ function"},
        {"__global__ void a() {}\nnamespace n { __global__ void b() {} }", "", "choose one with --kernel: a, n::b"},
        {"__global__ void ab() {}", "--kernel b", "has no kernel 'b', but it has ab"},
        {"__global__ void a() {}", "-I nowhere", "'nowhere' is not a folder"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *source = scratch_file("k.cu", CASES[i].source);
        g_auto(Output) output = run_fusetune("new %s --from %s %s", scratch_path("op"), source, CASES[i].options);
        assert_exit(output, EXIT_BAD_INPUT);
        assert_contains(output.err, CASES[i].message);
    }
    ck_assert_int_ne(access(scratch_path("op"), F_OK), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_draft_holds_what_the_signature_says, 0, G_N_ELEMENTS(DRAFTS));
    tcase_add_loop_test(tests, a_mangled_source_gives_json_or_an_error, 0, G_N_ELEMENTS(DRAFTS));
    tcase_add_test(tests, the_starter_tunes_as_it_is);
    tcase_add_test(tests, a_draft_tunes_once_it_is_filled_in);
    tcase_add_test(tests, nothing_is_overwritten);
    tcase_add_test(tests, the_kernel_must_be_clear);
}
