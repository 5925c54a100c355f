#include "harness/sim/ptx/lexer.h"

#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void lexer_fail(Lexer *lexer, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(lexer->message, lexer->message_size, "PTX line %u: %s", lexer->last_line, cause);
    longjmp(lexer->failed, 1);
}

void lexer_unexpected(Lexer *lexer, const char *wanted) {
    lexer->last_line = lexer->next.line;
    if (lexer->next.kind == TOKEN_END) lexer_fail(lexer, "expected %s, but the text ends", wanted);
    lexer_fail(lexer, "expected %s, not '%.60s'", wanted, lexer->next.text);
}

static const char *after_blank(Lexer *lexer, const char *at) {
    if (isspace((u8)*at)) return at + 1;
    if (at[0] != '/') return at;
    if (at[1] == '/') return strchrnul(at, '\n');
    if (at[1] != '*') return at;
    const char *end = strstr(at + 2, "*/");
    if (!end) lexer_fail(lexer, "a comment is not closed");
    return end + 2;
}

static void skip_blanks(Lexer *lexer) {
    for (const char *end; (end = after_blank(lexer, lexer->cursor)) != lexer->cursor;)
        while (lexer->cursor < end) lexer->line += *lexer->cursor++ == '\n';
}

static bool in_word(char c) { return isalnum((u8)c) || c == '_' || c == '$'; }

static const char *end_of_word(const char *at, bool with_modifiers) {
    for (at++;; at++) {
        if (with_modifiers && at[0] == ':' && at[1] == ':')
            at++;
        else if (!in_word(*at) && !(with_modifiers && *at == '.'))
            return at;
    }
}

static const char *end_of_string(Lexer *lexer, const char *at) {
    for (at++; *at != '"'; at++) {
        if (*at == '\\') at++;
        if (*at == '\0' || *at == '\n') lexer_fail(lexer, "a string is not closed");
    }
    return at + 1;
}

/* The program that loaded the simulator may have set a locale with a decimal comma. */
static f64 scan_decimal(const char *at, char **end) {
    const locale_t plain = must_have(newlocale(LC_ALL_MASK, "C", NULL));
    const f64 value = strtod_l(at, end, plain);
    freelocale(plain);
    return value;
}

static const char *scan_number(const char *at, Token *token) {
    char *end = NULL;
    const int prefix = at[0] == '0' ? tolower((u8)at[1]) : 0;
    const char after_digits = at[strspn(at, "0123456789")];
    if (prefix == 'f' || prefix == 'd') {
        token->kind = prefix == 'f' ? TOKEN_F32 : TOKEN_F64;
        token->bits = strtoull(at + 2, &end, 16);
    } else if (after_digits == '.' || tolower((u8)after_digits) == 'e') {
        token->kind = TOKEN_F64;
        token->bits = bits_of_f64(scan_decimal(at, &end));
    } else {
        token->kind = TOKEN_INTEGER;
        token->bits = prefix == 'b' ? strtoull(at + 2, &end, 2) : strtoull(at, &end, 0);
        end += *end == 'U';
    }
    return end;
}

static Token scan(Lexer *lexer) {
    skip_blanks(lexer);
    const char *start = lexer->cursor;
    Token token = {.kind = TOKEN_MARK, .line = lexer->line};
    if (*start == '\0') {
        token.kind = TOKEN_END;
    } else if (isdigit((u8)*start)) {
        lexer->cursor = scan_number(start, &token);
    } else if (*start == '"') {
        lexer->cursor = end_of_string(lexer, start);
        token.kind = TOKEN_STRING;
    } else if (in_word(*start) || *start == '%' || *start == '.') {
        token.kind = *start == '.' ? TOKEN_DIRECTIVE : TOKEN_NAME;
        lexer->cursor = end_of_word(start, token.kind == TOKEN_NAME);
    } else {
        lexer->cursor++;
    }
    token.text = arena_text(lexer->arena, start, lexer->cursor - start);
    return token;
}

Token lexer_take(Lexer *lexer) {
    const Token taken = lexer->next;
    lexer->last_line = taken.line;
    lexer->next = scan(lexer);
    return taken;
}

bool lexer_sees(const Lexer *lexer, const char *text) { return same_text(lexer->next.text, text); }

bool lexer_accept(Lexer *lexer, const char *text) {
    if (!lexer_sees(lexer, text)) return false;
    lexer_take(lexer);
    return true;
}

void lexer_expect(Lexer *lexer, const char *text) {
    if (lexer_accept(lexer, text)) return;
    char quoted[32];
    snprintf(quoted, sizeof quoted, "'%s'", text);
    lexer_unexpected(lexer, quoted);
}

void lexer_skip_past(Lexer *lexer, const char *text) {
    while (lexer->next.kind != TOKEN_END && !lexer_sees(lexer, text)) lexer_take(lexer);
    lexer_expect(lexer, text);
}

const char *lexer_name(Lexer *lexer) {
    if (lexer->next.kind != TOKEN_NAME) lexer_unexpected(lexer, "a name");
    return lexer_take(lexer).text;
}

u32 lexer_count(Lexer *lexer, u32 limit) {
    if (lexer->next.kind != TOKEN_INTEGER) lexer_unexpected(lexer, "a whole number");
    const Token token = lexer_take(lexer);
    if (token.bits > limit) lexer_fail(lexer, "%.30s is above the limit of %u", token.text, limit);
    return token.bits;
}

Token lexer_number(Lexer *lexer) {
    const bool negative = lexer_accept(lexer, "-");
    if (lexer->next.kind < TOKEN_INTEGER) lexer_unexpected(lexer, "a number");
    Token token = lexer_take(lexer);
    if (negative && token.kind == TOKEN_INTEGER) token.bits = -token.bits;
    if (negative && token.kind == TOKEN_F32) token.bits = bits_of_f32(-f32_of_bits(token.bits));
    if (negative && token.kind == TOKEN_F64) token.bits = bits_of_f64(-f64_of_bits(token.bits));
    return token;
}

s64 lexer_offset(Lexer *lexer) {
    u64 offset = 0;
    while (lexer_accept(lexer, "+") || lexer_sees(lexer, "-")) offset += lexer_number(lexer).bits;
    return (s64)offset;
}
