/* NumPy's .npy files: versions 1 to 3, of booleans, integers or floats, in either byte order and either axis order. */
#ifndef TUNER_NPY_NPY_H
#define TUNER_NPY_NPY_H

#include "harness/op/op.h"

enum { NPY_MAX_ELEMENTS = 1 << 30 };

typedef struct {
    char *path;
    int rank;
    int64_t extent[MAX_RANK], count;
    char kind; /* NumPy's letter: b, i, u or f */
    int item_size;
    bool big_endian, fortran_order;
    GBytes *data; /* as the file has it */
} Npy;

/* Every error is bad input, and names the file. npy_parse uses `path` only for that. */
Npy *npy_read(const char *path, GError **error);
Npy *npy_parse(GBytes *file, const char *path, GError **error);
void npy_free(Npy *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Npy, npy_free)

/* The element at a row-major position. A long double holds every 64-bit integer exactly. */
long double npy_element(const Npy *array, int64_t index);

/* The elements in row-major order as `dtype`. Floats round to nearest; a value that an integer type cannot hold is bad
 * input. Raw bytes count as u8. */
GBytes *npy_convert(const Npy *array, Dtype dtype, GError **error);

/* Writes row-major elements of an integer type or of f64. */
bool npy_write(const char *path, Dtype dtype, int rank, const int64_t *extent, GBytes *data, GError **error);

/* "(3, 5)", as Python prints a shape. The caller frees it. */
char *npy_describe_shape(int rank, const int64_t *extent);

#endif
