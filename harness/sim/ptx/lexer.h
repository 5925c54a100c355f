/* PTX as tokens. Any error ends the parse with a jump to `failed`. */
#ifndef SIM_PTX_LEXER_H
#define SIM_PTX_LEXER_H

#include <setjmp.h>

#include "harness/sim/base/arena.h"
#include "harness/sim/base/bits.h"

typedef enum {
    TOKEN_END,
    TOKEN_MARK,
    TOKEN_DIRECTIVE, /* .reg */
    TOKEN_NAME,      /* %tid.x, ld.global.L1::evict_last.f32 */
    TOKEN_STRING,
    TOKEN_INTEGER,
    TOKEN_F32,
    TOKEN_F64,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    u64 bits;
    u32 line;
} Token;

typedef struct {
    Arena *arena;
    const char *cursor;
    u32 line, last_line;
    Token next;
    char *message;
    size_t message_size;
    jmp_buf failed;
} Lexer;

_Noreturn void lexer_fail(Lexer *lexer, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void lexer_unexpected(Lexer *lexer, const char *wanted);

Token lexer_take(Lexer *lexer);
bool lexer_sees(const Lexer *lexer, const char *text);
bool lexer_accept(Lexer *lexer, const char *text);
void lexer_expect(Lexer *lexer, const char *text);
void lexer_skip_past(Lexer *lexer, const char *text);
const char *lexer_name(Lexer *lexer);
u32 lexer_count(Lexer *lexer, u32 limit);

/* A literal, with its sign. */
Token lexer_number(Lexer *lexer);

/* Any terms such as +16 and +-4 that follow a name. */
s64 lexer_offset(Lexer *lexer);

#endif
