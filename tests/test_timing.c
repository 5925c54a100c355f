/* The way that a GPU is timed runs here on the simulator, whose events read a modelled clock. */
#include "harness/bench/profile.h"
#include "harness/bench/replay.h"
#include "harness/bench/shelf.h"
#include "tests/support/library.h"
#include "tests/support/support.h"
#include "tuner/run/variant.h"

#define MANIFEST "tests/ops/advance/op.json"

enum { SMALL_L2_BYTES = 1 << 15 };

static Op *op;
static Bench *bench;
static Variant quick, slow, stray;
static GError *error;

static Call call_of(const char *text) {
    g_autoptr(json_t) object = json_loads(text, 0, NULL);
    Call call;
    ck_assert(call_parse(op, DTYPE_F32, object, &call, NULL));
    return call;
}

static void build(const Op *manifest, Config config, Variant *variant) {
    g_autoptr(GArray) calls = call_list_shapes(manifest, DTYPE_F32, NULL);
    variant_build((Call *)calls->data, bench_gpu(bench), &config, bench_gpu(bench)->arch, variant, &error);
    assert_no_error(error);
}

static void set_up(const char *device) {
    op = op_load(MANIFEST, &error);
    assert_no_error(error);
    bench = bench_open(device, &error);
    assert_no_error(error);
    build(op, (Config){.values = {1, 0}}, &quick);
    build(op, (Config){.values = {8, 0}}, &slow);
    build(op, (Config){.values = {1, 1}}, &stray);
}

static bool serve_pretence(Message *request, Message *reply, GError **unused G_GNUC_UNUSED) {
    message_take(request, &cuda.gpu, sizeof cuda.gpu);
    message_put(reply, &(Outcome){0}, sizeof(Outcome));
    return true;
}

/* Makes the worker take the simulator for a GPU with a small L2. */
static void pretend(double peak_bytes_per_second) {
    Gpu gpu = *bench_gpu(bench);
    gpu.modelled = false;
    gpu.l2_bytes = SMALL_L2_BYTES;
    gpu.peak_bytes_per_second = peak_bytes_per_second;
    g_autoptr(Message) request = message_new();
    message_put(request, &gpu, sizeof gpu);
    ck_assert(bench_call(bench, serve_pretence, request, NULL, &(Outcome){0}, NULL));
}

static void set_up_as_gpu(void) {
    set_up(test_device());
    if (bench_gpu(bench)->modelled) pretend(bench_gpu(bench)->peak_bytes_per_second);
}

static Timing measure(const TimingRequest *request) {
    Timing timing;
    Outcome outcome;
    timing_measure(bench, request, &timing, &outcome, &error);
    assert_no_error(error);
    ck_assert_msg(outcome.status == STATUS_OK, "%s", outcome.detail);
    return timing;
}

START_TEST(a_modelled_time_is_the_same_in_any_order) {
    set_up("sim");
    const Call call = call_of("{\"N\": 1000000000, \"with\": [\"cursor\"]}");
    const Timing timing = measure(&(TimingRequest){call, CACHE_COLD, {&quick, &slow, &quick}, 3, .rounds = 5});
    ck_assert_int_eq(timing.rounds, 1);
    ck_assert_double_gt(timing.samples_us[1][0], timing.samples_us[0][0]);
    ck_assert_double_eq(timing.samples_us[2][0], timing.samples_us[0][0]);
    ck_assert_double_nan(timing.copy_us);
}
END_TEST

START_TEST(a_profile_counts_every_read) {
    set_up("sim");
    const Call call = call_of("{\"N\": 1048576}");
    Profile profile;
    ck_assert(profile_count(bench, &call, &slow, &profile, &(Outcome){0}, NULL));
    ck_assert_int_eq(profile.counts.bytes_read, 8 * sizeof(float) << 20);
    ck_assert_int_eq(profile.counts.bytes_written, sizeof(float) << 20);
    ck_assert_double_eq(profile.bytes_min, 2 * sizeof(float) << 20);
    ck_assert_int_eq(profile.counts.threads_per_block, 256);
    ck_assert_int_gt(profile.registers, 0);
}
END_TEST

static Op *edit_manifest(const char *from, const char *to) {
    g_autoptr(GString) text = g_string_new(op->text);
    ck_assert_int_gt(g_string_replace(text, from, to, 1), 0);
    return op_parse(text->str, op->path, NULL);
}

START_TEST(a_variant_of_another_manifest_gets_its_tensors_by_name) {
    set_up("sim");
    g_autoptr(Op) moved =
        edit_manifest("\"x\": ", "\"w\": {\"role\": \"in\", \"shape\": [1], \"optional\": true}, \"x\": ");
    g_autoptr(Op) longer = edit_manifest("[\"N\"]}", "[\"N + 1\"]}");
    g_auto(Variant) same = {0};
    g_auto(Variant) other = {0};
    build(moved, quick.config, &same);
    build(longer, quick.config, &other);

    TimingRequest request = {call_of("{\"N\": 4096}"), CACHE_COLD, {&quick, &same}, 2, .rounds = 1};
    Timing timing = measure(&request);
    ck_assert_double_eq(timing.samples_us[0][0], timing.samples_us[1][0]);

    Outcome outcome;
    request.variants[1] = &other;
    ck_assert(timing_measure(bench, &request, &timing, &outcome, NULL));
    ck_assert_int_eq(outcome.status, STATUS_SKIPPED);
    assert_contains(outcome.detail, "disagree on the tensor 'x'");
}
END_TEST

