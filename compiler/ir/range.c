/* Interval arithmetic: the range of a node, from those of its operands. */
#include "compiler/ir/ir.h"

#include <float.h>

Range range_union(Range a, Range b) {
    return (Range){fmin(a.lower, b.lower), fmax(a.upper, b.upper), a.whole && b.whole, a.wild || b.wild};
}

bool range_is_finite(Range range) {
    return !range.wild && isfinite(range.lower) && isfinite(range.upper);
}

bool range_is_boolean(Range range) {
    return range.whole && !range.wild && range.lower >= 0 && range.upper <= 1;
}

static Range negated(Range a) {
    return (Range){-a.upper, -a.lower, a.whole, a.wild};
}

static Range positive(Range a) {
    return (Range){fmax(a.lower, DBL_MIN), fmax(a.upper, DBL_MIN), a.whole, a.wild};
}

static Range sum(Range a, Range b) {
    return (Range){a.lower + b.lower, a.upper + b.upper, a.whole && b.whole, a.wild || b.wild};
}

static double corner(double a, double b) {
    return a == 0 || b == 0 ? 0 : a * b;
}

static Range product(Range a, Range b) {
    double p = corner(a.lower, b.lower), q = corner(a.lower, b.upper);
    double r = corner(a.upper, b.lower), s = corner(a.upper, b.upper);
    Range result = {fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s)), a.whole && b.whole,
                    a.wild || b.wild};
    return a.lower > 0 && b.lower > 0 ? positive(result) : result;
}

static Range quotient(Range a, Range b) {
    if (b.lower < 0 && b.upper <= 0) return quotient(negated(a), negated(b));
    if (b.lower <= 0) return (Range){a.lower >= 0 && b.lower == 0 ? 0 : -INFINITY, INFINITY, false, true};
    Range result = {a.lower / (a.lower < 0 ? b.lower : b.upper), a.upper / (a.upper < 0 ? b.upper : b.lower),
                    false, a.wild || b.wild};
    return a.lower > 0 ? positive(result) : result;
}

static Range magnitude(Range a) {
    return (Range){fmax(0, fmax(a.lower, -a.upper)), fmax(-a.lower, a.upper), a.whole, a.wild};
}

/* Of a rising function that is defined from `start`, where it may have a pole. */
static Range rising(Op op, Range a, double start) {
    double lower = op_apply(op, fmax(a.lower, start), 0, 0);
    bool outside = a.lower < start || (a.lower == start && isfinite(start) && isinf(lower));
    return (Range){lower, op_apply(op, a.upper, 0, 0), op == OP_FLOOR, a.wild || outside};
}

static Range truth(bool always, bool never) {
    return (Range){always, !never, true, false};
}

static bool never_zero(Range a) {
    return a.lower > 0 || a.upper < 0;
}

static bool always_zero(Range a) {
    return a.lower == 0 && a.upper == 0 && !a.wild;
}

/* If(0 < x, x, -x), which formulas write for its slope at 0. */
static bool is_magnitude(const Node *choice) {
    Expr test = choice->in[0], x = choice->in[1], other = choice->in[2];
    return test->op == OP_LT && ir_is(test->in[0], 0) && test->in[1] == x && other->op == OP_NEG &&
           other->in[0] == x;
}

static Range compute(const Node *node, Range a, Range b, Range c) {
    bool wild = a.wild || b.wild, apart = a.upper < b.lower || b.upper < a.lower;
    bool same = node->in[0] == node->in[1] && !wild;
    switch (node->op) {
    case OP_CONSTANT:
        return (Range){node->number, node->number, node->number == floor(node->number), isinf(node->number)};
    case OP_VAR: return node->range;
    case OP_LOAD: return node->buffer->range;
    case OP_NATIVE: {
        const NativeFunction *native = node->function->native;
        bool bounded = native->lower != 0 || native->upper != 0;
        return (Range){bounded ? native->lower : -INFINITY, bounded ? native->upper : INFINITY, native->whole,
                       true};
    }
    case OP_SUM: {
        /* Widened, because a sum rounds otherwise than a product. */
        double slack = c.whole ? 0 : 1e-6;
        Range count = {fmax(b.lower, 0) * (1 - slack), fmax(b.upper, 0) * (1 + slack), true, false};
        return product(count, c);
    }
    case OP_LARGEST: return b.lower >= 1 ? c : (Range){-INFINITY, c.upper, c.whole, true};
    case OP_ADD: return sum(a, b);
    case OP_SUB: return sum(a, negated(b));
    case OP_MUL: return node->in[0] == node->in[1] ? product(magnitude(a), magnitude(a)) : product(a, b);
    case OP_TIMES0: return product(a, b);
    case OP_DIV: return quotient(a, b);
    case OP_POW:
        return a.lower >= 0 ? (Range){a.lower > 0 ? DBL_MIN : 0, INFINITY, false,
                                      wild || (a.lower == 0 && b.lower < 0)}
                            : RANGE_ANY;
    case OP_NEG: return negated(a);
    case OP_MIN: return (Range){fmin(a.lower, b.lower), fmin(a.upper, b.upper), a.whole && b.whole, wild};
    case OP_MAX: return (Range){fmax(a.lower, b.lower), fmax(a.upper, b.upper), a.whole && b.whole, wild};
    case OP_LOG_ADD_EXP: return (Range){fmax(a.lower, b.lower), fmax(a.upper, b.upper) + 1, false, wild};
    case OP_EQ: return truth(same, apart);
    case OP_NE: return truth(apart, same);
    case OP_LT: return truth(a.upper < b.lower && !wild, a.lower >= b.upper);
    case OP_LE: return truth(a.upper <= b.lower && !wild, a.lower > b.upper);
    case OP_AND: return truth(never_zero(a) && never_zero(b), always_zero(a) || always_zero(b));
    case OP_OR: return truth(never_zero(a) || never_zero(b), always_zero(a) && always_zero(b));
    case OP_SELECT: return is_magnitude(node) ? magnitude(b) : range_union(b, c);
    case OP_EXP:
    case OP_LOGISTIC:
    case OP_SOFTPLUS: return positive(rising(node->op, a, -INFINITY));
    case OP_EXPM1:
    case OP_FLOOR: return rising(node->op, a, -INFINITY);
    case OP_LOG: {
        Range result = rising(node->op, a, 0);
        result.lower = a.lower <= DBL_MIN ? -INFINITY : result.lower;
        result.upper = a.upper <= DBL_MIN ? fmax(result.upper, -708) : result.upper;
        return result;
    }
    case OP_SQRT: return rising(node->op, a, 0);
    case OP_LOG1P: return rising(node->op, a, -1);
    case OP_LOGIT: return (Range){-INFINITY, INFINITY, false, a.wild || a.lower <= 0 || a.upper >= 1};
    case OP_ABS: return magnitude(a);
    case OP_CLAMP: return (Range){0, fmax(b.upper - 1, 0), true, false};
    case OP_TILE: return (Range){0, scalar_tile(a.upper, b.upper), true, false};
    case OP_KNOWN: return truth(false, false);
    case OP_FREEZE:
    case OP_SLOPE:
    case OP_USUALLY: return a;
    }
    return RANGE_ANY;
}

Range range_of(const Node *node) {
    Range in[3] = {0};
    for (int i = 0; i < node->arity; i++) in[i] = node->in[i]->range;
    Range range = compute(node, in[0], in[1], in[2]);
    return range.lower <= range.upper ? range : RANGE_ANY;
}
