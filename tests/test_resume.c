/* A sweep that is killed, interrupted, raced or denied its disk loses nothing. `make test-kills` runs 100 kills. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "tests/support/twice.h"

enum { USUAL_KILLS = 5, TRIALS = 2 * 8, SIGNALLED = 128, POLL_MICROSECONDS = 5000 };

#define WINNERS "SELECT group_concat(shape || config || time_us) FROM (SELECT * FROM winners ORDER BY shape)"

static char *write_sweep(void) {
    const char *op = twice_write("twice", "{\"BLOCK\": [128, 32, 64, 256]}");
    return g_strconcat(op, " --shape n=512..1024", NULL);
}

static void assert_finished_without_repeats(void) {
    ck_assert_str_eq(twice_query("PRAGMA integrity_check"), "ok");
    ck_assert_int_eq(twice_count("trials"), TRIALS);
    ck_assert_int_eq(twice_count("rounds WHERE kind = 'final'"), 2);
    ck_assert_int_eq(twice_count("winners"), 2);
    ck_assert_int_gt(twice_count("rounds WHERE kind = 'portable'"), 0);
}

/* Orphans come to this process, which has asked for them, so one that lived on would hang the test here. */
static void wait_for_orphans(void) {
    while (wait(NULL) > 0) continue;
}

/* Kills sweeps of a new store at random until one gets through, and returns how many died. */
static int kill_until_finished(const char *arguments, GRand *random, int64_t whole_us, int most) {
    remove(twice_store());
    for (int kills = 0;; kills++) {
        const int stored = twice_count("trials");
        const GPid sweep = twice_start_sweep(arguments);
        if (kills < most) {
            g_usleep((gulong)(g_rand_double(random) * (double)whole_us));
            kill(sweep, SIGKILL);
        }
        const int code = twice_wait(sweep);
        wait_for_orphans();
        if (code == EXIT_FINE) return kills;
        ck_assert_int_eq(code, SIGNALLED + SIGKILL);
        ck_assert(!*twice_query("SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'"));
        ck_assert_int_ge(twice_count("trials"), stored);
    }
}

START_TEST(kills_at_any_moment_lose_and_repeat_nothing) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_autofree char *arguments = write_sweep();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    kill_until_finished(arguments, random, 0, 0); /* fills the compile cache */
    const int64_t start = g_get_monotonic_time();
    kill_until_finished(arguments, random, 0, 0);
    const int64_t whole_us = g_get_monotonic_time() - start;
    const char *undisturbed = twice_query(WINNERS);
    const bool repeatable = twice_count("winners WHERE measured") == 0;

    const char *asked = g_getenv("FUSETUNE_TEST_KILLS");
    for (int left = asked ? (int)g_ascii_strtoll(asked, NULL, 0) : USUAL_KILLS; left > 0;) {
        left -= kill_until_finished(arguments, random, whole_us / 2, left);
        assert_finished_without_repeats();
        if (repeatable) ck_assert_str_eq(twice_query(WINNERS), undisturbed);
    }
}
END_TEST

static const int STOPS[] = {SIGINT, SIGTERM};

START_TEST(an_interrupt_keeps_the_trials_and_leaves_no_process) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* So many shapes that it cannot be over before the signal. */
    g_autofree char *arguments = g_strconcat(twice_write("twice", "{}"), " --shape n=1000..2000:+1", NULL);
    const GPid sweep = twice_start_sweep(arguments);
    while (twice_count("trials") < 2) g_usleep(POLL_MICROSECONDS);
    kill(STOPS[_i] == SIGINT ? -sweep : sweep, STOPS[_i]);
    ck_assert_int_eq(twice_wait(sweep), SIGNALLED + STOPS[_i]);
    wait_for_orphans();

    ck_assert(!g_file_test(scratch_path("store/twice.db-journal"), G_FILE_TEST_EXISTS));
    ck_assert_int_ge(twice_count("trials"), 2);
    ck_assert_int_eq(twice_count("trials WHERE status != 'ok'"), 0);
    g_auto(Output) log = run_shell("cat %s", scratch_path("log"));
    assert_contains(log.out, "the same command goes on");
}
END_TEST

