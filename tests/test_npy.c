#include "harness/base/file.h"
#include "tests/support/support.h"
#include "tuner/npy/npy.h"

/* A string literal with NULs in it, as two arguments. */
#define BYTES(literal) literal, sizeof(literal) - 1

static GBytes *make_file(int version, const char *header, const char *data, size_t size) {
    GString *file = g_string_new("\x93NUMPY");
    const guint32 length = strlen(header);
    g_string_append_len(file, (const char[]){(char)version, 0}, 2);
    g_string_append_len(file, (const char *)&length, version == 1 ? 2 : 4);
    g_string_append(file, header);
    return g_string_free_to_bytes(g_string_append_len(file, data, (gssize)size));
}

static Npy *parse_pair(const char *type, const char *data, size_t size) {
    g_autofree char *header = g_strdup_printf("{'descr': '%s', 'fortran_order': False, 'shape': (2,), }\n", type);
    g_autoptr(GBytes) file = make_file(1, header, data, size);
    g_autoptr(GError) error = NULL;
    Npy *array = npy_parse(file, "x.npy", &error);
    assert_no_error(error);
    return array;
}

static const struct {
    const char *type, *data;
    size_t size;
    long double first, second;
} PAIRS[] = {
    {"|b1", BYTES("\0\1"), 0, 1},
    {"|i1", BYTES("\x80\x7f"), -128, 127},
    {"|u1", BYTES("\x80\xff"), 128, 255},
    {"<i2", BYTES("\xfe\xff\0\1"), -2, 256},
    {">i2", BYTES("\xff\xfe\0\1"), -2, 1},
    {">u4", BYTES("\xff\0\0\1\0\0\0\2"), 4278190081, 2},
    {"<i8", BYTES("\1\0\0\0\0\0\0\x80\xff\xff\xff\xff\xff\xff\xff\x7f"), INT64_MIN + 1, INT64_MAX},
    {"<u8", BYTES("\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0"), UINT64_MAX, 0},
    {"<f2", BYTES("\0\xbe\1\0"), -1.5, 0x1p-24},
    {">f4", BYTES("\x3f\xc0\0\0\xff\x80\0\0"), 1.5, -INFINITY},
    {"<f8", BYTES("\x9a\x99\x99\x99\x99\x99\xb9\x3f\0\0\0\0\0\0\0\xc0"), 0.1, -2},
};

START_TEST(every_numeric_type_is_read_exactly) {
    g_autoptr(Npy) array = parse_pair(PAIRS[_i].type, PAIRS[_i].data, PAIRS[_i].size);
    ck_assert(npy_element(array, 0) == PAIRS[_i].first);
    ck_assert(npy_element(array, 1) == PAIRS[_i].second);
}
END_TEST

START_TEST(fortran_order_is_read_as_row_major_in_every_version) {
    const char *header = "{ \"shape\":(2L,3L,2L),\"fortran_order\" : True, \"descr\":\"u1\"}";
    g_autoptr(GBytes) file = make_file(_i, header, BYTES("\0\6\2\10\4\12\1\7\3\11\5\13"));
    g_autoptr(Npy) array = npy_parse(file, "x.npy", NULL);
    ck_assert_int_eq(array->count, 12);
    for (int i = 0; i < array->count; i++) ck_assert(npy_element(array, i) == i);
}
END_TEST

static const struct {
    const char *header, *message;
} BAD_HEADERS[] = {
    {"{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}", "complex numbers ('<c8')"},
    {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "Python objects"},
    {"{'descr': '<V2', 'fortran_order': False, 'shape': (4,)}", "bfloat16"},
    {"{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}", "named fields"},
    {"{'descr': '<i3', 'fortran_order': False, 'shape': (1,)}", "unknown type"},
    {"{'descr': '<f8', 'shape': (1,)}", "lacks 'fortran_order'"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}", "expected a size at \"-1,)}\""},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (2,)}", "cut short: its shape (2,) takes 16 bytes"},
    {"{'descr': '<f4', 'fortran_order': False, 'shape': ()}", "more than one array"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (4294967296, 4294967296)}", "more elements than the limit"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (1,1,1,1,1,1,1,1,1)}", "more axes than the limit"},
};

