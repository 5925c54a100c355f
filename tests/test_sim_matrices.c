/* Tensor-core instructions. The simulator follows the PTX manual; the layouts here are those that CUTLASS gives in
 * cute/atom/mma_traits_sm80.hpp and copy_traits_sm75.hpp, so that one misreading cannot be in both. */
#include "tests/sim/numbers.h"
#include "tests/sim/rig.h"

enum { LANES = 32, THREAD_BYTES = 16, SIDE = 16 };

static const Shape ONE_WARP = {1, LANES, 0};

/* What each bit of a thread's number and of a value's number adds to a position. */
typedef struct {
    int thread[5], value[3];
} Layout;

static int position(const Layout *layout, int thread, int value) {
    int sum = 0;
    for (int bit = 0; bit < 5; bit++) sum += (thread >> bit & 1) * layout->thread[bit];
    for (int bit = 0; bit < 3; bit++) sum += (value >> bit & 1) * layout->value[bit];
    return sum;
}

/* Positions are m + 16k in A, n + 8k in B and m + 16n in C. */
static const Layout HALF_A = {{32, 64, 1, 2, 4}, {16, 8, 128}}, HALF_B = {{16, 32, 1, 2, 4}, {8, 64}};
static const Layout TF32_A = {{16, 32, 1, 2, 4}, {8, 64}}, TF32_B = {{8, 16, 1, 2, 4}, {32}};
static const Layout SUMS = {{32, 64, 1, 2, 4}, {16, 8}};

static const struct {
    const char *kernel;
    const FloatFormat *factor, *sum;
    int depth;
} PRODUCTS[] = {
    {"f16_k16", &F16, &F32, 16},          {"f16_k8", &F16, &F32, 8},  {"bf16_k16", &BF16, &F32, 16},
    {"bf16_k8", &BF16, &F32, 8},          {"tf32_k8", &F32, &F32, 8}, {"tf32_k4", &F32, &F32, 4},
    {"f16_k16_into_f16", &F16, &F16, 16},
};

/* Small integers, so that every sum is exact however it is rounded. */
static void randomise(float *matrix, GRand *random) {
    for (int i = 0; i < SIDE * SIDE; i++) matrix[i] = (float)g_rand_int_range(random, -8, 9);
}

typedef struct {
    uint8_t of[LANES][THREAD_BYTES];
} Fragments;

static Fragments distribute(const float *matrix, int count, const Layout *layout, const FloatFormat *format) {
    Fragments fragments = {0};
    const int bytes = float_bits(format) / 8;
    for (int thread = 0; thread < LANES; thread++) {
        for (int value = 0; value < count / LANES; value++) {
            const uint64_t bits = float_round(format, matrix[position(layout, thread, value)], NEAREST_EVEN);
            memcpy(&fragments.of[thread][value * bytes], &bits, bytes);
        }
    }
    return fragments;
}

START_TEST(mma_follows_the_published_layouts) {
    CUlibrary library = rig_load_cuda("matrices.cu");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(PRODUCTS); i++) {
        float a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
        randomise(a, random);
        randomise(b, random);
        randomise(c, random);
        const int depth = PRODUCTS[i].depth;
        const bool wide = PRODUCTS[i].factor == &F32;
        Fragments fragments[] = {distribute(a, 16 * depth, wide ? &TF32_A : &HALF_A, PRODUCTS[i].factor),
                                 distribute(b, 8 * depth, wide ? &TF32_B : &HALF_B, PRODUCTS[i].factor),
                                 distribute(c, 16 * 8, &SUMS, PRODUCTS[i].sum)};
        CUdeviceptr pointers[3];
        for (int j = 0; j < 3; j++) pointers[j] = rig_upload(&fragments[j], sizeof(Fragments));
        assert_cuda(RUN(rig_kernel(library, PRODUCTS[i].kernel), ONE_WARP, &pointers[0], &pointers[1], &pointers[2]));
        rig_download(&fragments[2], pointers[2], sizeof(Fragments));

        for (int at = 0; at < 16 * 8; at++)
            for (int k = 0; k < depth; k++) c[at] += a[at % 16 + 16 * k] * b[at / 16 + 8 * k];
        const Fragments expected = distribute(c, 16 * 8, &SUMS, PRODUCTS[i].sum);
        ck_assert_msg(memcmp(&fragments[2], &expected, sizeof expected) == 0, "%s", PRODUCTS[i].kernel);
    }
}
END_TEST

START_TEST(ldmatrix_follows_the_published_layouts) {
    /* Positions count 16-bit values, eight to the row that each thread points to. */
    static const Layout LAYOUTS[] = {{{2, 4, 8, 16, 32}, {1, 64, 128}}, {{16, 32, 1, 2, 4}, {8, 64, 128}}};
    uint16_t data[LANES * 8];
    for (int i = 0; i < LANES * 8; i++) data[i] = i;
    CUdeviceptr pointer = rig_upload(data, sizeof data);
    CUkernel kernel = rig_kernel(rig_load_cuda("matrices.cu"), _i ? "load_transposed_tiles" : "load_tiles");
    assert_cuda(RUN(kernel, ONE_WARP, &pointer));
    rig_download(data, pointer, sizeof data);
    for (int i = 0; i < LANES * 8; i++) ck_assert_int_eq(data[i], position(&LAYOUTS[_i], i / 8, i % 8));
}
END_TEST

START_TEST(wmma_multiplies_matrices) {
    static const char *const KERNELS[] = {"wmma_f16", "wmma_f16_into_f16", "wmma_bf16", "wmma_tf32"};
    CUlibrary library = rig_load_cuda("matrices.cu");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(KERNELS); i++) {
        float matrices[3][SIDE * SIDE], result[SIDE * SIDE];
        CUdeviceptr pointers[3];
        for (int j = 0; j < 3; j++) {
            randomise(matrices[j], random);
            pointers[j] = rig_upload(matrices[j], sizeof result);
        }
        assert_cuda(RUN(rig_kernel(library, KERNELS[i]), ONE_WARP, &pointers[0], &pointers[1], &pointers[2]));
        rig_download(result, pointers[2], sizeof result);
        for (int at = 0; at < SIDE * SIDE; at++) {
            float expected = matrices[2][at];
            for (int k = 0; k < SIDE; k++)
                expected += matrices[0][at / SIDE * SIDE + k] * matrices[1][k * SIDE + at % SIDE];
            ck_assert_msg(result[at] == expected, "%s: element %d is %g, not %g", KERNELS[i], at, result[at], expected);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, mma_follows_the_published_layouts);
    tcase_add_loop_test(tests, ldmatrix_follows_the_published_layouts, 0, 2);
    tcase_add_test(tests, wmma_multiplies_matrices);
}
