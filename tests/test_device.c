#include <unistd.h>

#include "harness/base/home.h"
#include "harness/bench/profile.h"
#include "tests/support/library.h"
#include "tests/support/support.h"

/* Installs a driver whose functions do nothing and succeed, but for those that `source` defines. */
static void install_driver(const char *source) {
#define NAME_OF(function) G_STRINGIFY(function),
    const char *const names[] = {DRIVER_FUNCTIONS(NAME_OF)};
#undef NAME_OF
    g_autoptr(GString) text = g_string_new(source);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *definition = g_strconcat(names[i], "(", NULL);
        if (!strstr(source, definition)) g_string_append_printf(text, "\nint %svoid) { return 0; }", definition);
    }
    install_library(text->str, "libcuda.so.1");
}

static void assert_refused(const char *device, ExitCode code, const char *message) {
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(bench_open(device, &error));
    assert_contains(error->message, message);
    ck_assert_int_eq(error_exit_code(error), code);
}

static Bench *open_bench(const char *device) {
    g_autoptr(GError) error = NULL;
    Bench *bench = bench_open(device, &error);
    assert_no_error(error);
    return bench;
}

START_TEST(a_device_is_described) {
    g_autoptr(Bench) bench = open_bench("SIM:A100");
    const Gpu *gpu = bench_gpu(bench);
    ck_assert_str_eq(bench_device(bench), "sim:a100");
    ck_assert(gpu->modelled);
    ck_assert_int_eq(gpu->arch, 80);
    ck_assert_int_eq(gpu->sms, 108);
    ck_assert_double_eq_tol(gpu->peak_flops, 19.5e12, 0.1e12);
    ck_assert_double_eq_tol(gpu_flops_limit(gpu, DTYPE_BF16), 312e12, 1e12);

    g_autoptr(Bench) newer = open_bench("sim");
    ck_assert_double_eq_tol(bench_gpu(newer)->peak_bytes_per_second, 3.35e12, 0.01e12);
}
END_TEST

START_TEST(an_unknown_device_is_bad_input) {
    assert_refused("gpu", EXIT_BAD_INPUT, "expected cuda, cuda:N, sim or sim:MODEL");
    assert_refused("cuda:-1", EXIT_BAD_INPUT, "named by its number");
    assert_refused("sim:k80", EXIT_BAD_INPUT, "sim:h100");
}
END_TEST

START_TEST(without_a_driver_only_the_default_is_simulated) {
    if (driver_is_installed()) skip_test("an NVIDIA driver is installed");
    g_autoptr(Bench) bench = open_bench(NULL);
    ck_assert_str_eq(bench_device(bench), "sim:h100");
    assert_refused("cuda", EXIT_ENVIRONMENT, "no NVIDIA driver is installed");
}
END_TEST

START_TEST(the_simulator_is_modelled_under_any_name) {
    g_autofree char *simulator = home_path("sim/libcuda.so.1");
    install_library_file(simulator, "libcuda.so.1");
    g_autoptr(Bench) bench = open_bench(NULL);
    ck_assert_str_eq(bench_device(bench), "cuda:0");
    ck_assert(bench_gpu(bench)->modelled);
    assert_refused("cuda:1", EXIT_BAD_INPUT, "the driver sees 1 GPU");
}
END_TEST

#define VERSION(number) "int cuDriverGetVersion(int *version) { *version = " #number "; return 0; }\n"

static const struct {
    const char *source, *message;
} BAD_DRIVERS[] = {
    {VERSION(13000) "int cuInit(void) { return 803; }", "cuInit failed with CUDA error 803"},
    {VERSION(13000) "void abort(void); int cuInit(void) { abort(); }", "did not start: the worker process died"},
    {VERSION(13000) "/* no cuGraphLaunch() */", "lacks cuGraphLaunch"},
    {VERSION(12040) "/* no cuGraphLaunch() */", "supports CUDA 12.4"},
    {VERSION(13000) "int cuDeviceGetCount(int *count) { *count = 1; return 0; }\n"
                    "int cuDeviceGetAttribute(int *value) { *value = 7; return 0; }",
     "is sm_77, and fusetune needs sm_80 or newer"},
};

