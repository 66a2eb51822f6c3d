/* Turns sums of logarithms into logarithms of running products. */
#include "compiler/passes/expand.h"

enum { MIN_PASSES = 16, MIN_LONE_LOGS = 4 };

/* The product rounds each factor, so a large multiplier would show the error. */
static const double MAX_MULTIPLIER = 1e3;

/* Gives the logarithm in a piece that is one times an invariant, or null. */
static Expr log_factor(Ir *ir, Expr piece, Expr *multiplier) {
    ExprList factors = {0}, invariant = {0};
    Expr found = NULL;
    if (piece->vars) {
        ir_split_product(ir, piece, &factors);
    } else {
        found = ir_without_factor(ir, piece, multiplier);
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
    bool is_log = found && (found->op == OP_LOG || found->op == OP_LOG1P || found->op == OP_SOFTPLUS ||
                            found->op == OP_LOG_ADD_EXP);
    return is_log ? found : NULL;
}

typedef struct {
    Ir *ir;
    ActionList out, totals, after_loop;
    Map cells[2], lone_logs; /* the second cells take factors from 1 to 2 */
    Map shared;              /* by loop and logarithm */
} Expander;

static bool is_total(const Action *action) {
    return action_is_term(action) && action->buffer->seed;
}

static const Scope *outermost_loop(const Scope *scope) {
    const Scope *loop = NULL;
    for (; scope; scope = scope->parent) loop = scope->var ? scope : loop;
    return loop;
}

static void add_log(Expander *x, const Scope *scope, Buffer *cell, Expr value) {
    LIST_PUSH(
        x->ir->arena, x->out,
        (Action){
            .kind = ACTION_ADD_LOG, .scope = scope, .buffer = cell, .index = x->ir->zero, .value = value});
}

static Action add_multiple(Ir *ir, const Scope *scope, Buffer *total, Buffer *cell, Expr multiplier) {
    return action_add(scope, total, ir->zero, ir_times0(ir, ir_load(ir, cell, ir->zero), multiplier));
}

/* Logarithms with one constant multiplier share a product. */
static void pool_log(Expander *x, const Action *term, Expr multiplier, Expr argument) {
    Map *cells = &x->cells[range_is_octave(argument->range)];
    Buffer *cell = map_get(cells, term->buffer, multiplier);
    if (!cell) {
        cell = ir_cell(x->ir, "logs", NULL);
        map_put(cells, term->buffer, multiplier, cell);
        LIST_PUSH(x->ir->arena, x->totals, add_multiple(x->ir, NULL, term->buffer, cell, multiplier));
    }
    add_log(x, term->scope, cell, argument);
}

/* A logarithm with an unknown multiplier has a product of its own, which that multiplier's adjoint reads too.
 */
static void share_log(Expander *x, const Action *term, Expr multiplier, Expr logarithm, Expr argument) {
    const Scope *loop = outermost_loop(term->scope);
    Buffer *cell = map_get(&x->shared, term->scope, logarithm);
    if (!cell) {
        cell = ir_cell(x->ir, logarithm->op == OP_LOG ? "logs" : "log1ps", loop);
        cell->of_excesses = logarithm->op != OP_LOG;
        map_put(&x->shared, term->scope, logarithm, cell);
        add_log(x, term->scope, cell, argument);
    }
    LIST_PUSH(x->ir->arena, x->after_loop,
              add_multiple(x->ir, loop ? loop->parent : NULL, term->buffer, cell, multiplier));
}

/* False if the piece must keep its logarithm. */
static bool take_log(Expander *x, const Action *term, Expr piece, ExprList *rest) {
    Ir *ir = x->ir;
    Expr multiplier, top, logarithm = log_factor(ir, piece, &multiplier);
    if (!logarithm) return false;
    const size_t *lone = map_get(&x->lone_logs, term->buffer, multiplier);
    if (term->scope ? !logarithm->vars : !lone || *lone < MIN_LONE_LOGS) return false;
    Expr soft = expand_soft_parts(ir, logarithm, &top),
         argument = soft ? expand_decay(ir, soft) : logarithm->in[0];
    bool is_log = logarithm->op == OP_LOG;
    if (is_total(term) && ir_is_constant(multiplier) &&
        (is_log || fabs(multiplier->number) <= MAX_MULTIPLIER))
        pool_log(x, term, multiplier, is_log ? argument : ir_plus(ir, argument, 1));
    else if (is_total(term) ? is_log || argument->range.lower >= 0
                            : map_get(&x->shared, term->scope, logarithm) != NULL)
        share_log(x, term, multiplier, logarithm, argument);
    else
        return false;
    if (soft) LIST_PUSH(ir->arena, *rest, ir_mul(ir, multiplier, top));
    return true;
}

static void take_logs(Expander *x, Action term) {
    ExprList pieces = {0}, rest = {0};
    bool took = false;
    ir_split_sum(x->ir, term.value, &pieces);
    LIST_EACH (piece, pieces) {
        if (take_log(x, &term, *piece, &rest))
            took = true;
        else
            LIST_PUSH(x->ir->arena, rest, *piece);
    }
    term.value = took ? ir_total(x->ir, rest) : term.value;
    if (term.value != x->ir->zero) LIST_PUSH(x->ir->arena, x->out, term);
}

/* Whether it adds to a cell throughout a long nest of loops, or to a total outside any. */
static bool may_take_logs(const Action *action) {
    if (!action->scope || !action_is_term(action)) return is_total(action);
    return scope_volume(action->scope) >= MIN_PASSES &&
           (is_total(action) || action->buffer->reset == outermost_loop(action->scope));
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

void expand_logs(Ir *ir, Program *program) {
    Expander x = {.ir = ir,
                  .cells = {{.arena = ir->scratch}, {.arena = ir->scratch}},
                  .lone_logs = {.arena = ir->scratch},
                  .shared = {.arena = ir->scratch}};
    LIST_EACH (action, program->actions) {
        if (is_total(action) && !action->scope) count_lone_logs(&x, action);
    }
    LIST_EACH (action, program->actions) {
        if (may_take_logs(action))
            take_logs(&x, *action);
        else
            LIST_PUSH(ir->arena, x.out, *action);
        bool is_last = action + 1 == program->actions.items + program->actions.count;
        if (!is_last && outermost_loop(action[1].scope) == outermost_loop(action->scope)) continue;
        LIST_EACH (addition, x.after_loop) {
            LIST_PUSH(ir->arena, x.out, *addition);
        }
        x.after_loop.count = 0;
    }
    LIST_EACH (total, x.totals) {
        LIST_PUSH(ir->arena, x.out, *total);
    }
    program->actions = x.out;
}
