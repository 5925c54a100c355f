/* What the compiler makes of right kernels runs, gives right answers and raises no alarm. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "tests/sim/functions.h"
#include "tests/sim/rig.h"

enum { THREADS = 128 };

static CUresult run_on_random_data(CUkernel kernel) {
    int data[THREADS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < THREADS; i++) data[i] = g_rand_int_range(random, -1000, 1000);
    CUdeviceptr pointer = rig_upload(data, sizeof data);
    return RUN(kernel, ((Shape){1, THREADS, 0}), &pointer);
}

static const char *const FILES[] = {"programs.cu", "primitives.cu", "orderings.cu"};

START_TEST(every_kernel_passes_its_own_assertions) {
    CUlibrary library = rig_load_cuda(FILES[_i]);
    g_autofree char *path = g_build_filename("tests", "sim", FILES[_i], NULL);
    g_autofree char *source = NULL;
    ck_assert(g_file_get_contents(path, &source, NULL, NULL));
    g_auto(GStrv) parts = g_strsplit(source, "\nKERNEL(", -1);
    ck_assert_uint_gt(g_strv_length(parts), 1);
    for (char **name = parts + 1; *name; name++) {
        *strchr(*name, ')') = '\0';
        rig_assert_result(run_on_random_data(rig_kernel(library, *name)), CUDA_SUCCESS, *name);
    }
}
END_TEST

START_TEST(printf_reaches_standard_output) {
    const char *path = scratch_path("printed");
    CUkernel kernel = rig_kernel(rig_load_cuda("programs.cu"), "prints");
    ck_assert_ptr_nonnull(freopen(path, "w", stdout));
    int count = 2;
    assert_cuda(RUN(kernel, ((Shape){1, THREADS, 0}), &count));
    fflush(stdout);
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    ck_assert_str_eq(text, "0: left  1.50 -1099511627776 0xff a%\n1: right  2.50 -1099511627776 0xff b%\n");
}
END_TEST

typedef struct {
    const char *name;
    long double (*exact)(long double);
    double least, most, error;
} Function;

#define SINGLE(name, least, most, error) {#name "f", name##l, least, most, (error)*FLT_EPSILON},
#define TWICE(name, least, most, error) {#name, name##l, least, most, (error)*DBL_EPSILON},

START_TEST(the_devices_libm_agrees_with_the_hosts) {
    static const Function EVALUATED[] = {FUNCTIONS(SINGLE) FUNCTIONS(TWICE) FAST_FUNCTIONS(SINGLE)};
    static double results[THREADS][RESULTS_PER_THREAD];
    CUdeviceptr pointer = rig_upload(results, sizeof results);
    assert_cuda(RUN(rig_kernel(rig_load_cuda("mathematics.cu"), "evaluate"), ((Shape){1, THREADS, 0}), &pointer));
    rig_download(results, pointer, sizeof results);
    for (const Function *it = EVALUATED; it < EVALUATED + G_N_ELEMENTS(EVALUATED); it++) {
        for (int thread = 0; thread < THREADS; thread++) {
            const float x = (float)(it->least + (it->most - it->least) * (thread + 0.5) / THREADS);
            const long double exact = it->exact(x), result = results[thread][it - EVALUATED];
            if (!(fabsl(result - exact) <= it->error * fabsl(exact)))
                ck_abort_msg("%s(%a) is %La, not %La", it->name, x, result, exact);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_kernel_passes_its_own_assertions, 0, G_N_ELEMENTS(FILES));
    tcase_add_test(tests, printf_reaches_standard_output);
    tcase_add_test(tests, the_devices_libm_agrees_with_the_hosts);
}
