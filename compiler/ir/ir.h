/* Expressions: pure, of doubles, and shared, so that equal expressions are the same pointer. Every builder
 * simplifies and works out a range. A load is in bounds wherever its variables are in their ranges, so any
 * expression may be computed early. Builders jump to the arena's `on_failure` rather than fail. */
#pragma once

#include "compiler/ir/map.h"
#include "compiler/ir/ops.h"
#include "compiler/library/functions.h"
#include "funnel/error.h"

enum {
    IR_MAX_DEPTH = 2000,   /* bounds every recursion over an expression */
    IR_UNROLL = 4,         /* loops this short are written out */
    IR_UNROLL_IN_LOOP = 8, /* and the outcomes of one row */
};

typedef struct Node Node;
typedef const Node *Expr;
typedef struct Scope Scope;
typedef LIST(Expr) ExprList;

/* Overflow and underflow aside: Exp(x) counts as positive. */
typedef struct {
    double lower, upper;
    bool whole;
    bool wild; /* may be NaN, or infinite at a pole */
} Range;

#define RANGE_ANY ((Range){-INFINITY, INFINITY, false, true})
#define RANGE_FINITE ((Range){-1e100, 1e100, false, false})
#define RANGE_EMPTY ((Range){INFINITY, -INFINITY, true, false})

/* What an expression reads. One that does not vary is "data". */
enum {
    READS_VARYING = 1,
    READS_ACTIVE = 2, /* has a derivative by the input */
    READS_WORK = 4,   /* a buffer that the program writes */
    READS_LABEL = 8,  /* a discrete unknown */
    READS_MISSING = 16,
    READS_PENDING = 32, /* a buffer whose definition had not ended */
};

typedef enum {
    MEMORY_INPUT,
    MEMORY_OUTPUT,
    MEMORY_WORK,
    MEMORY_STATE, /* lasts between calls, and is shared by a model's kernels */
    MEMORY_STATIC,
    MEMORY_PART, /* of one part of a loop that threads share */
    MEMORY_CELL, /* one accumulator, in a register */
} Memory;

/* The start of the state memory. The first two hold pointers. */
enum {
    STATE_RNG,
    STATE_CREW,
    STATE_WEIGHT,
    STATE_LIKELIHOOD,
    STATE_COORDINATE,
    STATE_DISTRUST,
    STATE_HEADER = TILE_ROWS
};

/* Each element is stored once, or added to and then read, so a load always sees the final value. */
typedef struct Buffer {
    const char *name;
    Memory memory;
    size_t offset, size;
    unsigned reads;
    Range range;
    double *values;     /* if static */
    int32_t *integers;  /* in their place, for a table of indices */
    bool padded;        /* see PADDING */
    bool accumulated;   /* starts at zero */
    bool of_excesses;   /* a cell's logs are of 1 plus each value, which is not negative */
    const Scope *reset; /* the loop before which a cell starts again; null for the program's start */
    Expr seed;          /* the derivative of the result by a cell that sums terms */
    struct Buffer *adjoint;
    unsigned hazards; /* of the adjoints that were added to this one */
    int group;        /* of the recurrence that writes it, or 0 */
} Buffer;

typedef struct {
    const NativeFunction *native;
    Expr arguments[FUNCTION_MAX_ARITY], result; /* the variables of the partials */
    Expr partials[FUNCTION_MAX_ARITY];
} Function;

/* Newest variable first. */
typedef struct VarSet {
    Expr var;
    const struct VarSet *rest;
} VarSet;

struct Node {
    Op op;
    int arity;
    Expr in[3];
    double number;
    Buffer *buffer;
    const Function *function;

    uint32_t id; /* greater than those of its operands */
    unsigned reads, depth;
    float cost; /* of the part with free variables, as a tree */
    Range range;
    const VarSet *vars; /* free */
    Node *next_in_bucket;
    uint64_t search; /* the last of ir_find_loads that came here */
};

typedef struct {
    Arena *arena, *scratch; /* a pass may clear the second */
    funnel_error *error;
    Node **buckets;
    size_t bucket_count, node_count;
    uint64_t searches;
    Expr zero, one;
} Ir;

void ir_init(Ir *ir, Arena *arena, Arena *scratch, funnel_error *error);

/* Reports a limit that the model passes. */
_Noreturn void ir_fail(Ir *ir, const char *format, ...) __attribute__((format(printf, 2, 3)));

Buffer *ir_buffer(Ir *ir, const char *name, Memory memory, size_t size, unsigned reads, Range range);
Buffer *ir_cell(Ir *ir, const char *name, const Scope *reset);

/* Room for data that is still to be written. Sealing fixes its range. */
Buffer *ir_static(Ir *ir, const char *name, size_t size);
void ir_seal(Buffer *buffer);
Buffer *ir_index_table(Ir *ir, const char *name, const Buffer *whole_numbers);

