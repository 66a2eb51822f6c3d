/* The rewrites that every new operation goes through. They fold constants, put sums and products in one
 * order, and find the stable forms of logs of exponentials. */
#include "compiler/ir/rewrite.h"

enum { MAX_UNROLLED_COST = 300, MAX_UNROLLED_COUNT = 32, MAX_MULTIPLIED_POWER = 16 };

static bool is_positive(Expr e) {
    return e->range.lower > 0;
}

static bool is_exact(Expr e) {
    return e->range.whole && e->range.lower > -0x1p50 && e->range.upper < 0x1p50;
}

static bool has_offset(Expr e) {
    return e->op == OP_ADD && ir_is_constant(e->in[1]) && is_exact(e->in[0]) && is_exact(e->in[1]);
}

static bool is_scaled(Expr e) {
    return e->op == OP_MUL && ir_is_constant(e->in[0]);
}

/* The e of 1 + Exp(e). */
static Expr softplus_argument(Expr e) {
    return e->op == OP_ADD && ir_is(e->in[1], 1) && e->in[0]->op == OP_EXP ? e->in[0]->in[0] : NULL;
}

static Expr simplify_add(Ir *ir, Expr a, Expr b) {
    if (ir_is_constant(a)) return ir_add(ir, b, a);
    if (b == ir->zero) return a;
    if (b->op == OP_NEG) return ir_sub(ir, a, b->in[0]);
    if (ir_is(b, 1) && a->op == OP_NEG && a->in[0]->op == OP_LOGISTIC) return ir_sub(ir, b, a->in[0]);
    if (has_offset(a) && is_exact(b))
        return ir_is_constant(b) ? ir_add(ir, a->in[0], ir_add(ir, a->in[1], b))
                                 : ir_add(ir, ir_add(ir, a->in[0], b), a->in[1]);
    if (has_offset(b) && is_exact(a)) return ir_add(ir, ir_add(ir, a, b->in[0]), b->in[1]);
    return NULL;
}

static Expr simplify_sub(Ir *ir, Expr a, Expr b) {
    if (ir_is_constant(b) || b->op == OP_NEG) return ir_add(ir, a, ir_neg(ir, b));
    if (a == ir->zero) return ir_neg(ir, b);
    if (a == b && range_is_finite(a->range)) return ir->zero;
    for (int i = 0; i < 2 && a->op == OP_ADD; i++)
        if (a->in[i] == b && is_exact(b) && is_exact(a->in[1 - i])) return a->in[1 - i];
    if (a == ir->one && b->op == OP_LOGISTIC) return ir_logistic(ir, ir_neg(ir, b->in[0]));
    if (has_offset(a) && is_exact(b)) return ir_add(ir, ir_sub(ir, a->in[0], b), a->in[1]);
    if (has_offset(b) && is_exact(a)) return ir_sub(ir, ir_sub(ir, a, b->in[0]), b->in[1]);
    return NULL;
}

static Expr simplify_mul(Ir *ir, Expr a, Expr b) {
    if (ir_is_constant(b)) return ir_mul(ir, b, a);
    if (a == ir->one) return b;
    if (ir_is(a, -1)) return ir_neg(ir, b);
    if (a->op == OP_NEG) return ir_neg(ir, ir_mul(ir, a->in[0], b));
    if (b->op == OP_NEG)
        return ir_is_constant(a) ? ir_mul(ir, ir_neg(ir, a), b->in[0]) : ir_neg(ir, ir_mul(ir, a, b->in[0]));
    if (ir_is_constant(a) && is_scaled(b) &&
        (ir_is_active(b) || (is_exact(a) && is_exact(b->in[0]) && is_exact(b))))
        return ir_mul(ir, ir_mul(ir, a, b->in[0]), b->in[1]);
    if (ir_is_constant(a) && is_exact(a) && has_offset(b))
        return ir_add(ir, ir_mul(ir, a, b->in[0]), ir_mul(ir, a, b->in[1]));
    if (a == b && a->op == OP_SQRT && a->in[0]->range.lower >= 0) return a->in[0];
    return NULL;
}

