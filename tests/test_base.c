#include <sched.h>

#include "harness/base/cores.h"
#include "harness/base/file.h"
#include "harness/base/id.h"
#include "tests/support/support.h"

START_TEST(ids_tell_where_one_part_ends) {
    const Id ab_c = id_extend_text(id_of_text("ab"), "c"), a_bc = id_extend_text(id_of_text("a"), "bc");
    ck_assert(!id_equal(ab_c, a_bc));
    ck_assert(id_equal(ab_c, id_extend_text(id_of_text("ab"), "c")));
    ck_assert_str_eq(id_of_text("").hex, "99aa06d3014798d86001c324468d497f");
}
END_TEST

START_TEST(a_file_is_read_whole_up_to_the_limit) {
    const char *path = scratch_file("five", "12345");
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) data = file_read(path, 5, &error);
    ck_assert_str_eq(g_bytes_get_data(data, NULL), "12345");

    ck_assert_ptr_null(file_read(path, 4, &error));
    ck_assert_int_eq(error_exit_code(error), EXIT_BAD_INPUT);
    assert_contains(error->message, "larger than the limit");
}
END_TEST

START_TEST(a_folder_is_not_an_empty_file) {
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(file_read("tests", 100, &error));
    assert_contains(error->message, "'tests': Is a directory");
}
END_TEST

START_TEST(only_the_cores_that_may_be_used_are_counted) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(core_count(), 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_the_cores_that_may_be_used_are_counted);
    tcase_add_test(tests, ids_tell_where_one_part_ends);
    tcase_add_test(tests, a_file_is_read_whole_up_to_the_limit);
    tcase_add_test(tests, a_folder_is_not_an_empty_file);
}