Expr ir_constant(Ir *ir, double number);
Expr ir_variable(Ir *ir, Range range);
Expr ir_counter(Ir *ir, Expr count); /* a new variable from 0 to count - 1 */
Expr ir_load(Ir *ir, Buffer *buffer, Expr index);
Expr ir_op(Ir *ir, Op op, Expr a, Expr b, Expr c);
Expr ir_native(Ir *ir, const Function *function, const Expr *arguments);
Expr ir_reduce(Ir *ir, Op op, Expr var, Expr count, Expr body);
Expr ir_unrolled(Ir *ir, Op op, Expr var, size_t count, Expr body);
Expr ir_combine(Ir *ir, Op op, const Expr *operands, size_t count); /* as a balanced tree; count > 0 */

/* The node itself, with no simplifying. */
Expr ir_intern(Ir *ir, Node key);

#define IR_UNARY(name, op)                    \
    static inline Expr name(Ir *ir, Expr a) { \
        return ir_op(ir, op, a, NULL, NULL);  \
    }
#define IR_BINARY(name, op)                           \
    static inline Expr name(Ir *ir, Expr a, Expr b) { \
        return ir_op(ir, op, a, b, NULL);             \
    }
// clang-format off
IR_BINARY(ir_add, OP_ADD) IR_BINARY(ir_sub, OP_SUB) IR_BINARY(ir_mul, OP_MUL) IR_BINARY(ir_div, OP_DIV)
IR_BINARY(ir_times0, OP_TIMES0) IR_BINARY(ir_min, OP_MIN) IR_BINARY(ir_max, OP_MAX)
IR_BINARY(ir_eq, OP_EQ) IR_BINARY(ir_ne, OP_NE) IR_BINARY(ir_lt, OP_LT) IR_BINARY(ir_le, OP_LE)
IR_BINARY(ir_and, OP_AND) IR_BINARY(ir_or, OP_OR) IR_BINARY(ir_clamp, OP_CLAMP)
IR_UNARY(ir_neg, OP_NEG) IR_UNARY(ir_exp, OP_EXP) IR_UNARY(ir_log, OP_LOG) IR_UNARY(ir_log1p, OP_LOG1P)
IR_UNARY(ir_sqrt, OP_SQRT) IR_UNARY(ir_abs, OP_ABS) IR_UNARY(ir_floor, OP_FLOOR)
IR_UNARY(ir_logistic, OP_LOGISTIC) IR_UNARY(ir_softplus, OP_SOFTPLUS) IR_UNARY(ir_logit, OP_LOGIT)

static inline Expr ir_select(Ir *ir, Expr condition, Expr then, Expr otherwise) {
    return ir_op(ir, OP_SELECT, condition, then, otherwise);
}
// clang-format on

static inline Expr ir_not(Ir *ir, Expr a) {
    return ir_eq(ir, a, ir->zero);
}

static inline Expr ir_plus(Ir *ir, Expr a, double number) {
    return ir_add(ir, a, ir_constant(ir, number));
}

static inline Expr ir_scale(Ir *ir, double number, Expr a) {
    return ir_mul(ir, ir_constant(ir, number), a);
}

/* a - b, and 0 between equal infinities. */
static inline Expr ir_gap(Ir *ir, Expr a, Expr b) {
    return ir_select(ir, ir_eq(ir, a, b), ir->zero, ir_sub(ir, a, b));
}

/* What a sum of exponentials may be shifted by: a, held constant, or 0 if it is infinite. */
static inline Expr ir_finite_part(Ir *ir, Expr a) {
    a = ir_op(ir, OP_FREEZE, a, NULL, NULL);
    return ir_select(ir, ir_lt(ir, ir_abs(ir, a), ir_constant(ir, INFINITY)), a, ir->zero);
}

static inline bool ir_is_constant(Expr e) {
    return e->op == OP_CONSTANT;
}

static inline bool ir_is(Expr e, double number) {
    return e->op == OP_CONSTANT && e->number == number;
}

static inline bool ir_is_data(Expr e) {
    return !(e->reads & READS_VARYING);
}

static inline bool ir_is_active(Expr e) {
    return e->reads & READS_ACTIVE;
}

static inline bool ir_is_binder(Expr e) {
    return e->op == OP_SUM || e->op == OP_LARGEST;
}

/* Whether its own operation costs as much as a division. */
static inline bool ir_is_dear(Expr e) {
    return e->op < OP_CONSTANT ? op_info[e->op].cost >= op_info[OP_DIV].cost
                               : e->op == OP_NATIVE || ir_is_binder(e);
}

/* How many values a counter takes, at most. */
static inline size_t ir_extent(Expr var) {
    return (size_t)var->range.upper + 1;
}

bool ir_uses(Expr e, Expr var);
double function_apply(const NativeFunction *native, double a, double b, double c);

static inline void range_include(Range *range, double value) {
    range->lower = value < range->lower ? value : range->lower;
    range->upper = value > range->upper ? value : range->upper;
    range->wild |= isnan(value);
    range->whole =
        range->whole && (isnan(value) || (fabs(value) < 0x1p62 && value == (double)(int64_t)value));
}

static inline bool range_is_octave(Range range) {
    return range.lower >= 1 && range.upper <= 2;
}

Range range_of(const Node *node);
Range range_union(Range a, Range b);
bool range_is_finite(Range range);
bool range_is_boolean(Range range);
