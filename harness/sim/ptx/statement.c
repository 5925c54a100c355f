#include "harness/sim/ptx/statement.h"

#include "harness/sim/isa/isa.h"
#include "harness/sim/model/weights.h"

static Operand parse_simple_operand(Lexer *lexer) {
    Operand operand = {.negated = lexer_accept(lexer, "!")};
    operand.kind = lexer->next.kind == TOKEN_NAME ? OPERAND_NAME : OPERAND_LITERAL;
    operand.token = operand.kind == OPERAND_NAME ? lexer_take(lexer) : lexer_number(lexer);
    operand.offset = lexer_offset(lexer);
    return operand;
}

static void parse_part(Parser *parser, Operand *whole) {
    const Operand part = parse_simple_operand(&parser->lexer);
    *list_push(&parser->scratch, &whole->parts) = part;
}

static Operand parse_list(Parser *parser, const char *closing) {
    Operand list = {.kind = OPERAND_LIST};
    if (lexer_accept(&parser->lexer, closing)) return list;
    do parse_part(parser, &list);
    while (lexer_accept(&parser->lexer, ","));
    lexer_expect(&parser->lexer, closing);
    return list;
}

static Operand parse_operand(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "{")) return parse_list(parser, "}");
    if (lexer_accept(lexer, "(")) return parse_list(parser, ")");
    if (lexer_accept(lexer, "[")) {
        Operand address = {.kind = OPERAND_ADDRESS};
        parse_part(parser, &address);
        /* Only instructions that the simulator lacks, such as tex, have more. */
        lexer_skip_past(lexer, "]");
        return address;
    }
    const Operand first = parse_simple_operand(lexer);
    if (!lexer_accept(lexer, "|")) return first;
    Operand pair = {.kind = OPERAND_PAIR};
    *list_push(&parser->scratch, &pair.parts) = first;
    parse_part(parser, &pair);
    return pair;
}

static void parse_operands(Parser *parser, Statement *statement) {
    Lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, ";")) return;
    do {
        if (statement->operand_count == MAX_OPERANDS) lexer_fail(lexer, "too many operands");
        statement->operands[statement->operand_count++] = parse_operand(parser);
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
}

static void split_opcode(Parser *parser, Statement *statement) {
    char *rest = arena_text(&parser->scratch, statement->opcode, strlen(statement->opcode));
    statement->name = strsep(&rest, ".");
    while (rest) {
        if (statement->modifier_count == MAX_MODIFIERS) lexer_fail(&parser->lexer, "too many modifiers");
        statement->modifiers[statement->modifier_count++] = strsep(&rest, ".");
    }
}

static void charge(Body *body, size_t first_op, Cost cost) {
    Cost *total = &body->drafts.items[body->drafts.count - 1].cost;
    total->instructions += cost.instructions;
    total->weight += cost.weight;
    total->tensor_weight += cost.tensor_weight;
    total->slow_weight += cost.slow_weight;
    if (cost.weight > 0) return;
    for (size_t i = first_op; i < body->ops.count; i++) body->ops.items[i].flags |= OP_FREE;
}

void parse_instruction(Parser *parser, const char *opcode, const char *guard, bool guard_negated) {
    Statement statement = {.parser = parser, .opcode = opcode, .guard_negated = guard_negated};
    if (guard) {
        const Symbol symbol = parser_find(parser, guard);
        if (symbol.kind != SYMBOL_REGISTER) lexer_fail(&parser->lexer, "the guard '%.100s' is no register", guard);
        statement.guard = slot_at(BANK_REGISTER, symbol.index);
    }
    split_opcode(parser, &statement);
    parse_operands(parser, &statement);

    const size_t first_op = parser->body.ops.count;
    isa_decode(&statement);
    charge(&parser->body, first_op, statement_cost(&statement));
    if (statement.ending != END_NONE) body_end_block(parser, statement.ending, statement.target);
}
