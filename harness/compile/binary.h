/* A compiled variant. A Binary never changes, and is shared by counting references. */
#ifndef HARNESS_COMPILE_BINARY_H
#define HARNESS_COMPILE_BINARY_H

#include "harness/op/config.h"

enum { MAX_KERNEL_PARAMS = 64 };

/* A kernel's parameter as the PTX declares it. */
typedef struct {
    enum { PARAM_INTEGER, PARAM_FLOAT, PARAM_BYTES } kind;
    int size;
} KernelParam;

typedef struct {
    char *symbol; /* its name in the binary */
    KernelParam params[MAX_KERNEL_PARAMS];
    int param_count;
    int registers, spill_bytes, stack_bytes, shared_bytes;
    int max_threads; /* from its launch bounds, or 0 */
} Kernel;

/* For a composed op, the ids cover its pieces too. */
typedef struct Binary {
    Id id;      /* of the code alone: a comment or an unused macro does not change it */
    Id build;   /* of the manifest, the sources with their includes, the compiler, its flags and the config */
    Id sources; /* compile_sources_id of the text that was compiled */
    int arch;
    char *compiler; /* "nvrtc 13.0" */
    char *failure;  /* the compiler's complaint; then what follows is empty */
    GBytes *cubin;
    GBytes *ptx;     /* ends with a NUL */
    Kernel *kernels; /* in the order of the design's `kernels` */
    int kernel_count;
    char *symbols[MAX_TENSORS];       /* the name in the binary of each tensor's "symbol" */
    struct Binary *pieces[MAX_PARTS]; /* in the order of pieces_of */
    int piece_count;
} Binary;

Binary *binary_new(void); /* all zeros, for its maker to fill in */
Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_unref)

/* The most of any kernel, those of its pieces included. */
int binary_registers(const Binary *binary);
int binary_spill_bytes(const Binary *binary);

/* All but its pieces as bytes, for the cache and the worker. Unpacking gives NULL for damaged bytes. */
GBytes *binary_pack(const Binary *binary);
Binary *binary_unpack(GBytes *bytes);

/* All but its own cubin and PTX as JSON, which a store keeps beside those two. */
json_t *binary_json(const Binary *binary);
Binary *binary_from_json(const json_t *object, GBytes *cubin, GBytes *ptx); /* NULL if damaged */

/* What is checked and timed. `op` is the manifest that the binary was built from: for a stored binary, the stored one.
 */
typedef struct {
    const Op *op;
    Dtype dtype;
    Config config;
    Binary *binary;
} Variant;

/* One of a composed variant's pieces, as a variant that borrows its binary. */
Variant variant_piece(const Variant *variant, int piece);

#endif
