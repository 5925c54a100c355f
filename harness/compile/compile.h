/* Compiles variants, through a cache keyed by everything that the compiler sees. Safe on any thread, and meant to be
 * called on as many as there are cores. */
#ifndef HARNESS_COMPILE_COMPILE_H
#define HARNESS_COMPILE_COMPILE_H

#include "harness/compile/binary.h"

/* The oldest architecture. Its PTX runs on every later one. */
enum { PORTABLE_ARCH = 80 };

typedef enum {
    COMPILE_PLAIN,
    COMPILE_WITH_LINES, /* only to explain a fault: line information makes a cubin change with comments */
} CompileMode;

/* A source that does not compile gives a Binary with `failure` set. NULL means that a file or the compiler is missing.
 */
Binary *compile_variant(const Op *op, Dtype dtype, const Config *config, int arch, CompileMode mode, GError **error);

/* Compiles one of the harness's own files with NVRTC. share/ is on the include path, and a relative `path` starts
 * there. `macros` are NAME or NAME=VALUE, or NULL for none; both lists end with NULL. Not compiling is an error. */
Binary *compile_source(const char *path, const char *const *macros, const char *const *kernel_names, int arch,
                       GError **error);

/* The `build` id that compile_variant would give, without compiling. */
bool compile_build_id(const Op *op, Dtype dtype, const Config *config, int arch, Id *id, GError **error);

/* Of the manifest and of every CUDA source with its includes, by content alone. Loads no compiler. */
bool compile_sources_id(const Op *op, Id *id, GError **error);

/* How many variants this process has had to compile, the cache aside. */
int compile_count(void);

#endif
