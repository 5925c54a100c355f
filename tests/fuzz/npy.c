/* Any bytes either parse, and then every element can be converted, or give an error. */
#include "tuner/npy/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) file = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Npy) array = npy_parse(file, "input.npy", &error);
    g_assert(!array != !error);
    g_assert(array || g_utf8_validate(error->message, -1, NULL));

    for (Dtype dtype = 0; array && dtype < DTYPE_COUNT; dtype++) {
        g_autoptr(GBytes) elements = npy_convert(array, dtype, NULL);
        g_assert(elements ? g_bytes_get_size(elements) == (size_t)array->count * dtype_size(dtype)
                          : !dtype_is_float(dtype));
    }
    return 0;
}