START_TEST(no_variant_is_blamed_when_a_batch_system_ends_the_workers) {
    g_autofree char *arguments = g_strconcat(twice_write("twice", "{}"), " --shape n=1000..2000:+1", NULL);
    const GPid sweep = twice_start_sweep(arguments);
    while (twice_count("trials") < 2) g_usleep(POLL_MICROSECONDS);
    /* An idle worker is simply replaced, so this goes on until a busy one is hit. */
    int status = 0;
    while (waitpid(sweep, &status, WNOHANG) == 0 && twice_count("trials WHERE status != 'ok'") == 0) {
        g_auto(Output) ended = run_shell("kill $(cat /proc/%d/task/*/children)", sweep);
    }
    ck_assert_int_eq(twice_count("trials WHERE status != 'ok'"), 0);
    ck_assert_int_eq(WEXITSTATUS(status), EXIT_ENVIRONMENT);
}
END_TEST

START_TEST(two_sweeps_share_a_store) {
    g_autofree char *arguments = write_sweep();
    const GPid first = twice_start_sweep(arguments), second = twice_start_sweep(arguments);
    ck_assert_int_eq(twice_wait(first), EXIT_FINE);
    ck_assert_int_eq(twice_wait(second), EXIT_FINE);
    ck_assert_str_eq(twice_query("PRAGMA integrity_check"), "ok");
    ck_assert_int_eq(twice_count("(SELECT DISTINCT case_id, build_id FROM trials)"), TRIALS);
    ck_assert_int_eq(twice_count("winners"), 2);
}
END_TEST

/* The disk is a small one in memory, which the test's own namespace may mount. It has `_i` times 8 KiB left. */
START_TEST(a_full_disk_stops_the_sweep_and_harms_nothing) {
    require_tool("unshare");
    g_auto(Output) allowed = run_shell("unshare -rm mount -t tmpfs none %s", scratch_path("."));
    if (allowed.code != 0) skip_test("no user namespace may mount a disk here");
    g_autofree char *arguments = write_sweep();
    g_autofree char *half = g_strconcat(arguments, " --shard 0/2", NULL);
    ck_assert_int_eq(twice_wait(twice_start_sweep(half)), EXIT_FINE);

    const char *script = scratch_file("fill.sh",
                                      "disk=$1 store=$2 room=$3; shift 3\n"
                                      "mkdir $disk && mount -t tmpfs -o size=4m none $disk && cp $store $disk/full.db\n"
                                      "cat /dev/zero >$disk/filler 2>/dev/null; truncate -s -$room $disk/filler\n"
                                      "\"$@\" --db $disk/full.db; code=$?\n"
                                      "test ! -s $disk/full.db-journal || cp $disk/full.db-journal $store-journal\n"
                                      "cp $disk/full.db $store; exit $code\n");
    g_auto(Output) full = run_shell("unshare -rm sh %s %s %s %dK build/fusetune sweep --device %s %s", script,
                                    scratch_path("disk"), twice_store(), 8 * _i, test_device(), arguments);
    assert_exit(full, EXIT_ENVIRONMENT);
    assert_contains(full.err, "full.db");
    ck_assert_int_eq(twice_count("winners"), 1);

    ck_assert_int_eq(twice_wait(twice_start_sweep(arguments)), EXIT_FINE);
    assert_finished_without_repeats();
}
END_TEST

START_TEST(a_read_only_store_is_refused_before_any_work) {
    const char *op = twice_write("twice", "{\"PASSES\": [8]}");
    ck_assert_int_eq(twice_wait(twice_start_sweep(op)), EXIT_FINE);
    ck_assert_int_eq(chmod(twice_store(), S_IRUSR), 0);
    /* Root may write to anything, unless it gives that up. */
    if (geteuid() == 0) require_tool("setpriv");
    const char *prefix = geteuid() == 0 ? "setpriv --bounding-set -dac_override" : "";
    g_auto(Output) output = run_shell("%s build/fusetune sweep --device %s --db %s %s --shape n=8", prefix,
                                      test_device(), twice_store(), op);
    assert_exit(output, EXIT_ENVIRONMENT);
    assert_contains(output.err, twice_store());
    ck_assert_int_eq(twice_count("trials"), 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, kills_at_any_moment_lose_and_repeat_nothing);
    tcase_add_loop_test(tests, an_interrupt_keeps_the_trials_and_leaves_no_process, 0, G_N_ELEMENTS(STOPS));
    tcase_add_test(tests, no_variant_is_blamed_when_a_batch_system_ends_the_workers);
    tcase_add_test(tests, two_sweeps_share_a_store);
    tcase_add_loop_test(tests, a_full_disk_stops_the_sweep_and_harms_nothing, 0, 3);
    tcase_add_test(tests, a_read_only_store_is_refused_before_any_work);
}