START_TEST(a_shape_too_big_is_bad_input) {
    set_up(test_device());
    const TimingRequest request = {call_of("{\"N\": 137438953472}"), CACHE_COLD, {&quick}, 1, .rounds = 1};
    ck_assert(!timing_measure(bench, &request, &(Timing){0}, &(Outcome){0}, &error));
    ck_assert_int_eq(error_exit_code(error), EXIT_BAD_INPUT);
    assert_contains(error->message, "its tensors take 1024.0 GiB");
}
END_TEST

START_TEST(replays_give_every_round_and_a_copy) {
    set_up_as_gpu();
    TimingRequest request = {call_of("{\"N\": 1024}"), _i, {&quick, &slow}, 2, .rounds = 3, .with_copy = true};
    const Timing timing = measure(&request);
    ck_assert_int_eq(timing.rounds, 3);
    for (int round = 0; round < timing.rounds; round++)
        ck_assert(timing.samples_us[0][round] > 0 && timing.samples_us[1][round] > 0);
    ck_assert_double_gt(timing.copy_us, 0);

    request.give_up_us = 1e-3;
    ck_assert_int_eq(measure(&request).rounds, 1);
}
END_TEST

/* So neither the flush nor the restoring copies are in the span, and the launches are counted rightly. */
START_TEST(a_replay_on_the_modelled_clock_gives_the_modelled_time) {
    set_up("sim");
    const TimingRequest request = {
        call_of(_i ? "{\"N\": 4, \"with\": [\"cursor\"]}" : "{\"N\": 64}"), CACHE_COLD, {&quick}, 1, .rounds = 1};
    const double modelled_us = measure(&request).samples_us[0][0];
    pretend(bench_gpu(bench)->peak_bytes_per_second);
    ck_assert_double_eq_tol(measure(&request).samples_us[0][0], modelled_us, 0.002 * modelled_us);
}
END_TEST

/* The kernel traps unless its cursor is 0. */
START_TEST(integer_state_is_restored_for_every_launch) {
    set_up_as_gpu();
    const Call call = call_of("{\"N\": 4096, \"with\": [\"cursor\"]}");
    ck_assert_int_eq(measure(&(TimingRequest){call, _i, {&quick, &slow}, 2, .rounds = 2}).rounds, 2);
}
END_TEST

START_TEST(a_fault_while_timing_costs_that_request) {
    set_up_as_gpu();
    TimingRequest request = {call_of("{\"N\": 1024}"), CACHE_COLD, {&stray}, 1, .rounds = 1};
    Outcome outcome;
    ck_assert(timing_measure(bench, &request, &(Timing){0}, &outcome, NULL));
    ck_assert_int_eq(outcome.status, STATUS_FAULT);
    assert_contains(outcome.detail, "CUDA_ERROR_ILLEGAL_ADDRESS");
    request.variants[0] = &quick;
    measure(&request);
}
END_TEST

START_TEST(a_time_above_the_peak_is_an_error) {
    set_up("sim");
    pretend(1e6);
    const TimingRequest request = {call_of("{\"N\": 1024}"), CACHE_COLD, {&quick}, 1, .rounds = 1};
    ck_assert(!timing_measure(bench, &request, &(Timing){0}, &(Outcome){0}, &error));
    assert_contains(error->message, "above the device's peak");
}
END_TEST

/* At this peak the outputs alone can be written in the time, but the inputs cannot be read as well. */
START_TEST(only_bytes_that_a_manifest_states_are_held_against_it) {
    set_up("sim");
    TimingRequest request = {call_of("{\"N\": 1024}"), CACHE_COLD, {&quick}, 1, .rounds = 1};
    pretend(1024 * sizeof(float) / (1e-6 * measure(&request).samples_us[0][0]));
    ck_assert_int_eq(measure(&request).rounds, 1);

    g_autoptr(Op) stating = edit_manifest("\"dims\"", "\"bytes\": \"8 * N\", \"dims\"");
    request.call.op = stating;
    ck_assert(!timing_measure(bench, &request, &(Timing){0}, &(Outcome){0}, &error));
    assert_contains(error->message, "above the device's peak");
}
END_TEST

/* The first call stands for a launch whose span also holds a long wait for the host. */
static bool enqueue_late_once(const Work *work, int set G_GNUC_UNUSED, GError **failure) {
    int *calls = (int *)work->context;
    static CUdeviceptr memory;
    const size_t many_bytes = (size_t)1 << 34;
    return (memory || DRIVER(cuMemAlloc, (&memory, many_bytes), failure)) &&
           DRIVER(cuMemsetD8Async, (memory, 0, (*calls)++ == 0 ? many_bytes : 1, cuda.stream), failure);
}