START_TEST(a_driver_that_fails_is_never_replaced_by_the_simulator) {
    install_driver(BAD_DRIVERS[_i].source);
    assert_refused(NULL, EXIT_ENVIRONMENT, BAD_DRIVERS[_i].message);
    g_autoptr(Bench) bench = open_bench("sim");
}
END_TEST

START_TEST(a_damaged_driver_counts_as_installed) {
    install_library_file(scratch_file("text", "not a library"), "libcuda.so.1");
    assert_refused(NULL, EXIT_ENVIRONMENT, "cannot load the CUDA driver");

    g_auto(Output) output = run_fusetune("devices");
    assert_exit(output, EXIT_ENVIRONMENT);
    assert_contains(output.out, "sim:h100");
}
END_TEST

/* Gives the status that it is asked for, and its process as the detail. */
static bool serve_status(Message *request, Message *reply, GError **error G_GNUC_UNUSED) {
    Outcome outcome = {0};
    message_take(request, &outcome.status, sizeof outcome.status);
    if (outcome.status == STATUS_COUNT) abort();
    if (outcome.status == STATUS_TIMEOUT) {
        worker_set_deadline(0.05);
        pause();
    }
    outcome_set(&outcome, outcome.status, "%d", cuda.stream ? getpid() : 0);
    message_put(reply, &outcome, sizeof outcome);
    return true;
}

static Outcome call_for(Bench *bench, Status status) {
    g_autoptr(Message) request = message_new();
    message_put(request, &status, sizeof status);
    Outcome outcome;
    ck_assert(bench_call(bench, serve_status, request, NULL, &outcome, NULL));
    return outcome;
}

START_TEST(a_fault_a_crash_and_a_hang_each_get_a_new_worker) {
    g_autoptr(Bench) bench = open_bench(test_device());
    const Outcome first = call_for(bench, STATUS_WRONG), second = call_for(bench, STATUS_FAULT);
    const Outcome third = call_for(bench, STATUS_OK);
    ck_assert_str_eq(first.detail, second.detail);
    ck_assert_str_ne(second.detail, third.detail);

    ck_assert_int_eq(call_for(bench, STATUS_COUNT).status, STATUS_FAULT);
    ck_assert_int_eq(call_for(bench, STATUS_TIMEOUT).status, STATUS_TIMEOUT);
    const Outcome last = call_for(bench, STATUS_OK);
    ck_assert_int_eq(last.status, STATUS_OK);
    ck_assert_str_ne(last.detail, "0");
}
END_TEST

START_TEST(a_listed_model_is_the_one_most_like_itself) {
    g_auto(Output) output = run_fusetune("devices --device sim:l40s --json");
    assert_exit(output, EXIT_FINE);
    g_autoptr(json_t) lines = output_lines(&output);
    ck_assert_int_eq(json_array_size(lines), 1);
    const json_t *listed = json_array_get(lines, 0);
    const Gpu gpu = {.arch = (int)json_integer_value(json_object_get(listed, "arch")),
                     .sms = (int)json_integer_value(json_object_get(listed, "sms"))};
    g_autofree char *like = profile_device_like(&gpu, NULL);
    ck_assert_str_eq(like, json_string_value(json_object_get(listed, "name")));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_device_is_described);
    tcase_add_test(tests, an_unknown_device_is_bad_input);
    tcase_add_test(tests, without_a_driver_only_the_default_is_simulated);
    tcase_add_test(tests, the_simulator_is_modelled_under_any_name);
    tcase_add_loop_test(tests, a_driver_that_fails_is_never_replaced_by_the_simulator, 0, G_N_ELEMENTS(BAD_DRIVERS));
    tcase_add_test(tests, a_damaged_driver_counts_as_installed);
    tcase_add_test(tests, a_fault_a_crash_and_a_hang_each_get_a_new_worker);
    tcase_add_test(tests, a_listed_model_is_the_one_most_like_itself);
}
