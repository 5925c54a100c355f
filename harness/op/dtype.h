/* The element types' names. */
#ifndef HARNESS_OP_DTYPE_H
#define HARNESS_OP_DTYPE_H

#include "harness/op/element.h"

/* "bf16" */
const char *dtype_name(Dtype dtype);
bool dtype_parse(const char *name, Dtype *dtype);

#endif
