/* PTX's types. */
#ifndef SIM_PTX_TYPES_H
#define SIM_PTX_TYPES_H

#include "harness/sim/ptx/lexer.h"

typedef enum { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_PREDICATE } TypeKind;

/* The floating-point formats that the host lacks. */
typedef enum { FORMAT_NATIVE, FORMAT_F16, FORMAT_BF16, FORMAT_TF32, FORMAT_E4M3, FORMAT_E5M2 } Format;

typedef struct {
    const char *name;
    TypeKind kind;
    u32 bits;
    Format format;
    bool pair; /* two values, each of half the bits */
} Type;

/* By its name without the dot; NULL if there is none. */
const Type *type_named(const char *name);

/* A type as a small number, for an op's option, and back. */
u32 type_number(const Type *type);
const Type *type_numbered(u32 number);

/* The bits that a literal has as a value of this type. */
u64 type_literal(const Type *type, Token literal);

#endif
