#include "harness/sim/model/weights.h"

#include <fnmatch.h>

typedef struct {
    const char *name, *pattern; /* the pattern is matched against the whole opcode */
    f32 instructions;
    f32 slow; /* how many of those run at an eighth of the full rate */
} Weight;

/* The first row that matches holds, and an instruction without a row weighs 1. A fraction is for what the assembler
 * often merges with a neighbour. Where it makes a fast path and a slow one, this is the fast path with the branch
 * around the other. */
static const Weight WEIGHTS[] = {
    {"mov", "*", 0, 0},
    {"cvta", "*", 0, 0},
    {"ld", "ld.param*", 0, 0},
    {"st", "st.param*", 0, 0},
    {"not", "*.pred", 0, 0},
    {"and", "*.pred", 0.25F, 0},
    {"or", "*.pred", 0.25F, 0},
    {"neg", "*f*", 0, 0},
    {"abs", "*f*", 0, 0},
    {"xor", "*.b32", 0.5F, 0},
    {"add", "*.[su]64", 2, 0},
    {"sub", "*.[su]64", 2, 0},
    {"neg", "*64", 2, 0},
    {"and", "*64", 1.5F, 0},
    {"or", "*64", 1.5F, 0},
    {"xor", "*64", 2, 0},
    {"not", "*64", 2, 0},
    {"shl", "*64", 1, 0},
    {"shr", "*64", 2, 0},
    {"selp", "*64", 2, 0},
    {"setp", "*.[sub]64", 2, 0},
    {"min", "*64", 4, 0},
    {"max", "*64", 4, 0},
    {"mul", "mul.lo.?64", 3, 0},
    {"mad", "mad.lo.?64", 4, 0},
    {"mul", "mul.hi.?64", 8, 0},
    {"mul", "mul.hi.?32", 0.5F, 0},
    {"add", "*.f64", 1, 0.25F},
    {"sub", "*.f64", 1, 0.25F},
    {"mul", "*.f64", 1, 0.25F},
    {"fma", "*.f64", 1, 0.25F},
    {"div", "*.[su]64", 80, 3},
    {"rem", "*.[su]64", 80, 3},
    {"div", "*.[su]??", 17, 3},
    {"rem", "*.[su]??", 17, 3},
    {"div", "*.f64", 24, 3},
    {"div", "div.approx.ftz.f32", 2, 1},
    {"div", "div.approx.f32", 5, 1},
    {"div", "div.full*", 6, 1},
    {"div", "*", 15, 1},
    {"rcp", "*.approx.ftz.*", 1, 1},
    {"rcp", "*.approx.*", 5, 1},
    {"rcp", "*", 13, 1},
    {"sqrt", "*.approx.ftz.*", 1, 1},
    {"sqrt", "*.approx.*", 4, 1},
    {"sqrt", "*", 14, 1},
    {"rsqrt", "*.ftz.*", 1, 1},
    {"rsqrt", "*", 4, 1},
    {"ex2", "*x2", 3, 2},
    {"ex2", "ex2.approx.f32", 4, 1},
    {"ex2", "*", 1, 1},
    {"lg2", "*.ftz.*", 1, 1},
    {"lg2", "*", 4, 1},
    {"tanh", "*x2", 3, 2},
    {"tanh", "*", 1, 1},
    {"sin", "*", 2, 1},
    {"cos", "*", 2, 1},
    {"cvt", "cvt.u64.u*", 0, 0},
    {"cvt", "cvt.[su]32.[su]64", 0, 0},
    {"cvt", "cvt.u16.u*", 0, 0},
    {"cvt", "cvt.sat.f32.f32", 0, 0},
    {"cvt", "cvt.rn.*f16.f32", 0.5F, 0},
    {"cvt", "cvt.r?i.*", 1, 1},
    {"cvt", "*f64*", 1, 1},
    {"bfe", "*", 2, 0},
    {"bfi", "*", 2, 0},
    {"popc", "*", 1, 1},
    {"clz", "*", 2, 1},
    {"bfind", "*", 1, 1},
    {"brev", "*", 1, 1},
    {"mma", "*.m16n8k8.*f16*", 0.5F, 0},
    {"mma", "*.m16n8k4.*", 0.5F, 0},
    {"wmma", "wmma.mma*", 2, 0},
    {"wmma", "*", 4, 0},
    {"call", "*", 4, 0},
};

static Weight find_weight(const Statement *statement) {
    for (const Weight *weight = WEIGHTS; weight < WEIGHTS + COUNT_OF(WEIGHTS); weight++)
        if (same_text(weight->name, statement->name) && fnmatch(weight->pattern, statement->opcode, 0) == 0)
            return *weight;
    return (Weight){.instructions = 1};
}

/* Only a mov that puts halves together, or reads a special register, is more than a renaming. */
static f32 weight_of_move(const Statement *statement) {
    const Operand *source = &statement->operands[1];
    if (source->kind == OPERAND_NAME) return strchr(source->token.text, '.') != NULL;
    if (source->kind != OPERAND_LIST || source->parts.count != 2 || !same_text(statement->opcode, "mov.b32")) return 0;
    return source->parts.items[0].kind == OPERAND_LITERAL;
}

Cost statement_cost(const Statement *statement) {
    if (statement->lacking) return (Cost){.instructions = 1};
    Weight weight = find_weight(statement);
    if (same_text(statement->name, "mov")) weight.instructions = weight_of_move(statement);
    Cost cost = {.instructions = 1,
                 .weight = (u32)(weight.instructions * WEIGHT_UNIT),
                 .slow_weight = (u32)(weight.slow * WEIGHT_UNIT)};
    if (strstr(statement->opcode, "mma.sync")) cost.tensor_weight = cost.weight;
    return cost;
}
