/* Compiling variants. A loop test's index chooses the compiler. */
#include <sys/stat.h>

#include "harness/compile/compile.h"
#include "tests/support/support.h"

enum { NVRTC, NVCC, COMPILER_COUNT, ARCH = 90 };

/* An op with the params BLOCK and GRID and one input that goes to a symbol, in FOLDER/op.json. */
typedef struct {
    Op op;
    Design design;
    const char *kernels[4], *includes[2], *flags[3];
} Subject;

static Subject *subject_new(const char *folder, int compiler, const char *kernel, const char *source) {
    if (compiler == NVCC) require_tool("nvcc");
    g_setenv("FUSETUNE_CACHE", scratch_path("cache"), true);
    g_autofree char *manifest = g_build_filename(folder, "op.json", NULL);
    g_autofree char *file = g_build_filename(folder, "kernel.cu", NULL);
    Subject *subject = g_new0(Subject, 1);
    subject->kernels[0] = kernel;
    subject->design = (Design){.name = "wide",
                               .source = scratch_file(file, source),
                               .params = {"BLOCK", "GRID"},
                               .param_count = 2,
                               .kernels = subject->kernels};
    subject->op = (Op){.path = scratch_path(manifest),
                       .text = "{}",
                       .designs = &subject->design,
                       .design_count = 1,
                       .uses_nvcc = compiler == NVCC,
                       .includes = subject->includes,
                       .flags = subject->flags};
    return subject;
}

static Binary *attempt(const Subject *subject, Dtype dtype, int block, int grid) {
    g_autoptr(GError) error = NULL;
    const Config config = {.values = {block, grid}};
    Binary *binary = compile_variant(&subject->op, dtype, &config, ARCH, COMPILE_PLAIN, &error);
    assert_no_error(error);
    return binary;
}

static Binary *build(const Subject *subject, Dtype dtype, int block, int grid) {
    Binary *binary = attempt(subject, dtype, block, grid);
    ck_assert_msg(!binary->failure, "%.3000s", binary->failure);
    return binary;
}

static const char *ptx_of(const Binary *binary) { return g_bytes_get_data(binary->ptx, NULL); }

static const char FILL[] = "extern \"C\" __global__ void fill(T *y) { *y = T(float(BLOCK)); }\n";

static const char NAMED[] =
    "namespace ns {\n"
    "__constant__ float filter[9];\n"
    "struct Args { const float *x; long long n; int k; };\n"
    "template <typename T, int BLOCK>\n"
    "__global__ void __launch_bounds__(BLOCK) norm(T *y, int n, float eps, double d, Args args, bool on) {\n"
    "    __shared__ float tile[BLOCK];\n"
    "    tile[threadIdx.x] = filter[n] + eps;\n"
    "    __syncthreads();\n"
    "    *y = T(tile[args.k]);\n"
    "}\n"
    "}\n"
    "namespace { __global__ void hidden() {} }\n"
    "#if DESIGN_WIDE\n"
    "extern \"C\" __global__ void plain(float *y) { *y = BLOCK; }\n"
    "#endif\n";

