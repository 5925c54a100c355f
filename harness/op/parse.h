/* Reads an expression's text (docs/manifest.md) and checks its names and types. */
#ifndef HARNESS_OP_PARSE_H
#define HARNESS_OP_PARSE_H

#include "harness/op/expr.h"

/* The last two count an expression with its lets written out. */
enum { MAX_EXPR_TEXT = 4000, MAX_EXPR_DEPTH = 100, MAX_EXPR_SIZE = 5000 };

typedef enum { NAME_DIM, NAME_ATTR, NAME_TENSOR, NAME_SCRATCH, NAME_PARAM, NAME_LET } NameKind;

typedef struct {
    const char *text;
    NameKind kind;
    int index;
    Expr value; /* 0 for a tensor, and for a let that is yet to be read */
    bool optional;
} Name;

/* An array of Name. */
typedef GArray Names;

/* NULL if there is none. Valid until the array next grows. */
Name *names_find(const Names *names, const char *text);

/* "a dim" */
const char *name_kind_text(NameKind kind);

/* Gives 0, and an error that starts with the column, for text that is not a valid expression. */
Expr expr_parse(Pool *pool, const Names *names, const char *text, GError **error);

#endif
