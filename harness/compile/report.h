/* Reads what a compiler wrote: the PTX, the report of ptxas and the diagnostics. */
#ifndef HARNESS_COMPILE_REPORT_H
#define HARNESS_COMPILE_REPORT_H

#include "harness/compile/binary.h"
#include "harness/compile/unit.h"

/* A binary with its id, code and kernels, or with its failure. */
Binary *report_binary(const Unit *unit, const Compiled *compiled);

/* The failure with its paths, which are relative to `folder`, made absolute. */
char *report_locate(const char *failure, const char *folder);

#endif
