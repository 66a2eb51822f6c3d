#include "compiler/passes/passes.h"

enum { MIN_PASSES = 16, MIN_LONE_LOGS = 4 };

/* The product rounds each factor, so a large multiplier would show the error. */
static const double MAX_MULTIPLIER = 1e3;

/* These skip the builders, which would put the logistic functions together again. */
static Expr raw(Ir *ir, Op op, Expr a, Expr b) {
    return ir_intern(ir, (Node){.op = op, .arity = op_info[op].arity, .in = {a, b}});
}

static Expr decay(Ir *ir, Expr x) {
    return ir_exp(ir, ir_neg(ir, ir_abs(ir, x)));
}

/* Gives the x and the `top` of top + Log1p(Exp(-|x|)), or null. */
static Expr soft_parts(Ir *ir, Expr e, Expr *top) {
    if (e->op != OP_SOFTPLUS && e->op != OP_LOG_ADD_EXP) return NULL;
    *top = ir_max(ir, e->in[1] ? e->in[1] : ir->zero, e->in[0]);
    return e->in[1] ? ir_gap(ir, e->in[0], e->in[1]) : e->in[0];
}

static Expr expand_rule(Rewriter *rewriter, Expr e) {
    Ir *ir = rewriter->ir;
    if (ir_is_data(e)) return e;
    e = rewrite_operands(rewriter, e);
    Expr top, x = soft_parts(ir, e, &top);
    if (x) return ir_add(ir, top, raw(ir, OP_LOG1P, decay(ir, x), NULL));
    if (e->op != OP_LOGISTIC) return e;
    Expr small = decay(ir, e->in[0]);
    return ir_mul(ir, ir_select(ir, ir_lt(ir, e->in[0], ir->zero), small, ir->one),
                  raw(ir, OP_DIV, ir->one, ir_plus(ir, small, 1)));
}

/* Gives the logarithm in a piece that is one times an invariant, or null. */
static Expr log_factor(Ir *ir, Expr piece, Expr *multiplier) {
    ExprList factors = {0}, invariant = {0};
    Expr found = NULL;
    if (piece->vars) {
        ir_split_product(ir, piece, &factors);
    } else {
        bool scaled = piece->op == OP_MUL && ir_is_constant(piece->in[0]);
        *multiplier = scaled ? piece->in[0] : piece->op == OP_NEG ? ir_constant(ir, -1) : ir->one;
        found = scaled ? piece->in[1] : piece->op == OP_NEG ? piece->in[0] : piece;
        return found->op == OP_LOG ? found : NULL;
    }
    LIST_EACH (factor, factors) {
        if ((*factor)->vars && found) return NULL;
        if ((*factor)->vars)
            found = *factor;
        else
            LIST_PUSH(ir->arena, invariant, *factor);
    }
    *multiplier = ir_product(ir, invariant);
    Range range = (*multiplier)->range;
    bool is_log = found && (found->op == OP_LOG || found->op == OP_LOG1P || found->op == OP_SOFTPLUS ||
                            found->op == OP_LOG_ADD_EXP);
    return is_log && (found->op == OP_LOG || fmax(-range.lower, range.upper) <= MAX_MULTIPLIER) ? found
                                                                                                : NULL;
}

typedef struct {
    Ir *ir;
    ActionList out, totals;
    Map cells[2], lone_logs; /* the second cells take factors from 1 to 2 */
} Expander;

static bool is_total(const Action *action) {
    return action_is_term(action) && action->buffer->seed;
}

static void take_logs(Expander *x, Action term) {
    Ir *ir = x->ir;
    ExprList pieces = {0}, rest = {0};
    size_t before = x->out.count;
    ir_split_sum(ir, term.value, &pieces);
    LIST_EACH (piece, pieces) {
        Expr multiplier, top, logarithm = log_factor(ir, *piece, &multiplier);
        const size_t *lone =
            logarithm && !term.scope ? map_get(&x->lone_logs, term.buffer, multiplier) : NULL;
        if (!logarithm || (term.scope ? !logarithm->vars : !lone || *lone < MIN_LONE_LOGS)) {
            LIST_PUSH(ir->arena, rest, *piece);
            continue;
        }
        Expr soft = soft_parts(ir, logarithm, &top), argument = logarithm->in[0];
        if (soft) LIST_PUSH(ir->arena, rest, ir_mul(ir, multiplier, top));
        argument = logarithm->op == OP_LOG ? argument : ir_plus(ir, soft ? decay(ir, soft) : argument, 1);
        Map *cells = &x->cells[range_is_octave(argument->range)];
        Buffer *cell = map_get(cells, term.buffer, multiplier);
        if (!cell) {
            cell = ir_cell(ir, "logs", NULL);
            map_put(cells, term.buffer, multiplier, cell);
            LIST_PUSH(ir->arena, x->totals,
                      action_add(NULL, term.buffer, ir->zero,
                                 ir_times0(ir, ir_load(ir, cell, ir->zero), multiplier)));
        }

        LIST_PUSH(ir->arena, x->out,
                  (Action){.kind = ACTION_ADD_LOG,
                           .scope = term.scope,
                           .buffer = cell,
                           .index = ir->zero,
                           .value = argument});
    }
    term.value = x->out.count > before ? ir_total(ir, rest) : term.value;
    if (term.value != ir->zero) LIST_PUSH(ir->arena, x->out, term);
}

static void count_lone_logs(Expander *x, const Action *term) {
    ExprList pieces = {0};
    ir_split_sum(x->ir, term->value, &pieces);
    LIST_EACH (piece, pieces) {
        Expr multiplier;
        if (!log_factor(x->ir, *piece, &multiplier)) continue;
        size_t *count = map_get(&x->lone_logs, term->buffer, multiplier);
        count = count ? count : ARENA_NEW(x->ir->arena, size_t, 1);
        ++*count;
        map_put(&x->lone_logs, term->buffer, multiplier, count);
    }
}

void pass_expand(Ir *ir, Program *program) {
    Expander x = {.ir = ir,
                  .cells = {{.arena = ir->scratch}, {.arena = ir->scratch}},
                  .lone_logs = {.arena = ir->scratch}};
    LIST_EACH (action, program->actions) {
        if (is_total(action) && !action->scope) count_lone_logs(&x, action);
    }
    LIST_EACH (action, program->actions) {
        if (is_total(action) && (!action->scope || scope_volume(action->scope) >= MIN_PASSES))
            take_logs(&x, *action);
        else
            LIST_PUSH(ir->arena, x.out, *action);
    }
    LIST_EACH (total, x.totals) {
        LIST_PUSH(ir->arena, x.out, *total);
    }
    Rewriter rewriter = rewriter_new(ir, expand_rule, NULL);
    LIST_EACH (action, x.out) {
        action->value = rewrite(&rewriter, action->value);
    }
    program->actions = x.out;
}