START_TEST(a_bad_header_is_explained) {
    g_autoptr(GBytes) file = make_file(1, BAD_HEADERS[_i].header, BYTES("12345678"));
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(npy_parse(file, "x.npy", &error));
    ck_assert_int_eq(error_exit_code(error), EXIT_BAD_INPUT);
    assert_contains(error->message, "x.npy: ");
    assert_contains(error->message, BAD_HEADERS[_i].message);
}
END_TEST

static void assert_unreadable(const char *path, const char *message) {
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(npy_read(path, &error));
    ck_assert_int_eq(error_exit_code(error), EXIT_BAD_INPUT);
    assert_contains(error->message, message);
}

START_TEST(other_files_are_told_apart) {
    assert_unreadable(scratch_file("empty.npy", ""), "is empty");
    assert_unreadable(scratch_file("zip.npy", "PK\3\4"), "zip archive");
    assert_unreadable(scratch_file("text.npy", "1.0,2.0\n"), "not a .npy file");
    assert_unreadable(scratch_file("new.npy", "\x93NUMPY\4 ......"), "version 4");
    assert_unreadable(scratch_path("missing.npy"), "No such file");
    assert_unreadable("tests", "not a regular file");
}
END_TEST

START_TEST(no_cut_file_is_accepted) {
    g_autoptr(GBytes) file = make_file(2, "{'descr': '<i2', 'fortran_order': False, 'shape': (2,)}", BYTES("abcd"));
    for (size_t size = 0; size < g_bytes_get_size(file); size++) {
        g_autoptr(GBytes) start = g_bytes_new(g_bytes_get_data(file, NULL), size);
        ck_assert_ptr_null(npy_parse(start, "x.npy", NULL));
    }
}
END_TEST

static const struct {
    Dtype dtype;
    double held, refused;
} EDGES[] = {
    {DTYPE_I8, -128, -129}, {DTYPE_I8, 127, 128}, {DTYPE_U8, 255, 256},     {DTYPE_RAW, 0, -1},
    {DTYPE_I32, 2, 2.5},    {DTYPE_I32, 0, NAN},  {DTYPE_U32, 1, INFINITY}, {DTYPE_I64, -0x1p63, 0x1p63},
};

START_TEST(an_integer_tensor_refuses_what_it_cannot_hold) {
    const double values[] = {EDGES[_i].held, EDGES[_i].refused};
    g_autoptr(Npy) array = parse_pair("<f8", (const char *)values, sizeof values);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(npy_convert(array, EDGES[_i].dtype, &error));
    assert_contains(error->message, "x.npy: the element at (1,) is");
}
END_TEST

START_TEST(large_integers_keep_every_bit) {
    const int64_t values[] = {INT64_MAX, -INT64_MAX};
    g_autoptr(Npy) array = parse_pair("<i8", (const char *)values, sizeof values);
    g_autoptr(GBytes) elements = npy_convert(array, DTYPE_I64, NULL);
    ck_assert_mem_eq(g_bytes_get_data(elements, NULL), values, sizeof values);
}
END_TEST

START_TEST(a_written_file_is_what_numpy_writes) {
    const char *path = scratch_path("out.npy");
    g_autoptr(GBytes) data = g_bytes_new(BYTES("aabbcc"));
    ck_assert(npy_write(path, DTYPE_I16, 2, (int64_t[]){1, 3}, data, NULL));

    g_autofree char *header =
        g_strdup_printf("%-117s\n", "{'descr': '<i2', 'fortran_order': False, 'shape': (1, 3), }");
    g_autoptr(GBytes) expected = make_file(1, header, BYTES("aabbcc"));
    g_autoptr(GBytes) written = file_read(path, 1000, NULL);
    ck_assert(g_bytes_equal(written, expected));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_numeric_type_is_read_exactly, 0, G_N_ELEMENTS(PAIRS));
    tcase_add_loop_test(tests, fortran_order_is_read_as_row_major_in_every_version, 1, 4);
    tcase_add_loop_test(tests, a_bad_header_is_explained, 0, G_N_ELEMENTS(BAD_HEADERS));
    tcase_add_test(tests, other_files_are_told_apart);
    tcase_add_test(tests, no_cut_file_is_accepted);
    tcase_add_loop_test(tests, an_integer_tensor_refuses_what_it_cannot_hold, 0, G_N_ELEMENTS(EDGES));
    tcase_add_test(tests, large_integers_keep_every_bit);
    tcase_add_test(tests, a_written_file_is_what_numpy_writes);
}
