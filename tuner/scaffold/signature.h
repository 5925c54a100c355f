/* What the text of a CUDA source says about one of its kernels.
 *
 * This is no C++ parser, and macros are not expanded. It serves a draft, where what it cannot tell is left to the user.
 */
#ifndef TUNER_SCAFFOLD_SIGNATURE_H
#define TUNER_SCAFFOLD_SIGNATURE_H

#include "harness/base/error.h"

typedef struct {
    char *name;    /* empty if it has none */
    char *type;    /* without qualifiers or stars: "unsigned int", "typename" */
    char *initial; /* its default value, or NULL */
    bool is_pointer, is_const;
} Declaration;

typedef struct {
    char *name; /* with its namespaces */
    char *body;
    GPtrArray *template_params, *params; /* of Declaration */
} Signature;

/* `code` has no comments. `wanted` is a name with or without its namespaces, or NULL if there must be just one kernel.
 */
Signature *signature_find(const char *code, const char *wanted, GError **error);

void signature_free(Signature *signature);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Signature, signature_free)

/* The data members of a struct, as Declarations. NULL if the code does not define it, or if it holds an array. */
GPtrArray *signature_struct_fields(const char *code, const char *type);

/* The __constant__ variables that the kernel's body names, as Declarations. */
GPtrArray *signature_constants(const char *code, const Signature *signature);

#endif
