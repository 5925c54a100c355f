/* Arguments reach a kernel in the width and kind that it declares. */
#include "harness/compile/compile.h"
#include "harness/device/launch.h"
#include "tests/support/support.h"

static const char KERNELS[] =
    "#include <cuda_fp16.h>\n"
    "#include <cuda_bf16.h>\n"
    "struct Mixed { unsigned char tiny; double wide; short small; T own; unsigned word; double *out; float last; };\n"
    "extern \"C\" __global__ void echo(double *out, int a, bool b, float c, double d, T e, Mixed m, unsigned long long "
    "seed, unsigned low) {\n"
    "    const double all[] = {double(a), double(b), c, d, float(e), double(m.tiny), m.wide, double(m.small), "
    "float(m.own),\n"
    "                          double(m.word), double(m.out == out), m.last, double(seed >> 32), "
    "double(unsigned(seed)), double(low)};\n"
    "    for (int i = 0; i < 15; i++) out[i] = all[i];\n"
    "}\n"
    "__global__ void __launch_bounds__(64) other(double *out, __nv_bfloat16 value) {\n"
    "    extern __shared__ double staged[];\n"
    "    staged[10000] = float(value);\n"
    "    out[15] = staged[10000];\n"
    "}\n";

static const char MANIFEST[] =
    "{'name': 'echo', 'source': 'echo.cu', 'reference': 'none.c', 'dtypes': ['f16'], 'dims': ['N', 'B'],"
    " 'attrs': {'x': 0.1, 'seed': {'type': 'u64', 'default': '0xfedcba9876543211'}, 'low': {'type': 'u64', 'default': "
    "9}},"
    " 'tensors': {'out': {'role': 'out', 'shape': [16], 'dtype': 'f64'}},"
    " 'launches': [{'kernel': 'echo', 'grid': [1], 'block': [1], 'args': ['out', '-N', 'N > 1', 'N', 'x', 'x',"
    "   [{'u8': 200}, {'f64': 'N'}, {'i16': -300}, {'T': 3}, {'u32': 4000000000}, {'ptr': 'out'}, {'f32': 'x'}], "
    "'seed', 'low']},"
    "  {'kernel': 'other', 'grid': [1], 'block': ['B'], 'shared': 80008, 'args': ['out', 'x']}]}";

typedef struct {
    Op *op;
    Variant variant;
} Echo;

static void echo_clear(Echo *echo) {
    binary_unref(echo->variant.binary);
    op_free(echo->op);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Echo, echo_clear)

static Echo echo_with(const char *part, const char *replacement) {
    g_autoptr(GError) error = NULL;
    driver_open(test_device(), &error);
    assert_no_error(error);
    g_autoptr(GString) text = g_string_new(MANIFEST);
    if (part) ck_assert(g_string_replace(text, part, replacement, 1));
    scratch_file("echo.cu", KERNELS);
    Op *op = op_load(scratch_file("echo.json", g_strdelimit(text->str, "'", '"')), &error);
    assert_no_error(error);
    Echo echo = {op, {.op = op, .dtype = DTYPE_F16}};
    echo.variant.binary = compile_variant(op, DTYPE_F16, &echo.variant.config, cuda.gpu.arch, COMPILE_PLAIN, &error);
    assert_no_error(error);
    ck_assert_msg(!echo.variant.binary->failure, "%s", echo.variant.binary->failure);
    return echo;
}

static Call echo_call(const Echo *echo, json_int_t n, json_int_t block, const char *low) {
    g_autoptr(json_t) object = json_pack("{sI, sI, ss}", "N", n, "B", block, "low", low);
    Call call;
    ck_assert(call_parse(echo->op, DTYPE_F16, object, &call, NULL));
    return call;
}

START_TEST(every_kind_of_argument_arrives) {
    g_auto(Echo) echo = echo_with(NULL, NULL);
    const Call call = echo_call(&echo, 16777217, 1, "9");
    const double expected[] = {
        -16777217, 1,          16777216,   0.1, element_round(DTYPE_F16, 0.1), 200, 16777217, -300, 3, 4e9, 1,
        0.1F,      0xfedcba98, 0x76543211, 9,   element_round(DTYPE_BF16, 0.1)};
    double got[G_N_ELEMENTS(expected)] = {0};
    CUdeviceptr out = 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(Program) program = program_load(&echo.variant, &error);
    const bool ran = program && DRIVER(cuMemAlloc, (&out, sizeof got), &error) &&
                     program_launch(program, &call, &cuda.gpu, &out, 0, 0, &error) &&
                     DRIVER(cuMemcpyDtoH, (got, out, sizeof got), &error);
    ck_assert_msg(ran, "%s", error ? error->message : "");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        ck_assert_msg(got[i] == expected[i], "argument %zu is %.17g", i, got[i]);

    out += sizeof(double);
    ck_assert(!program_launch(program, &call, &cuda.gpu, &out, 0, 0, &error));
    assert_contains(error->message, "out is not aligned");
}
END_TEST

static void assert_refusal(const Echo *echo, Call call, const char *expected) {
    g_autofree char *refusal = variant_refusal(&echo->variant, &call, &cuda.gpu);
    assert_contains(refusal ? refusal : "legal", expected);
}

START_TEST(what_does_not_fit_the_binary_is_illegal) {
    g_auto(Echo) echo = echo_with(NULL, NULL);
    assert_refusal(&echo, echo_call(&echo, INT64_C(1) << 31, 64, "2147483647"), "legal");
    assert_refusal(&echo, echo_call(&echo, (INT64_C(1) << 31) + 1, 1, "0"), "does not fit");
    assert_refusal(&echo, echo_call(&echo, 1, 1, "2147483648"), "does not fit");
    assert_refusal(&echo, echo_call(&echo, 1, 1, "18446744073709551615"), "does not fit");
    assert_refusal(&echo, echo_call(&echo, 1, 65, "0"), "launch bounds");
}
END_TEST

static const char *const mismatches[][3] = {
    {"'-N', ", "", "launches[0].args: there are 8 arguments, but echo takes 9"},
    {"'-N'", "'x'", "launches[0].args[1], for echo: x is a double, but the kernel takes an integer"},
    {"'-N'", "'out'", "out is a tensor, but the kernel does not take a pointer"},
    {"'-N'", "[{'i32': 1}]", "it is a struct, but the kernel takes a number"},
    {", {'f32': 'x'}", "", "its fields make a struct of 32 bytes, but the kernel takes one of 40"},
};

START_TEST(a_launch_that_disagrees_with_its_kernel_is_bad_input) {
    for (size_t i = 0; i < G_N_ELEMENTS(mismatches); i++) {
        g_auto(Echo) echo = echo_with(mismatches[i][0], mismatches[i][1]);
        g_autoptr(GError) error = NULL;
        ck_assert(!variant_check_signature(&echo.variant, &error));
        ck_assert_int_eq(error_exit_code(error), EXIT_BAD_INPUT);
        assert_contains(error->message, mismatches[i][2]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_kind_of_argument_arrives);
    tcase_add_test(tests, what_does_not_fit_the_binary_is_illegal);
    tcase_add_test(tests, a_launch_that_disagrees_with_its_kernel_is_bad_input);
}
