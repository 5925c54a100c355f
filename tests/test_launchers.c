/* Every op of the catalogue and of the examples, called through a generated header on random calls and at random
 * offsets, against its reference. No op has code of its own here. */
#include <dlfcn.h>
#include <glob.h>

#include "harness/base/home.h"
#include "harness/check/answer.h"
#include "harness/check/checker.h"
#include "harness/op/plan.h"
#include "tests/support/support.h"
#include "tests/support/untuned.h"
#include "tuner/dispatch/header.h"

enum { RANDOM_CALLS = 8, GUARD_BYTES = 512, ALLOCATION_ALIGN = 256 };

/* The leak checker guesses the size of a loaded library's thread-local block from its address, and crashes when it
 * guesses wrong. A header has such a block. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
const char *__asan_default_options(void);
const char *__asan_default_options(void) { return "intercept_tls_get_addr=0"; }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

/* The header's two functions for one op, taking arrays. */
typedef struct {
    CUresult (*launch)(CUstream stream, void *const *tensors, const int64_t *dims, const AttrValue *attrs,
                       void *scratch, size_t bytes);
    size_t (*scratch_bytes)(const int64_t *dims, const AttrValue *attrs);
    const char *(*explain)(void);
} Functions;

typedef struct {
    Call call;
    GMappedFile *answer;
    CUdeviceptr blocks[MAX_TENSORS + 1];
    int block_count;
    void *tensors[MAX_TENSORS];
} Attempt;

#define assert_driver(function, arguments) ck_assert_int_eq(cuda.function arguments, CUDA_SUCCESS)

static GPtrArray *list_ops(void) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) catalogue = op_catalogue();
    for (char **name = catalogue; *name; name++) g_ptr_array_add(names, g_strdup(*name));
    glob_t examples = {0};
    glob("examples/*/op.json", 0, NULL, &examples);
    for (size_t i = 0; i < examples.gl_pathc; i++) g_ptr_array_add(names, g_strdup(examples.gl_pathv[i]));
    globfree(&examples);
    return names;
}

static char *adapters(const Op *op, Dtype dtype) {
    static const char *const members[] = {
        [ATTR_F64] = "f64", [ATTR_I64] = "i64", [ATTR_U64] = "u64", [ATTR_ENUM] = "i64"};
    g_autoptr(GString) tensors = g_string_new(NULL);
    g_autoptr(GString) rest = g_string_new(NULL);
    for (int i = 0; i < op->tensor_count; i++) g_string_append_printf(tensors, ", t[%d]", i);
    for (int i = 0; i < op->dim_count; i++) g_string_append_printf(rest, ", d[%d]", i);
    for (int i = 0; i < op->attr_count; i++) g_string_append_printf(rest, ", a[%d].%s", i, members[op->attrs[i].type]);
    g_autofree char *name = g_strdup_printf("ft_%s_%s", op->name, dtype_name(dtype));
    g_autofree char *size = g_strdup_printf("%s_scratch_bytes(%s)", name, rest->str + (rest->len > 0));
    return g_strdup_printf(
        "#define FUSETUNE_IMPLEMENTATION\n#include \"tuned.h\"\n"
        "CUresult launch(CUstream s, void *const *t, const int64_t *d, const ft_value *a, void *p, size_t n) { return "
        "%s(s%s%s%s); }\n"
        "size_t scratch_bytes(const int64_t *d, const ft_value *a) { return %s; }\n",
        name, tensors->str, rest->str, op_has_scratch(op) ? ", p, n" : "", op_has_scratch(op) ? size : "0");
}

