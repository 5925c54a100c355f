/* The parts of a manifest that follow from a kernel's signature, as JSON values in the manifest's own form. */
#ifndef TUNER_SCAFFOLD_OUTLINE_H
#define TUNER_SCAFFOLD_OUTLINE_H

#include "harness/base/json.h"
#include "tuner/scaffold/signature.h"

#define TODO "TODO"

/* An object with "dtypes", "dims", "attrs", "tensors", "params", "launches" and "shapes". */
json_t *outline_kernel(const Signature *signature, const char *code);

#endif
