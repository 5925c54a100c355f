/* Drafts an op from a kernel's signature. What the signature cannot tell is marked TODO. */
#ifndef TUNER_SCAFFOLD_DRAFT_H
#define TUNER_SCAFFOLD_DRAFT_H

#include "harness/base/error.h"

typedef struct {
    const char *name;   /* the op's */
    const char *folder; /* where the manifest will be */
    const char *source;
    const char *kernel;          /* or NULL if the source has only one */
    const char *const *includes; /* ends with NULL */
} DraftRequest;

typedef struct {
    char *manifest, *reference;
    char *advice; /* for the user, on filling in the draft */
} Draft;

bool draft_write(const DraftRequest *request, Draft *draft, GError **error);

void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

#endif
