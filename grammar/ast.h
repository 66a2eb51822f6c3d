/* The syntax tree. Nodes live in the parser's arena, and each knows its place in the source. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Byte offsets into the source; the end is one past the last. */
typedef struct {
    uint32_t start, end;
} Span;

typedef enum {
    AST_ADD,
    AST_SUBTRACT,
    AST_MULTIPLY,
    AST_DIVIDE,
    AST_MATRIX_PRODUCT,
    AST_POWER,
    AST_JUXTAPOSE, /* `2x`, `x(y+1)` */
    AST_EQUAL,
    AST_NOT_EQUAL,
    AST_LESS,
    AST_LESS_EQUAL,
    AST_GREATER,
    AST_GREATER_EQUAL,
    AST_AND,
    AST_OR,
    AST_NEGATE,
    AST_NOT, /* of one operand */
} AstOperator;

typedef enum {
    AST_NUMBER,   /* number; also Pi and Inf */
    AST_STRING,   /* text */
    AST_NAME,     /* text */
    AST_OPERATOR, /* op, left, right (null if unary) */
    AST_CALL,     /* text(arguments): a built-in function, a distribution or an `fn` */
    AST_INDEX,    /* left[arguments] */
    AST_RANGE,    /* left:right, in an index only; a side that is left out is null */
    AST_TILDE,    /* left (a name or an index) ~ right (a distribution); `arguments`: two bounds, or none */
} AstKind;

typedef struct AstExpr AstExpr;

struct AstExpr {
    AstKind kind;
    Span span;      /* with its brackets, if it has any */
    bool bracketed; /* written as (e), [e] or {e} */
    uint8_t depth;  /* of the tree below, in which a chain of binary operators counts once */
    AstOperator op;
    double number;
    const char *text;
    AstExpr *left, *right;
    AstExpr *arguments;  /* the first of a list */
    AstExpr *next;       /* in such a list */
    const char *keyword; /* of an argument written `sd=e` */
};

typedef enum {
    AST_FORMULA,  /* value; a plain `x ~ D(..)` is a formula of one term */
    AST_DATA,     /* name, column (null unless quoted), list (its levels); one statement per name */
    AST_PARAM,    /* target (a name, or a name with sizes), constraint, lower and upper; one per name */
    AST_DEFINE,   /* target = value; `reported` */
    AST_REPORT,   /* name: `report z`; one statement per name */
    AST_FOR,      /* name, lower, upper, body */
    AST_IF,       /* value, body, otherwise */
    AST_LOGLIK,   /* value */
    AST_LOGPRIOR, /* value */
    AST_FUNCTION, /* name, list (the names of its arguments), value */
    AST_SUSPECT,  /* body */
} AstStatementKind;

typedef enum { AST_UNCONSTRAINED, AST_INTERVAL, AST_ORDERED, AST_SIMPLEX } AstConstraint;

typedef struct AstStatement AstStatement;

struct AstStatement {
    AstStatementKind kind;
    Span span;
    AstStatement *next;
    const char *name, *column;
    Span name_span;
    AstExpr *target, *value, *lower, *upper, *list;
    AstConstraint constraint;
    uint8_t depth; /* of the blocks below */
    bool reported;
    AstStatement *body, *otherwise;
};
