/* A file is a magic string, a version, the header's length in two or four bytes, the header and the data. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "harness/base/file.h"
#include "tuner/npy/header.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define MAGIC "\x93NUMPY"

enum { VERSION_AT = sizeof MAGIC - 1, LENGTH_AT = VERSION_AT + 2, NEWEST_VERSION = 3, DATA_ALIGNMENT = 64 };

static bool starts_with(const guint8 *bytes, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool check_magic(const guint8 *bytes, size_t size, GError **error) {
    if (size == 0) return fail_input(error, "the file is empty");
    if (starts_with(bytes, size, "PK"))
        return fail_input(error, "it is a zip archive, as numpy.savez and torch.save write; use numpy.save");
    if (!starts_with(bytes, size, MAGIC)) return fail_input(error, "it is not a .npy file, as numpy.save writes");
    if (size < LENGTH_AT + sizeof(guint32)) return fail_input(error, "it ends inside its header");
    if (bytes[VERSION_AT] < 1 || bytes[VERSION_AT] > NEWEST_VERSION)
        return fail_input(error, "it has format version %d, and only 1 to %d are known", bytes[VERSION_AT],
                          NEWEST_VERSION);
    return true;
}

static bool parse(GBytes *file, Npy *array, GError **error) {
    size_t size = 0;
    const guint8 *bytes = g_bytes_get_data(file, &size);
    if (!check_magic(bytes, size, error)) return false;

    const size_t length_size = bytes[VERSION_AT] == 1 ? sizeof(guint16) : sizeof(guint32);
    size_t length = 0;
    memcpy(&length, bytes + LENGTH_AT, length_size);
    const size_t data_at = LENGTH_AT + length_size + length;
    if (data_at > size) return fail_input(error, "it ends inside its header");
    g_autofree char *header = g_strndup((const char *)bytes + data_at - length, length);
    if (!npy_parse_header(header, array, error)) return false;

    const size_t needed = (size_t)array->count * array->item_size;
    if (size - data_at != needed) {
        g_autofree char *shape = npy_describe_shape(array->rank, array->extent);
        return fail_input(error, "it %s: its shape %s takes %zu bytes of data, and there are %zu",
                          size - data_at < needed ? "is cut short" : "holds more than one array", shape, needed,
                          size - data_at);
    }
    array->data = g_bytes_new_from_bytes(file, data_at, needed);
    return true;
}

Npy *npy_parse(GBytes *file, const char *path, GError **error) {
    g_autoptr(Npy) array = g_new0(Npy, 1);
    array->path = g_strdup(path);
    if (parse(file, array, error)) return g_steal_pointer(&array);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

Npy *npy_read(const char *path, GError **error) {
    /* Mapped, so that a file is judged by its header before any of its data are read. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fail_input(error, "cannot read '%s': %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(descriptor, false, NULL);
    close(descriptor);
    if (!mapped) {
        fail_input(error, "cannot read '%s': it is not a regular file", path);
        return NULL;
    }
    g_autoptr(GBytes) file = g_mapped_file_get_bytes(mapped);
    return npy_parse(file, path, error);
}

void npy_free(Npy *array) {
    if (!array) return;
    g_bytes_unref(array->data);
    g_free(array->path);
    g_free(array);
}

char *npy_describe_shape(int rank, const int64_t *extent) {
    GString *text = g_string_new("(");
    for (int i = 0; i < rank; i++) g_string_append_printf(text, "%s%" PRId64, i ? ", " : "", extent[i]);
    g_string_append(text, rank == 1 ? ",)" : ")");
    return g_string_free(text, false);
}

static char kind_of(Dtype dtype) {
    if (dtype_is_float(dtype)) return 'f';
    return dtype_is_signed(dtype) ? 'i' : 'u';
}

bool npy_write(const char *path, Dtype dtype, int rank, const int64_t *extent, GBytes *data, GError **error) {
    g_assert(dtype == DTYPE_F64 || !dtype_is_float(dtype));
    const size_t header_at = LENGTH_AT + sizeof(guint16);
    g_autofree char *shape = npy_describe_shape(rank, extent);
    g_autoptr(GString) file = g_string_new_len(MAGIC "\1\0\0\0", (gssize)header_at);
    g_string_append_printf(file, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }",
                           dtype_size(dtype) == 1 ? '|' : '<', kind_of(dtype), dtype_size(dtype), shape);
    while ((file->len + 1) % DATA_ALIGNMENT != 0) g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');

    const guint16 length = file->len - header_at;
    memcpy(file->str + LENGTH_AT, &length, sizeof length);
    g_string_append_len(file, g_bytes_get_data(data, NULL), (gssize)g_bytes_get_size(data));
    return file_write(path, file->str, file->len, error);
}