START_TEST(kernels_and_symbols_are_found_by_any_name) {
    g_autofree Subject *subject = subject_new("op", _i, "ns::norm<T, BLOCK>", NAMED);
    subject->kernels[1] = "hidden";
    subject->kernels[2] = "plain";
    subject->op.tensor_count = 2;
    subject->op.tensors[1].symbol = "ns::filter";
    g_autoptr(Binary) binary = build(subject, DTYPE_BF16, 128, 1);

    const Kernel *norm = &binary->kernels[0];
    ck_assert_str_eq(norm->symbol, "_ZN2ns4normI13__nv_bfloat16Li128EEEvPT_ifdNS_4ArgsEb");
    assert_contains(binary->kernels[1].symbol, "6hidden");
    ck_assert_str_eq(binary->kernels[2].symbol, "plain");
    ck_assert_ptr_null(binary->symbols[0]);
    ck_assert_str_eq(binary->symbols[1], "_ZN2ns6filterE");

    const KernelParam params[] = {{PARAM_INTEGER, 8}, {PARAM_INTEGER, 4}, {PARAM_FLOAT, 4},
                                  {PARAM_FLOAT, 8},   {PARAM_BYTES, 24},  {PARAM_INTEGER, 1}};
    ck_assert_int_eq(norm->param_count, G_N_ELEMENTS(params));
    ck_assert_mem_eq(norm->params, params, sizeof params);
    ck_assert(norm->max_threads == 128 && norm->shared_bytes == 512 && norm->registers > 0 && norm->spill_bytes == 0);
    ck_assert(binary->kernels[1].param_count == 0 && binary->kernels[1].shared_bytes == 0);
    assert_contains(binary->compiler, _i == NVCC ? "nvcc 13." : "nvrtc 13.");
}
END_TEST

/* Newer architectures are compiled by another version of NVVM, which writes its PTX differently. */
START_TEST(signatures_are_the_same_on_every_architecture) {
    g_autofree Subject *subject = subject_new("op", NVRTC, "ns::norm<T, BLOCK>", NAMED);
    g_autoptr(Binary) old = build(subject, DTYPE_F32, 128, 1);
    g_autoptr(Binary) new =
        compile_variant(&subject->op, DTYPE_F32, &(Config){.values = {128}}, 100, COMPILE_PLAIN, NULL);
    ck_assert_mem_eq(old->kernels->params, new->kernels->params, sizeof old->kernels->params);
    ck_assert_int_eq(new->kernels->max_threads, 128);
}
END_TEST

START_TEST(spills_are_reported) {
    g_autofree Subject *subject =
        subject_new("op", NVRTC, "spill",
                    "__global__ void spill(volatile float *x) {\n"
                    "    float held[48];\n"
                    "    _Pragma(\"unroll\") for (int i = 0; i < 48; i++) held[i] = x[i];\n"
                    "    _Pragma(\"unroll\") for (int i = 0; i < 48; i++) x[i] = held[47 - i];\n"
                    "}\n");
    subject->flags[0] = "--maxrregcount=24";
    g_autoptr(Binary) binary = build(subject, DTYPE_F32, 1, 1);
    ck_assert_int_eq(binary->kernels->registers, 24);
    ck_assert(binary->kernels->spill_bytes >= 24 * 4 && binary->kernels->stack_bytes >= 24 * 4);
}
END_TEST

START_TEST(every_type_can_be_t) {
    g_autofree Subject *subject = subject_new("op", NVRTC, "fill", FILL);
    for (Dtype dtype = 0; dtype < DTYPE_RAW; dtype++) {
        g_autofree char *check = g_strdup_printf("static_assert(sizeof(T) == %d);\n%s", dtype_size(dtype), FILL);
        scratch_file("op/kernel.cu", check);
        binary_unref(build(subject, dtype, 1, 1));
    }
}
END_TEST

START_TEST(nvrtc_takes_the_usual_c_headers) {
    g_autofree Subject *subject = subject_new(
        "op", NVRTC, "usual",
        "#include <assert.h>\n#include <cfloat>\n#include <cmath>\n#include <cstdint>\n#include <limits.h>\n"
        "#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <cuda/std/limits>\n"
        "constexpr float LOWEST = -INFINITY;\n"
        "__global__ void usual(float *y, std::uint8_t a, int64_t b) {\n"
        "    assert(b < INT_MAX && b < INT64_MAX);\n"
        "    printf(\"%f\", *y = a ? fmaxf(LOWEST, FLT_MAX * b) * M_PI : NAN);\n"
        "}\n");
    binary_unref(build(subject, DTYPE_F32, 1, 1));

    scratch_file("op/kernel.cu", "#include <vector>");
    g_autoptr(Binary) binary = attempt(subject, DTYPE_F32, 1, 1);
    assert_contains(binary->failure, "needs \"compiler\": \"nvcc\"");
}
END_TEST

