#include <ftw.h>
#include <stdio.h>

#include "harness/worker/worker.h"
#include "tests/support/support.h"

enum { TIMEOUT_SECONDS = 300 };

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *walk G_GNUC_UNUSED) {
    return remove(path);
}

int main(int argc, char **argv) {
    worker_serve_if_asked(argc, argv);
    g_autofree char *scratch = g_dir_make_tmp("fusetune-test-XXXXXX", NULL);
    g_setenv("FUSETUNE_TEST_SCRATCH", scratch, true);

    g_autofree char *name = g_path_get_basename(argv[0]);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures != 0;
}