/* The library asks for libcuda.so.1, and so gets the driver that this process has open. */
static Functions build_header(Launcher *launcher) {
    g_autoptr(GPtrArray) launchers = g_ptr_array_new();
    g_ptr_array_add(launchers, launcher);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) header = header_full(launchers, "ft", &error);
    assert_no_error(error);
    scratch_file("tuned.h", header->str);
    g_autofree char *source = adapters(launcher->op, launcher->dtype);
    g_autofree char *home = home_path("");
    g_auto(Output) built = run_shell(
        "cc -std=c99 -pedantic -Wall -Wextra -Wno-unused-parameter -Werror -isystem '%s/cuda/include' -shared -fPIC "
        "'%s' -o '%s' -L'%s/sim' -lcuda",
        home, scratch_file("adapters.c", source), scratch_path("tuned.so"), home);
    assert_exit(built, 0);
    void *library = dlopen(scratch_path("tuned.so"), RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    return (Functions){dlsym(library, "launch"), dlsym(library, "scratch_bytes"), dlsym(library, "ft_explain")};
}

/* Poisoned memory, outside which the simulator lets no kernel reach. */
static void *allocate(Attempt *attempt, const char *name, size_t bytes, size_t offset) {
    CUdeviceptr *block = &attempt->blocks[attempt->block_count++];
    assert_driver(cuMemAlloc, (block, offset + bytes + GUARD_BYTES));
    assert_driver(cuMemsetD8Async, (*block, POISON_BYTE, offset + bytes + GUARD_BYTES, cuda.stream));
    if (cuda.sim) cuda.sim->name_tensor(*block + offset, bytes, name, false);
    return (void *)(uintptr_t)(*block + offset);  // NOLINT(performance-no-int-to-ptr)
}

static void upload(const Attempt *attempt, int tensor) {
    const size_t bytes = call_span_bytes(&attempt->call, tensor);
    const Part *part = answer_next(attempt->answer, NULL, PART_INPUT, PATTERN_NORMAL, tensor);
    g_autofree void *made = g_malloc0(bytes);
    const Filling filling = filling_of(&attempt->call, tensor, PATTERN_NORMAL, DEFAULT_SEED);
    const View view = call_view(&attempt->call, tensor);
    for (int64_t i = 0; i < view.span && !part; i++) element_store(filling.dtype, made, i, filling_value(&filling, i));
    if (bytes) assert_driver(cuMemcpyHtoD, ((uintptr_t)attempt->tensors[tensor], part ? part_data(part) : made, bytes));
}

static void assert_output(const Attempt *attempt, int tensor, const char *variant) {
    const Call *call = &attempt->call;
    const View view = call_view(call, tensor);
    const Dtype dtype = call_dtype(call, tensor);
    g_autofree void *got = g_malloc(call_span_bytes(call, tensor));
    if (view.span)
        assert_driver(cuMemcpyDtoH, (got, (uintptr_t)attempt->tensors[tensor], call_span_bytes(call, tensor)));
    int64_t judged = 0;
    for (const Part *part = NULL; (part = answer_next(attempt->answer, part, PART_EXPECTED, PATTERN_NORMAL, tensor));) {
        const Window window = box_window(&part->box, &view);
        const Expected *expected = part_data(part);
        for (int64_t i = 0; i < window.count; i++, judged++) {
            const uint64_t bits = element_load_bits(dtype, got, window_offset(&window, i));
            if (error_ratio(dtype, bits, expected[i]) <= 1) continue;
            ck_abort_msg("%s %s: %s%s is %g, not %g, with %s", call->op->name, call_arguments(call),
                         call->op->tensors[tensor].name, box_describe_index(&part->box, i), element_decode(dtype, bits),
                         expected[i].value, variant);
        }
    }
    ck_assert_int_eq(judged, view.count);
}

/* With `random`, each tensor lies at some multiple of the least alignment that the op allows. */
static void place_tensors(Attempt *attempt, GRand *random) {
    const Call *call = &attempt->call;
    Config fallback;
    ck_assert(config_default(call->op, call->dtype, &fallback, NULL));
    const Judgement judgement = plan_judge(call, &cuda.gpu, &fallback);
    ck_assert_msg(!judgement.refusal, "%s: the default is not legal: %s", call->op->name, judgement.refusal);
    for (int i = 0; i < call->op->tensor_count; i++) {
        if (!call->present[i]) continue;
        const size_t offset = random ? (size_t)judgement.align[i] * g_rand_int_range(random, 0, 4) : 0;
        attempt->tensors[i] = allocate(attempt, call->op->tensors[i].name, call_span_bytes(call, i), offset);
        if (call->op->tensors[i].role & ROLE_IN) upload(attempt, i);
    }
}

