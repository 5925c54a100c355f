/* mov, with its packing and unpacking, and conversions between address spaces. */
#include "harness/sim/isa/access.h"

FORMULA_2(equal_words, u32, u32, u32, a == b);

static Value packed(Statement *statement, const Operand *parts, u32 count, u32 bits) {
    if (count == 1) return value_of(statement, parts, type_named("b32"));
    const Value lower = packed(statement, parts, count / 2, bits / 2);
    const Value upper = packed(statement, parts + count / 2, count / 2, bits / 2);
    return bits == 64 ? (Value){lower.low, upper.low} : paired(statement, lower, upper, bits / 2);
}

static void unpack(Statement *statement, const Operand *parts, u32 count, u32 bits, Value value) {
    if (count == 1) {
        assign_to(statement, register_of(statement, parts), value);
        return;
    }
    statement->fresh = NO_SLOT;
    unpack(statement, parts, count / 2, bits / 2, low_word(value));
    const Value upper = bits == 64 ? high_word(value) : upper_half(statement, value, bits / 2);
    unpack(statement, parts + count / 2, count / 2, bits / 2, upper);
}

static void decode_mov(Statement *statement) {
    const Type *type = take_type(statement);
    const Operand *target = operand_at(statement, 0), *source = operand_at(statement, 1);
    const Operand *list = target->kind == OPERAND_LIST ? target : source;
    if (list->kind != OPERAND_LIST) {
        assign(statement, input(statement, 1, type));
        return;
    }
    const size_t count = list->parts.count;
    require(statement, count == 1 || count == 2 || count == 4);
    if (statement->lacking) return;
    if (list == target)
        unpack(statement, list->parts.items, count, type->bits, input(statement, 1, type));
    else
        assign(statement, packed(statement, list->parts.items, count, type->bits));
}

/* Global and constant addresses are generic as they are; the others differ from their generic form in the high word. */
static void decode_cvta(Statement *statement) {
    const bool to_space = take(statement, "to");
    const Space space = take_space(statement);
    Value address = input(statement, 1, take_type(statement));
    if (space < SPACE_GLOBAL) address.high = constant(statement, to_space ? 0 : window_of(space)).low;
    assign(statement, address);
}

FORMULA_1(is_global, u32, u32, a >= FIRST_GLOBAL_WINDOW);

static void decode_isspacep(Statement *statement) {
    const Space space = take_space(statement);
    require(statement, space != SPACE_CONST);
    const Value window = high_word(input(statement, 1, type_named("u64")));
    assign(statement, space == SPACE_GLOBAL
                          ? APPLY(statement, &is_global, window)
                          : APPLY(statement, &equal_words, window, constant(statement, window_of(space))));
}

bool decode_move(Statement *statement) {
    static const Decoder DECODERS[] = {{"mov", decode_mov}, {"cvta", decode_cvta}, {"isspacep", decode_isspacep}};
    return decode_by_name(statement, DECODERS, COUNT_OF(DECODERS));
}