static Expr simplify_div(Ir *ir, Expr a, Expr b) {
    int exponent;
    if (ir_is_constant(b) && fabs(frexp(b->number, &exponent)) == 0.5 && exponent > -1000)
        return ir_scale(ir, 1 / b->number, a);
    if (a->op == OP_NEG) return ir_neg(ir, ir_div(ir, a->in[0], b));
    if (b->op == OP_EXP) return ir_mul(ir, a, ir_exp(ir, ir_neg(ir, b->in[0])));
    Expr odds = softplus_argument(b);
    if (odds) return a == b->in[0] ? ir_logistic(ir, odds) : ir_mul(ir, a, ir_logistic(ir, ir_neg(ir, odds)));
    if (a == ir->one && b->op == OP_DIV && b->in[0] == ir->one && ir_is_active(b)) return b->in[1];
    return NULL;
}

static Expr simplify_pow(Ir *ir, Expr a, Expr b) {
    if (b == ir->zero || b == ir->one) return b == ir->zero ? ir->one : a;
    if (a->op == OP_EXP) return ir_exp(ir, ir_mul(ir, b, a->in[0]));
    if (ir_is(b, 0.5)) return ir_sqrt(ir, a);
    if (ir_is_constant(b) && b->range.whole && fabs(b->number) <= MAX_MULTIPLIED_POWER) {
        if (b->number < 0) return ir_div(ir, ir->one, ir_op(ir, OP_POW, a, ir_neg(ir, b), NULL));
        Expr root = ir_op(ir, OP_POW, a, ir_constant(ir, floor(b->number / 2)), NULL);
        Expr square = ir_mul(ir, root, root);
        return (int)b->number % 2 ? ir_mul(ir, square, a) : square;
    }
    if (is_positive(a) && (ir_is_active(a) || ir_is_active(b)))
        return ir_exp(ir, ir_times0(ir, b, ir_log(ir, a)));
    return NULL;
}

static bool has_cheap_log(Expr e) {
    return ir_is_data(e) || e->op == OP_EXP;
}

/* The log of a product that has exponentials among its factors, or null. */
static Expr log_around_exps(Ir *ir, Expr product) {
    ExprList factors = {0}, exponents = {0}, rest = {0};
    ir_split_product(ir, product, &factors);
    LIST_EACH (factor, factors) {
        bool is_exp = (*factor)->op == OP_EXP && (*factor)->vars;
        LIST_PUSH(ir->arena, *(is_exp ? &exponents : &rest), is_exp ? (*factor)->in[0] : *factor);
    }
    return exponents.count ? ir_add(ir, ir_log(ir, ir_product(ir, rest)), ir_total(ir, exponents)) : NULL;
}

static Expr simplify_log(Ir *ir, Expr a) {
    Expr x = a->in[0], y = a->in[1];
    if (a->op == OP_EXP) return x;
    if (a->op == OP_LOGISTIC) return ir_neg(ir, ir_softplus(ir, ir_neg(ir, x)));
    if (a->op == OP_SQRT) return ir_scale(ir, 0.5, ir_log(ir, x));
    if (softplus_argument(a)) return ir_softplus(ir, softplus_argument(a));
    /* The derivative of this one is the root, which is at hand. */
    if (a->op == OP_DIV && x == ir->one && y->op == OP_SQRT && ir_is_active(a)) return NULL;
    if ((a->op == OP_MUL || a->op == OP_DIV) && !ir_is_data(a) && is_positive(x) && is_positive(y) &&
        (has_cheap_log(x) || has_cheap_log(y) || x == y))
        return ir_op(ir, a->op == OP_MUL ? OP_ADD : OP_SUB, ir_log(ir, x), ir_log(ir, y), NULL);
    return a->op == OP_MUL && ir_is_active(a) ? log_around_exps(ir, a) : NULL;
}

static Expr truth_of(Ir *ir, Expr a) {
    return range_is_boolean(a->range) ? a : ir_ne(ir, a, ir->zero);
}

