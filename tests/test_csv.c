#include "tests/support/support.h"
#include "tuner/table/csv.h"

static const char *const NAMES[] = {"rows", "time_ms", NULL};

/* Reads a file's two columns as "rows time|rows time|", or gives the error. */
static char *read_table(const char *text) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) result = g_string_new(NULL);
    g_autoptr(Csv) csv = csv_read(scratch_file("t.csv", text), NAMES, &error);
    for (int row = 0; !error && row < csv_row_count(csv); row++) {
        int64_t rows = 0;
        double time = 0;
        if (csv_integer(csv, row, csv_find_column(csv, "rows"), &rows, &error) &&
            csv_number(csv, row, csv_find_column(csv, "time_ms"), &time, &error))
            g_string_append_printf(result, "%" G_GINT64_FORMAT " %g|", rows, time);
    }
    if (error) ck_assert_int_eq(error_exit_code(error), EXIT_BAD_INPUT);
    return g_strdup(error ? error->message : result->str);
}

static const char *const SAME_TABLES[] = {
    "rows,time_ms\n1024,0.5\n8,1.125\n",
    "\ufeffrows,time_ms\r\n1024,0.5\r\n8,1.125",
    "rows,time_ms\r1024,0.5\r8,1.125\r",
    "Rows;Time ms\n1024;0,5\n8;1,125\n",
    "sep=;\nROWS;TIME-MS\n1.024;0,5\n8;1,125\n",
    "time_ms\trows\n0.5\t1,024\n1.125\t8\n",
    "rows | time_ms\n1 024 | .5\n+8 | 1.125E+00\n",
    "\"rows\", \"time_ms\"\n\"1,024\",\" 0.5\"\n\"8.0\",\"1.125\"\n",
    "rows,time_ms\n\"1,024E+03\",\"0,5\"\n8,\"1,125\"\n",
    "Timings, by rows; \"March\"\nrows\n\n,rows,,time_ms,\n,1024,,0.5,\n,,,,\n  \n,8\u00a0,,1.125\n\n",
    "# it's \"rows,time_ms\nrows,time_ms,note\n1024,0.5,\"a \"\"b\"\",\nc\"\n# 4,4\n8,1.125\n",
};

START_TEST(a_table_reads_the_same_however_it_was_saved) {
    g_autofree char *table = read_table(SAME_TABLES[_i]);
    ck_assert_str_eq(table, "1024 0.5|8 1.125|");
}
END_TEST

static const char *const BAD_TABLES[][2] = {
    {"rows,time_ms\n#DIV/0!,1\n8,2\n", "t.csv:2: column 'rows': '#DIV/0!'"},
    {"rows;time_ms\n8;2\n#N/A\n", "t.csv:3: column 'rows': '#N/A'"},
    {"", "t.csv: the file is empty"},
    {"1,2\n3,4\n", "t.csv: no header: no line names a column, such as rows, time_ms"},
    {"rows,time_ms,rows\n", "t.csv:1: two columns are named 'rows'"},
    {"rows,time_ms\n\n1,0,5\n", "t.csv:3: cell 3, '5', has no name above it"},
    {"rows,time_ms\r\n1,2\r\n1,\"2\r\n", "t.csv:3: a quote is never closed"},
    {"rows;time_ms\n1.024;2\n1.000;2\n", "t.csv:3: column 'rows': '1.000' could be 1.000 or 1000"},
    {"rows,time_ms\n\"1,000\",\"1,125\"\n", "t.csv:2: column 'time_ms': '1,125' could be 1125 or 1.125"},
    {"rows,time_ms\n1\n", "column 'time_ms': the cell is empty"},
    {"rows,time_ms\n1.5,1\n", "'1.5' is not a whole number"},
    {"rows,time_ms\n12 34,1\n", "'12 34' is not a number"},
    {"rows,time_ms\n0x10,1\n", "'0x10' is not a number"},
    {"rows,time_ms\n9223372036854775808,1\n", "is too large"},
    {"rows,time_ms\n1,1e999\n", "is too large"},
};

START_TEST(a_bad_table_gets_its_place_and_cause) {
    g_autofree char *message = read_table(BAD_TABLES[_i][0]);
    assert_contains(message, BAD_TABLES[_i][1]);
}
END_TEST

START_TEST(an_exact_name_comes_before_one_in_another_case) {
    g_autoptr(Csv) csv = csv_read(scratch_file("t.csv", "rows,N,n\n9223372036854775807\n"), NAMES, NULL);
    ck_assert_int_eq(csv_find_column(csv, "n"), 2);
    ck_assert_int_eq(csv_find_column(csv, "N"), 1);
    ck_assert_int_eq(csv_find_column(csv, "K"), CSV_NO_COLUMN);
    int64_t value = 0;
    ck_assert(csv_integer(csv, 0, 0, &value, NULL));
    ck_assert_int_eq(value, INT64_MAX);
}
END_TEST

START_TEST(any_text_gives_a_table_or_an_error) {
    const char *const pieces[] = {",", ";", "\t", "\"", "\n", "\r", " ", "#", "1", "000", ".", "e", "\u00a0", "\xc2"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new("rows,time_ms\n");
        for (int i = 0; i < round % 20; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *result = read_table(text->str);
        ck_assert(*result == '\0' || g_str_has_suffix(result, "|") || strstr(result, "t.csv:"));
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_table_reads_the_same_however_it_was_saved, 0, G_N_ELEMENTS(SAME_TABLES));
    tcase_add_loop_test(tests, a_bad_table_gets_its_place_and_cause, 0, G_N_ELEMENTS(BAD_TABLES));
    tcase_add_test(tests, an_exact_name_comes_before_one_in_another_case);
    tcase_add_test(tests, any_text_gives_a_table_or_an_error);
}
