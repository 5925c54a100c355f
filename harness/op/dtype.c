#include "harness/op/dtype.h"

#include <glib.h>

static const char *const NAMES[DTYPE_COUNT] = {
    [DTYPE_F32] = "f32",   [DTYPE_F16] = "f16", [DTYPE_BF16] = "bf16", [DTYPE_F64] = "f64", [DTYPE_E4M3] = "e4m3",
    [DTYPE_E5M2] = "e5m2", [DTYPE_I8] = "i8",   [DTYPE_I16] = "i16",   [DTYPE_I32] = "i32", [DTYPE_I64] = "i64",
    [DTYPE_U8] = "u8",     [DTYPE_U16] = "u16", [DTYPE_U32] = "u32",   [DTYPE_U64] = "u64", [DTYPE_RAW] = "raw",
};

const char *dtype_name(Dtype dtype) { return NAMES[dtype]; }

bool dtype_parse(const char *name, Dtype *dtype) {
    for (*dtype = 0; *dtype < DTYPE_COUNT; (*dtype)++)
        if (g_ascii_strcasecmp(name, NAMES[*dtype]) == 0) return true;
    return false;
}