static Expr simplify_comparison(Ir *ir, Op op, Expr a, Expr b) {
    if (op == OP_EQ && b->op == OP_FLOOR && b->in[0] == a) return ir_eq(ir, b, a);
    if (op == OP_LT && a == ir->zero && b->op == OP_EXP && b->range.wild && !ir_is_data(b))
        return ir_lt(ir, ir_constant(ir, -INFINITY), b->in[0]);
    if (op == OP_NE && b == ir->zero && range_is_boolean(a->range)) return a;
    if (has_offset(a) && ir_is_constant(b) && is_exact(b))
        return ir_op(ir, op, a->in[0], ir_sub(ir, b, a->in[1]), NULL);
    if (has_offset(a) && has_offset(b) && a->in[1] == b->in[1])
        return ir_op(ir, op, a->in[0], b->in[0], NULL);
    if (op == OP_LE && ((ir_is(b, INFINITY) && !a->range.wild) || (ir_is(a, -INFINITY) && !b->range.wild)))
        return ir->one;
    return NULL;
}

/* Gives what e subtracts last, or null. */
static Expr subtrahend(Ir *ir, Expr e, Expr *rest) {
    *rest = e->op == OP_SUB ? e->in[0] : ir->zero;
    return e->op == OP_SUB || e->op == OP_NEG ? e->in[e->arity - 1] : NULL;
}

/* What both arms do is done once, after the choice. */
static Expr simplify_select(Ir *ir, Expr condition, Expr a, Expr b) {
    if (condition == ir->zero) return b;
    if (a == b || ir_is_constant(condition) || is_positive(condition)) return a;
    if (a->op == OP_LOGISTIC && b->op == OP_LOGISTIC)
        return ir_logistic(ir, ir_select(ir, condition, a->in[0], b->in[0]));
    Expr rest_a, rest_b, common = subtrahend(ir, a, &rest_a);
    return common && common == subtrahend(ir, b, &rest_b) && !ir_is_data(common)
               ? ir_sub(ir, ir_select(ir, condition, rest_a, rest_b), common)
               : NULL;
}

/* Of MAX: the operand that is never the smaller. */
static Expr larger(Expr a, Expr b) {
    if (a == b || ir_is(b, -INFINITY) || (a->range.lower >= b->range.upper && !b->range.wild)) return a;
    return ir_is(a, -INFINITY) || (b->range.lower >= a->range.upper && !a->range.wild) ? b : NULL;
}

static Expr smaller(Expr a, Expr b) {
    if (a == b || ir_is(b, INFINITY) || (a->range.upper <= b->range.lower && !b->range.wild)) return a;
    return ir_is(a, INFINITY) || (b->range.upper <= a->range.lower && !a->range.wild) ? b : NULL;
}