static void assert_right(const Functions *functions, const Answer *answer, GRand *random) {
    Attempt attempt = {.call = answer->probe.call, .answer = g_mapped_file_new_from_fd(answer->file, FALSE, NULL)};
    const Call *call = &attempt.call;
    place_tensors(&attempt, random);
    const size_t bytes = functions->scratch_bytes(call->dims, call->attrs);
    void *scratch = bytes ? allocate(&attempt, "scratch", bytes, ALLOCATION_ALIGN) : NULL;
    CUresult result = functions->launch(cuda.stream, attempt.tensors, call->dims, call->attrs, scratch, bytes);
    if (result == CUDA_SUCCESS) result = cuda.cuStreamSynchronize(cuda.stream);
    if (result != CUDA_SUCCESS)
        ck_abort_msg("%s %s: error %d with %s: %s", call->op->name, call_arguments(call), result, functions->explain(),
                     cuda.sim ? cuda.sim->last_error() : "");
    for (int i = 0; i < call->op->tensor_count; i++)
        if (call->present[i] && call->op->tensors[i].role & ROLE_OUT) assert_output(&attempt, i, functions->explain());
    for (int i = 0; i < attempt.block_count; i++) assert_driver(cuMemFree, (attempt.blocks[i]));
    g_mapped_file_unref(attempt.answer);
}

/* The answers of random calls that the op's reference accepts. */
static GPtrArray *random_answers(Checker *checker, const Op *op, Dtype dtype) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Bench) bench = op->reference_kernel ? bench_open(test_device(), &error) : NULL;
    GPtrArray *answers = g_ptr_array_new_with_free_func((GDestroyNotify)answer_unref);
    for (uint64_t seed = 1; answers->len < RANDOM_CALLS && seed <= 4 * (uint64_t)RANDOM_CALLS; seed++) {
        Probe probe = {.patterns = ONLY_NORMAL};
        g_autoptr(Answer) answer = !error && probe_random(op, dtype, seed, &probe.call, &error)
                                       ? checker_answer(checker, &probe, bench, &error)
                                       : NULL;
        ck_assert_msg(answer, "%.3000s", error ? error->message : "");
        if (!answer->refusal) g_ptr_array_add(answers, g_steal_pointer(&answer));
    }
    ck_assert_int_eq(answers->len, RANDOM_CALLS);
    return answers;
}

START_TEST(every_valid_call_gets_a_right_answer) {
    g_autoptr(GPtrArray) names = list_ops();
    g_autoptr(GError) error = NULL;
    g_autoptr(Op) op = driver_open(test_device(), &error) ? op_load(names->pdata[_i], &error) : NULL;
    ck_assert_msg(op, "%s", error ? error->message : "");
    if (op->uses_nvcc) require_tool("nvcc");
    g_autoptr(Checker) checker = checker_new(DEFAULT_SEED);
    g_autoptr(GPtrArray) answers = random_answers(checker, op, op->dtypes[g_str_hash(op->name) % op->dtype_count]);

    g_autoptr(GArray) tuned = g_array_new(FALSE, FALSE, sizeof(Call));
    g_array_append_val(tuned, ((Answer *)answers->pdata[0])->probe.call);
    g_autoptr(Launcher) launcher = untuned_launcher(tuned, &cuda.gpu, &error);
    assert_no_error(error);
    const Functions functions = build_header(launcher);

    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(op->name));
    for (guint i = 0; i < answers->len; i++) {
        assert_right(&functions, answers->pdata[i], NULL);
        assert_right(&functions, answers->pdata[i], random);
    }
}
END_TEST

void add_tests(TCase *tests) {
    g_autoptr(GPtrArray) names = list_ops();
    tcase_add_loop_test(tests, every_valid_call_gets_a_right_answer, 0, (int)names->len);
}
