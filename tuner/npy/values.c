#include <float.h>

#include "tuner/npy/npy.h"

G_STATIC_ASSERT(LDBL_MANT_DIG >= 64);

static void find_coordinates(const Npy *array, int64_t index, int64_t *coordinates) {
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        coordinates[axis] = index % array->extent[axis];
        index /= array->extent[axis];
    }
}

static int64_t position_in_file(const Npy *array, int64_t index) {
    if (!array->fortran_order) return index;
    int64_t coordinates[MAX_RANK], position = 0;
    find_coordinates(array, index, coordinates);
    for (int axis = array->rank - 1; axis >= 0; axis--) position = position * array->extent[axis] + coordinates[axis];
    return position;
}

long double npy_element(const Npy *array, int64_t index) {
    const int size = array->item_size;
    const guint8 *stored = (const guint8 *)g_bytes_get_data(array->data, NULL) + position_in_file(array, index) * size;
    union {
        guint8 bytes[sizeof(long double)];
        uint64_t bits;
        long double extended;
    } item = {{0}};
    for (int i = 0; i < size; i++) item.bytes[i] = stored[array->big_endian ? size - 1 - i : i];

    const int unused_bits = 64 - CHAR_BIT * size;
    if (array->kind == 'b') return item.bits != 0;
    if (array->kind == 'u') return item.bits;
    if (array->kind == 'i') return (int64_t)(item.bits << unused_bits) >> unused_bits;
    for (Dtype dtype = DTYPE_F32; dtype <= DTYPE_F64; dtype++)
        if (dtype != DTYPE_BF16 && dtype_size(dtype) == size) return element_decode(dtype, item.bits);
    return item.extended;
}

static bool holds_integer(Dtype dtype, long double value) {
    const long double end = ldexpl(1, CHAR_BIT * dtype_size(dtype) - dtype_is_signed(dtype));
    return value == truncl(value) && value < end && value >= (dtype_is_signed(dtype) ? -end : 0);
}

static void fail_to_hold(const Npy *array, int64_t index, Dtype dtype, GError **error) {
    int64_t coordinates[MAX_RANK];
    find_coordinates(array, index, coordinates);
    g_autofree char *place = npy_describe_shape(array->rank, coordinates);
    fail_input(error, "%s: the element at %s is %.20Lg, which this tensor's type %s cannot hold", array->path, place,
               npy_element(array, index), dtype_name(dtype));
}

GBytes *npy_convert(const Npy *array, Dtype dtype, GError **error) {
    const size_t size = dtype_size(dtype);
    g_autofree char *elements = g_malloc(array->count * size);
    for (int64_t i = 0; i < array->count; i++) {
        const long double value = npy_element(array, i);
        if (dtype_is_float(dtype)) {
            element_store(dtype, elements, i, (double)value);
            continue;
        }
        if (!holds_integer(dtype, value)) {
            fail_to_hold(array, i, dtype, error);
            return NULL;
        }
        const uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
        memcpy(elements + i * size, &bits, size);
    }
    return g_bytes_new_take(g_steal_pointer(&elements), array->count * size);
}