static Expr simplify(Ir *ir, Op op, Expr a, Expr b, Expr c) {
    switch (op) {
    case OP_ADD: return simplify_add(ir, a, b);
    case OP_SUB: return simplify_sub(ir, a, b);
    case OP_MUL: return simplify_mul(ir, a, b);
    case OP_DIV: return simplify_div(ir, a, b);
    case OP_POW: return simplify_pow(ir, a, b);
    case OP_NEG:
        return a->op == OP_NEG ? a->in[0] : is_scaled(a) ? ir_mul(ir, ir_neg(ir, a->in[0]), a->in[1]) : NULL;
    case OP_TIMES0:
        if (a == ir->zero) return a;
        return is_positive(a) || a->range.upper < 0 || range_is_finite(b->range) ? ir_mul(ir, a, b) : NULL;
    case OP_MIN: return smaller(a, b);
    case OP_MAX: return larger(a, b);
    case OP_LOG_ADD_EXP: return ir_is(a, -INFINITY) ? b : ir_is(b, -INFINITY) ? a : NULL;
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE: return simplify_comparison(ir, op, a, b);
    case OP_AND: return a == ir->one || a == b ? truth_of(ir, b) : b == ir->one ? truth_of(ir, a) : NULL;
    case OP_OR: return a == ir->zero || a == b ? truth_of(ir, b) : b == ir->zero ? truth_of(ir, a) : NULL;
    case OP_SELECT: return simplify_select(ir, a, b, c);
    case OP_EXP: return a->op == OP_LOG && a->in[0]->range.lower >= 0 ? a->in[0] : NULL;
    case OP_LOG: return simplify_log(ir, a);
    case OP_LOG1P:
        if (a->op == OP_NEG && a->in[0]->op == OP_LOGISTIC)
            return ir_neg(ir, ir_softplus(ir, a->in[0]->in[0]));
        return a->op == OP_EXP ? ir_softplus(ir, a->in[0]) : NULL;
    case OP_SQRT:
        if (a->op == OP_MUL && a->in[0] == a->in[1]) return ir_abs(ir, a->in[0]);
        return a->op == OP_EXP ? ir_exp(ir, ir_scale(ir, 0.5, a->in[0])) : NULL;
    case OP_ABS: return a->op == OP_NEG ? ir_abs(ir, a->in[0]) : a->range.lower >= 0 ? a : NULL;
    case OP_FLOOR: return a->range.whole ? a : NULL;
    case OP_LOGIT: return a->op == OP_LOGISTIC ? a->in[0] : NULL;
    case OP_CLAMP:
        /* A parameter's range ignores overflow, so it cannot vouch for an index. */
        return ir_is_data(a) && a->range.whole && !a->range.wild && a->range.lower >= 0 &&
                       a->range.upper < b->range.lower
                   ? a
                   : NULL;
    case OP_KNOWN: return ir_is_data(a) ? ir->zero : NULL;
    case OP_FREEZE:
    case OP_SLOPE: return ir_is_active(a) ? NULL : a;
    case OP_USUALLY: return ir_is_data(a) ? a : NULL;
    default: return NULL;
    }
}

Expr ir_op(Ir *ir, Op op, Expr a, Expr b, Expr c) {
    if (ir_is_constant(a) && (!b || ir_is_constant(b)) && (!c || ir_is_constant(c)))
        return ir_constant(ir, op_apply(op, a->number, b ? b->number : 0, c ? c->number : 0));
    Expr simpler = simplify(ir, op, a, b ? b : a, c ? c : a);
    return simpler ? simpler : ir_intern(ir, (Node){.op = op, .arity = op_info[op].arity, .in = {a, b, c}});
}

Expr ir_combine(Ir *ir, Op op, const Expr *operands, size_t count) {
    if (count == 1) return operands[0];
    size_t half = count <= IR_UNROLL && op == OP_ADD ? count - 1 : (count + 1) / 2;
    Expr left = ir_combine(ir, op, operands, half);
    return ir_op(ir, op, left, ir_combine(ir, op, operands + half, count - half), NULL);
}

Expr ir_unrolled(Ir *ir, Op op, Expr var, size_t count, Expr body) {
    Expr *operands = ARENA_NEW(ir->arena, Expr, count);
    for (size_t i = 0; i < count; i++) operands[i] = ir_replace(ir, body, var, ir_constant(ir, (double)i));
    return ir_combine(ir, op, operands, count);
}

Expr ir_reduce(Ir *ir, Op op, Expr var, Expr count, Expr body) {
    if (count->range.upper <= 0 && !count->range.wild) return ir_constant(ir, op == OP_SUM ? 0 : -INFINITY);
    if (!ir_uses(body, var) && op == OP_SUM) return ir_times0(ir, ir_max(ir, count, ir->zero), body);
    if (ir_is_constant(count)) {
        double n = count->number;
        bool in_loop = body->vars && body->vars->rest;
        if (n <= IR_UNROLL || (in_loop && n <= MAX_UNROLLED_COUNT && n * body->cost <= MAX_UNROLLED_COST))
            return ir_unrolled(ir, op == OP_SUM ? OP_ADD : OP_MAX, var, (size_t)n, body);
    }
    Expr node = ir_intern(ir, (Node){.op = op, .arity = 3, .in = {var, count, body}});
    if (node->vars || node->reads & (READS_VARYING | READS_PENDING)) return node;
    double value = ir_evaluate(ir, node);
    return isnan(value) && node->reads & READS_MISSING ? node : ir_constant(ir, value);
}
