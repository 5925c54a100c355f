/* One instruction as it was written. */
#ifndef SIM_PTX_STATEMENT_H
#define SIM_PTX_STATEMENT_H

#include "harness/sim/ptx/parser.h"

enum { MAX_MODIFIERS = 16, MAX_OPERANDS = 8 };

typedef enum {
    OPERAND_NAME,    /* %r1, !%p, table+8 */
    OPERAND_LITERAL, /* -1, 0f3F800000 */
    OPERAND_ADDRESS, /* [%rd1+8]; the one item is a name or a literal */
    OPERAND_LIST,    /* {%r1, %r2}, (param0, param1) */
    OPERAND_PAIR,    /* %r1|%p1 */
} OperandKind;

typedef struct Operand {
    OperandKind kind;
    bool negated;
    Token token;
    s64 offset;
    LIST(struct Operand) parts;
} Operand;

typedef struct {
    Parser *parser;
    const char *opcode;                   /* ld.global.f32 */
    const char *name;                     /* ld */
    const char *modifiers[MAX_MODIFIERS]; /* global, f32; NULL once a decoder has taken it */
    u32 modifier_count;
    Operand operands[MAX_OPERANDS];
    u32 operand_count;
    Slot guard;
    bool guard_negated;

    /* Set by decoders. */
    bool lacking;
    Slot fresh; /* the result of the last formula, while nothing else has read it */
    Ending ending;
    const char *target;
} Statement;

#endif