START_TEST(a_param_does_not_break_the_toolkits_headers) {
    g_autofree Subject *subject = subject_new("op", NVRTC, "sum",
                                              "#include <cub/warp/warp_reduce.cuh>\n"
                                              "#if LOGICAL_WARP_THREADS == 32\n"
                                              "__global__ void sum(T *y) {\n"
                                              "    __shared__ cub::WarpReduce<T>::TempStorage room;\n"
                                              "    *y = cub::WarpReduce<T>(room).Sum(y[threadIdx.x]);\n"
                                              "}\n"
                                              "#endif\n");
    subject->design.params[0] = "LOGICAL_WARP_THREADS";
    binary_unref(build(subject, DTYPE_F32, 32, 1));
}
END_TEST

START_TEST(only_what_the_compiler_sees_costs_a_compile) {
    g_autofree Subject *subject = subject_new("op", NVRTC, "fill", FILL);
    g_autoptr(Binary) first = build(subject, DTYPE_F32, 64, 1), other_grid = build(subject, DTYPE_F32, 64, 2);
    ck_assert_int_eq(compile_count(), 1);
    ck_assert(id_equal(first->id, other_grid->id) && !id_equal(first->build, other_grid->build));

    g_autoptr(Binary) other_block = build(subject, DTYPE_F32, 32, 1);
    ck_assert(compile_count() == 2 && !id_equal(first->id, other_block->id));

    Id build_id, sources_id;
    ck_assert(compile_build_id(&subject->op, DTYPE_F32, &(Config){.values = {64, 1}}, ARCH, &build_id, NULL));
    ck_assert(compile_sources_id(&subject->op, &sources_id, NULL));
    ck_assert(id_equal(build_id, first->build) && id_equal(sources_id, first->sources));

    g_autofree char *commented = g_strconcat("// A comment.\n", FILL, NULL);
    scratch_file("op/kernel.cu", commented);
    g_autoptr(Binary) edited = build(subject, DTYPE_F32, 64, 1);
    ck_assert(id_equal(first->id, edited->id));
    ck_assert(!id_equal(first->build, edited->build) && !id_equal(first->sources, edited->sources));
}
END_TEST

START_TEST(a_param_may_be_named_by_pasting) {
    g_autofree Subject *subject = subject_new(
        "op", NVRTC, "fill", "#define PASTE(a, b) a##b\n__global__ void fill(int *y) { *y = PASTE(GR, ID); }");
    g_autoptr(Binary) binary = build(subject, DTYPE_F32, 1, 4321);
    assert_contains(ptx_of(binary), "4321");
}
END_TEST

static const char *const FIXED_NUMBERS[] = {
    "\xef\xbb\xbf#define BLOCK 16 // threads\r\n",
    "# define BLOCK (16u)\r\n#if BLOCK == 16\r\n#error\r\n#endif\r\n",
    "#ifndef BLOCK\n#define BLOCK 16\n#endif\n",
    "namespace ns { static constexpr unsigned int BLOCK = 16; }\nusing ns::BLOCK;\n#define TWICE (2 * BLOCK)\n",
};

START_TEST(a_param_replaces_a_number_that_the_source_fixes) {
    g_autofree Subject *subject = subject_new("op", _i, "fill<BLOCK>", "");
    scratch_file("src/base.h", "#define BASE 7000");
    for (size_t i = 0; i < (_i == NVCC ? 1 : G_N_ELEMENTS(FIXED_NUMBERS)); i++) {
        g_autofree char *source =
            g_strconcat(FIXED_NUMBERS[i],
                        "#include \"base.h\"\n"
                        "template <int N> __global__ void fill(int *y) { *y = BASE + BLOCK + N; } // no newline",
                        NULL);
        subject->design.source = scratch_file("src/kernel.cu", source);
        g_autoptr(Binary) binary = build(subject, DTYPE_F32, 64, 1);
        assert_contains(ptx_of(binary), "7128");
    }
}
END_TEST

