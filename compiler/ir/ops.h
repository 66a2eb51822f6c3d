/* The operations of the IR, and what each computes. */
#pragma once

#include <math.h>
#include <stdint.h>

/* A table holds TILE_ROWS rows of its first column, then of its second, and so on, and then more rows. */
enum { TILE_ROWS = 8 };

/* How far past its last element a padded buffer may be read. */
enum { PADDING = 2 * TILE_ROWS };

static inline double scalar_softplus(double a) {
    return (a < 0 ? 0 : a) + log1p(exp(-fabs(a)));
}

static inline double scalar_max(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static inline double scalar_tile(double row, double width) {
    int64_t lane = (int64_t)row % TILE_ROWS;
    return (row - (double)lane) * width + (double)lane;
}

/* X(NAME, text, arity, is a step function, cost, value) */
#define IR_SCALAR_OPS(X)                                                                                    \
    X(ADD, "+", 2, false, 1, (a + b))                                                                       \
    X(SUB, "-", 2, false, 1, (a - b))                                                                       \
    X(MUL, "*", 2, false, 1, (a * b))                                                                       \
    X(DIV, "/", 2, false, 5, (a / b))                                                                       \
    X(POW, "^", 2, false, 100, pow(a, b))                                                                   \
    X(NEG, "-", 1, false, 1, (-a))                                                                          \
    X(TIMES0, "times0", 2, false, 2, (a == 0 ? 0 : a * b))                                                  \
    X(MIN, "min", 2, false, 1, (-scalar_max(-a, -b)))                                                       \
    X(MAX, "max", 2, false, 1, scalar_max(a, b))                                                            \
    X(LOG_ADD_EXP, "log_add_exp", 2, false, 40, (scalar_max(a, b) + log1p(exp(a == b ? 0 : -fabs(a - b))))) \
    X(EQ, "==", 2, true, 1, (a == b))                                                                       \
    X(NE, "!=", 2, true, 1, (a != b))                                                                       \
    X(LT, "<", 2, true, 1, (a < b))                                                                         \
    X(LE, "<=", 2, true, 1, (a <= b))                                                                       \
    X(AND, "and", 2, true, 1, (a != 0 && b != 0))                                                           \
    X(OR, "or", 2, true, 1, (a != 0 || b != 0))                                                             \
    X(SELECT, "if", 3, false, 1, (a != 0 ? b : c))                                                          \
    X(EXP, "exp", 1, false, 20, exp(a))                                                                     \
    X(LOG, "log", 1, false, 20, log(a))                                                                     \
    X(LOG1P, "log1p", 1, false, 25, log1p(a))                                                               \
    X(EXPM1, "expm1", 1, false, 25, expm1(a))                                                               \
    X(SQRT, "sqrt", 1, false, 10, sqrt(a))                                                                  \
    X(ABS, "abs", 1, false, 1, fabs(a))                                                                     \
    X(FLOOR, "floor", 1, true, 1, floor(a))                                                                 \
    X(LOGISTIC, "logistic", 1, false, 25, ((a < 0 ? exp(a) : 1) / (1 + exp(-fabs(a)))))                     \
    X(SOFTPLUS, "softplus", 1, false, 40, scalar_softplus(a))                                               \
    X(LOGIT, "logit", 1, false, 30, (a < 0.25 ? log(a / (1 - a)) : log1p((2 * a - 1) / (1 - a))))           \
    /* The nearest index into b elements. */                                                                \
    X(CLAMP, "clamp", 2, true, 2, (a >= b ? fmax(b - 1, 0) : a >= 0 ? floor(a) : 0))                        \
    /* Where row a starts in a table of b columns. */                                                       \
    X(TILE, "tile", 2, true, 1, scalar_tile(a, b))                                                          \
    /* 1 if the ranges prove a; open until the parameters' ranges are known. */                             \
    X(KNOWN, "known", 1, true, 0, (a != 0))                                                                 \
    /* a, with no derivative. */                                                                            \
    X(FREEZE, "freeze", 1, true, 0, a)                                                                      \
    /* Whether a holds, which it seldom fails to. */                                                        \
    X(USUALLY, "usually", 1, true, 0, (a != 0))                                                             \
    /* a, which is a function of b alone with the derivative c. */                                          \
    X(SLOPE, "slope", 3, false, 0, a)

typedef enum {
#define X(name, ...) OP_##name,
    IR_SCALAR_OPS(X)
#undef X
        OP_CONSTANT,
    OP_VAR,
    OP_LOAD,    /* buffer[a] */
    OP_NATIVE,  /* function(a, b, c) */
    OP_SUM,     /* of c, as the variable a runs from 0 to b - 1 */
    OP_LARGEST, /* likewise */
} Op;

typedef struct {
    const char *text;
    int arity, is_step, cost;
} OpInfo;

extern const OpInfo op_info[OP_CONSTANT];

double op_apply(Op op, double a, double b, double c);