START_TEST(a_late_first_launch_does_not_shorten_the_graph) {
    ck_assert(driver_open("sim", NULL));
    int calls = 0;
    g_autoptr(Replay) replay = replay_new(&(Work){enqueue_late_once, &calls, .sets = 1, .cache = CACHE_WARM}, &error);
    assert_no_error(error);
    ck_assert_int_gt(calls, 50);
    ck_assert_double_lt(replay_estimate(replay), 10);
}
END_TEST

START_TEST(kept_buffers_give_way_to_a_large_allocation_oldest_first) {
    set_up("sim");
    ck_assert(driver_open("sim", NULL));
    const Call tenth = call_of("{\"N\": 1000000000}");
    const Id older = id_of_text("older"), newer = id_of_text("newer");
    shelf_add(older, buffers_new(&tenth, 1, NULL));
    shelf_add(newer, buffers_new(&tenth, 1, NULL));
    shelf_make_room(call_memory(&tenth));
    ck_assert(shelf_find(older) && shelf_find(newer));
    shelf_make_room(3 * call_memory(&tenth));
    ck_assert(!shelf_find(older) && shelf_find(newer));
    shelf_make_room(9 * call_memory(&tenth));
    ck_assert(!shelf_find(newer));
}
END_TEST

/* The SM's clock is number 1. The reasons are an idle GPU (1) and the power cap (4). */
static const char THROTTLED_NVML[] =
    "int nvmlInit_v2(void) { return 0; }\n"
    "int nvmlDeviceGetHandleByPciBusId_v2(const char *id) { return id[4] != ':'; }\n"
    "int nvmlDeviceGetClockInfo(void *gpu, int clock, int *mhz) { *mhz = clock == 1 ? 765 : 1593; return 0; }\n"
    "int nvmlDeviceGetCurrentClocksEventReasons(void *gpu, long *reasons) { *reasons = 1 | 4; return 0; }\n";

START_TEST(a_throttled_gpu_keeps_its_samples_and_says_so) {
    install_library(THROTTLED_NVML, "libnvidia-ml.so.1");
    set_up("sim");
    pretend(bench_gpu(bench)->peak_bytes_per_second);
    const Timing timing = measure(&(TimingRequest){call_of("{\"N\": 64}"), CACHE_COLD, {&quick}, 1, .rounds = 2});
    ck_assert_int_eq(timing.rounds, 2);
    ck_assert_int_eq(timing.sm_clock_mhz, 765);
    ck_assert_int_eq(timing.memory_clock_mhz, 1593);
    ck_assert_uint_eq(timing.throttle_reasons, 4);
}
END_TEST

START_TEST(cold_sets_exceed_l2_and_fit_in_memory) {
    ck_assert(driver_open("sim", NULL));
    const double l2 = (double)cuda.gpu.l2_bytes;
    int sets = 0;
    ck_assert(replay_count_sets(CACHE_COLD, l2 / 4, (size_t)l2, &sets, NULL) && sets == 12);
    ck_assert(replay_count_sets(CACHE_WARM, l2 / 4, (size_t)l2, &sets, NULL) && sets == 1);
    ck_assert(replay_count_sets(CACHE_COLD, 4 * l2, 4 * (size_t)l2, &sets, NULL) && sets == 1);
    ck_assert(replay_count_sets(CACHE_COLD, l2 / 4, cuda.gpu.memory_bytes / 5, &sets, NULL) && sets == 2);
}
END_TEST

START_TEST(a_median_is_the_middle) {
    ck_assert_double_eq(timing_median((double[]){9, 1, 2}, 3), 2);
    ck_assert_double_eq(timing_median((double[]){9, 1, 2, 4}, 4), 3);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_modelled_time_is_the_same_in_any_order);
    tcase_add_test(tests, a_profile_counts_every_read);
    tcase_add_test(tests, a_variant_of_another_manifest_gets_its_tensors_by_name);
    tcase_add_test(tests, a_shape_too_big_is_bad_input);
    tcase_add_loop_test(tests, replays_give_every_round_and_a_copy, CACHE_COLD, CACHE_WARM + 1);
    tcase_add_loop_test(tests, a_replay_on_the_modelled_clock_gives_the_modelled_time, 0, 2);
    tcase_add_loop_test(tests, integer_state_is_restored_for_every_launch, CACHE_COLD, CACHE_WARM + 1);
    tcase_add_test(tests, a_fault_while_timing_costs_that_request);
    tcase_add_test(tests, a_time_above_the_peak_is_an_error);
    tcase_add_test(tests, only_bytes_that_a_manifest_states_are_held_against_it);
    tcase_add_test(tests, a_late_first_launch_does_not_shorten_the_graph);
    tcase_add_test(tests, kept_buffers_give_way_to_a_large_allocation_oldest_first);
    tcase_add_test(tests, a_throttled_gpu_keeps_its_samples_and_says_so);
    tcase_add_test(tests, cold_sets_exceed_l2_and_fit_in_memory);
    tcase_add_test(tests, a_median_is_the_middle);
}