START_TEST(checkouts_agree_on_ids) {
    static const char SOURCE[] = "namespace { __global__ void named(const char **name) { *name = __FILE__; } }";
    g_autofree Subject *here = subject_new("here", _i, "named", SOURCE);
    g_autofree Subject *there = subject_new("over there/deep", _i, "named", SOURCE);
    g_autoptr(Binary) first = build(here, DTYPE_F32, 1, 1), cached = build(there, DTYPE_F32, 1, 1);
    ck_assert_int_eq(compile_count(), 1);

    g_setenv("FUSETUNE_CACHE", scratch_path("another cache"), true);
    g_autoptr(Binary) again = build(there, DTYPE_F32, 1, 1);
    ck_assert_str_eq(ptx_of(first), ptx_of(again));
    ck_assert(compile_count() == 2 && id_equal(first->id, again->id) && id_equal(first->build, again->build));
}
END_TEST

START_TEST(headers_are_followed_through_includes_and_flags) {
    g_autofree Subject *subject = subject_new(
        "op", NVRTC, "fill", "#include <a.h>\n#include \"b.h\"\n__global__ void fill(int *y) { *y = A + B + C; }");
    subject->includes[0] = scratch_path("listed");
    subject->flags[0] = "-I../flagged";
    subject->flags[1] = "--pre-include=c.h";
    const char *files[] = {"listed/a.h", "flagged/b.h", "op/c.h"};
    const char *before[] = {"#define A 1000", "#define B 100", "#define C 10"};
    const char *after[] = {"#define A 2000", "#define B 200", "#define C 20"}, *sums[] = {"2110", "2210", "2220"};
    for (int i = 0; i < 3; i++) scratch_file(files[i], before[i]);
    binary_unref(build(subject, DTYPE_F32, 1, 1));
    for (int i = 0; i < 3; i++) {
        scratch_file(files[i], after[i]);
        g_autoptr(Binary) binary = build(subject, DTYPE_F32, 1, 1);
        assert_contains(ptx_of(binary), sums[i]);
    }
}
END_TEST

static const struct {
    const char *kernel, *source, *message;
} FAILURES[] = {
    {"k", "\n__global__ void k() { int unused; oops(); }", "/op/kernel.cu:2: error: identifier \"oops\" is undefined"},
    {"k", "\n#include \"missing.h\"", "/op/kernel.cu:2:"},
    {"other", "__global__ void k() {}", "in the manifest's kernel or symbol name: error: identifier \"other\""},
    {"k", "#define BLOCK (1 + 1)\n__global__ void k() {}", "the sources redefine the param BLOCK"},
    {"k", "#define BLOCK 1\n__global__ void k() { oops(); }", "/op/kernel.cu:2: error"},
    {"k", "__global__ void k(int i) { __shared__ volatile int s[99999]; s[i] = 1; }", "too much shared data"},
};

START_TEST(a_failure_names_its_place_and_cause) {
    const int row = _i / COMPILER_COUNT;
    g_autofree Subject *subject = subject_new("op", _i % COMPILER_COUNT, FAILURES[row].kernel, FAILURES[row].source);
    g_autoptr(Binary) binary = attempt(subject, DTYPE_F32, 64, 1);
    ck_assert_ptr_nonnull(binary->failure);
    assert_contains(binary->failure, FAILURES[row].message);

    ck_assert(!strstr(binary->failure, "warning #") && !binary->cubin);
}
END_TEST

