/* One translation unit, and the two compilers that can build it. */
#ifndef HARNESS_COMPILE_UNIT_H
#define HARNESS_COMPILE_UNIT_H

#include "harness/base/error.h"
#include "harness/base/id.h"

/* What diagnostics call the unit's own text, and the place where its `names` are looked up. */
#define UNIT_FILE "fusetune_variant.cu"
#define NAMES_FILE "__nv_name_map"

/* All paths but `folder` are relative to it, so that __FILE__ and the diagnostics are the same in every checkout. */
typedef struct {
    char *folder;
    char *text;       /* includes the source */
    GStrv options;    /* that both compilers take */
    GStrv names;      /* C++ expressions for the kernels, then for the variables */
    int kernel_count; /* how many of them are kernels */
    int arch;
} Unit;

typedef struct {
    char *log;
    GBytes *cubin, *ptx; /* NULL if it did not compile; the PTX ends with a NUL */
    GStrv symbols;       /* the lowered `names` */
    bool repeatable;     /* whether nothing but the unit decided this, so that it may be cached */
} Compiled;

void compiled_clear(Compiled *compiled);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compiled, compiled_clear)

typedef struct {
    char name[32]; /* "nvrtc 13.0" */
    Id release;    /* tells patch releases apart too */

    /* Fails only if the compiler cannot be run. One that crashes or passes the deadline gives a log that says so. */
    bool (*compile)(const Unit *unit, int seconds, Compiled *compiled, GError **error);
} Compiler;

/* Each is found once, and lives as long as the program. */
const Compiler *nvrtc_compiler(GError **error);
const Compiler *nvcc_compiler(GError **error);

#endif
