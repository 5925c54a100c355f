/* What a header has only if it ships a variant that uses cuBLASLt. */
#ifndef TUNER_DISPATCH_PRODUCTS_H
#define TUNER_DISPATCH_PRODUCTS_H

#include "tuner/dispatch/writer.h"

/* The comment that tells of it, and the text of fusetune/cublaslt.h. */
void write_cublaslt_notice(Writer *writer);
void write_cublaslt_runtime(Writer *writer);

/* Defines the variant's ft_multiplier and returns its address, or "NULL" if it needs none. */
const char *write_multiplier(Writer *writer, const Launcher *launcher, int variant);

#endif