/* Reading a pipe that nobody writes to stands for any hang. */
START_TEST(a_hung_compiler_costs_that_variant_alone) {
    g_autofree char *source = g_strconcat("#if BLOCK == 1\n#include \"pipe\"\n#endif\n", FILL, NULL);
    g_autofree Subject *subject = subject_new("op", NVRTC, "fill", source);
    ck_assert_int_eq(mkfifo(scratch_path("op/pipe"), 0600), 0);
    g_setenv("FUSETUNE_COMPILE_SECONDS", "1", true);
    g_autoptr(Binary) hung = attempt(subject, DTYPE_F32, 1, 1);
    ck_assert_str_eq(hung->failure, "NVRTC took over 1 s");

    g_unsetenv("FUSETUNE_COMPILE_SECONDS");
    binary_unref(build(subject, DTYPE_F32, 2, 1));
    ck_assert_int_eq(unlink(scratch_path("op/pipe")), 0);
    g_autoptr(Binary) retried = attempt(subject, DTYPE_F32, 1, 1);
    assert_contains(retried->failure, "cannot open source file");
}
END_TEST

START_TEST(damaged_bytes_never_crash_unpacking) {
    g_autofree Subject *subject = subject_new("op", NVRTC, "fill", FILL);
    g_autoptr(Binary) binary = build(subject, DTYPE_F32, 1, 1);
    g_autoptr(GBytes) packed = binary_pack(binary);
    g_autoptr(Binary) whole = binary_unpack(packed);
    g_autoptr(GBytes) repacked = binary_pack(whole);
    ck_assert(g_bytes_equal(packed, repacked));

    const size_t size = g_bytes_get_size(packed), json_size = strlen(g_bytes_get_data(packed, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int refused = 0;
    for (size_t at = 0; at < json_size; at++) {
        char *data = g_memdup2(g_bytes_get_data(packed, NULL), size);
        data[at] = (char)g_rand_int(random);
        g_autoptr(GBytes) changed = g_bytes_new_take(data, size), cut = g_bytes_new_from_bytes(packed, 0, at);
        g_autoptr(Binary) from_changed = binary_unpack(changed);
        refused += from_changed == NULL;
        ck_assert_ptr_null(binary_unpack(cut));
    }
    ck_assert_int_gt(refused, json_size / 2);
}
END_TEST

START_TEST(the_harness_compiles_its_own_kernels) {
    const char *path = scratch_file("helper.cu",
                                    "#include \"harness/op/element.h\"\n"
                                    "extern \"C\" __global__ void size(int *y) { *y = dtype_size(KIND) * 1111; }");
    const char *kernels[] = {"size", NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary = compile_source(path, (const char *[]){"KIND=DTYPE_F16", NULL}, kernels, ARCH, &error);
    assert_no_error(error);
    assert_contains(ptx_of(binary), "2222");
    ck_assert_ptr_null(compile_source(path, NULL, kernels, ARCH, &error));
    assert_contains(error->message, "helper.cu:2: error");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, kernels_and_symbols_are_found_by_any_name, 0, COMPILER_COUNT);
    tcase_add_test(tests, signatures_are_the_same_on_every_architecture);
    tcase_add_test(tests, spills_are_reported);
    tcase_add_test(tests, every_type_can_be_t);
    tcase_add_test(tests, nvrtc_takes_the_usual_c_headers);
    tcase_add_test(tests, a_param_does_not_break_the_toolkits_headers);
    tcase_add_test(tests, only_what_the_compiler_sees_costs_a_compile);
    tcase_add_test(tests, a_param_may_be_named_by_pasting);
    tcase_add_loop_test(tests, a_param_replaces_a_number_that_the_source_fixes, 0, COMPILER_COUNT);
    tcase_add_loop_test(tests, checkouts_agree_on_ids, 0, COMPILER_COUNT);
    tcase_add_test(tests, headers_are_followed_through_includes_and_flags);
    tcase_add_loop_test(tests, a_failure_names_its_place_and_cause, 0, G_N_ELEMENTS(FAILURES) * COMPILER_COUNT);
    tcase_add_test(tests, a_hung_compiler_costs_that_variant_alone);
    tcase_add_test(tests, damaged_bytes_never_crash_unpacking);
    tcase_add_test(tests, the_harness_compiles_its_own_kernels);
}
