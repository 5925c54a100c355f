/* Names, in nested scopes. */
#ifndef SIM_PTX_SCOPE_H
#define SIM_PTX_SCOPE_H

#include "harness/sim/ptx/program.h"
#include "harness/sim/ptx/types.h"

typedef enum {
    SYMBOL_REGISTER,  /* index: its first register */
    SYMBOL_VARIABLE,  /* index: in the program's variables */
    SYMBOL_FUNCTION,  /* index: in the program's functions */
    SYMBOL_PARAMETER, /* of a kernel; index: its offset */
    SYMBOL_ARGUMENT,  /* of a function; index: the register that holds its local address */
    SYMBOL_LOCAL,     /* index: its offset in the frame */
    SYMBOL_LABEL,     /* index: its basic block */
    SYMBOL_TARGETS,   /* of an indexed branch; index: in the function's lists of labels */
} SymbolKind;

typedef struct {
    SymbolKind kind;
    u32 index;
    u32 range; /* n for registers declared as %r<n> */
    const Type *type;
} Symbol;

typedef struct Scope {
    struct Scope *outer;
    struct Binding *root;
    u32 depth;
} Scope;

Scope *scope_new(Arena *arena, Scope *outer);

/* False if this scope has the name already. */
bool scope_define(Arena *arena, Scope *scope, const char *name, Symbol symbol);

/* Looks outwards from `scope`. For one of a range of registers, it gives that register alone. */
bool scope_find(const Scope *scope, const char *name, Symbol *symbol);

static inline u32 registers_for(const Type *type) { return divide_up(type->bits, 32); }

#endif
