/* Splits each term into its additive pieces. A piece that is data, or data times an invariant, is summed now;
 * a choice that no row changes leaves the loop; a square of a linear form is reduced by QR; the rest runs
 * over a table. */
#include "compiler/passes/rows.h"

#include "compiler/interp/interp.h"
#include "compiler/passes/passes.h"

enum { MIN_CHECKED_ROWS = 200, MAX_CHOICES = 2, MAX_ROWS = 200000000 };

void rows_emit(Rows *r, const Scope *scope, Expr value) {
    if (value != r->ir->zero)
        LIST_PUSH(r->ir->arena, r->out,
                  action_add(r->guard ? scope_under(r->ir, scope, r->guard) : scope, r->term.buffer,
                             r->ir->zero, value));
}

/* A piece leaves the inner loops that it does not depend on. */
static void emit_nest(Rows *r, const Scope *scope, ExprList pieces) {
    Ir *ir = r->ir;
    ExprList full = {0};
    LIST_EACH (piece, pieces) {
        const Scope *needed = scope_needed(scope, *piece);
        if (needed == scope)
            LIST_PUSH(r->scratch, full, *piece);
        else
            rows_emit(r, needed, ir_scale(ir, scope_volume(scope) / scope_volume(needed), *piece));
    }
    rows_emit(r, scope, ir_total(ir, full));
}

/* Sums a piece now if the row reaches it through data factors alone. */
static bool sum_now(Rows *r, Expr piece, ExprList *summed) {
    Ir *ir = r->ir;
    ExprList factors = {0}, data = {0}, invariant = {0};
    ir_split_product(ir, piece, &factors);
    LIST_EACH (factor, factors) {
        if ((*factor)->vars && !ir_is_data(*factor)) return false;
        LIST_PUSH(r->scratch, *((*factor)->vars ? &data : &invariant), *factor);
    }
    double sum = data.count ? interp_sum(ir, r->term.scope, ir_product(ir, data)) : (double)r->rows;
    LIST_PUSH(r->scratch, *summed, ir_scale(ir, sum, ir_product(ir, invariant)));
    return true;
}

static void rewrite_term(Rows *r, Expr value);

static Expr count_rows(Rows *r, Expr condition) {
    Ir *ir = r->ir;
    LeafList leaves = {0};
    leaves_find(ir, r->term.scope, condition, &leaves);
    Table table = table_fill(ir, r->term.scope, r->rows, leaves);
    Expr count = ir_constant(ir, (double)r->rows), row = ir_counter(ir, count);
    return ir_reduce(ir, OP_SUM, row, count, table_substitute(ir, &table, leaves, condition, row));
}

/* A choice that is the same for all rows is made once, outside the loop. So is one that nearly always is, if
 * the other arm is dear: when some row needs it, all rows choose. */
static bool unswitch(Rows *r, Expr piece) {
    Ir *ir = r->ir;
    Expr factor, choice = ir_without_factor(ir, piece, &factor);
    if (choice->op != OP_SELECT || r->rows < MIN_ROWS || (r->guard && r->guard->depth >= MAX_CHOICES))
        return false;
    Expr condition = choice->in[0], otherwise = choice->in[2];
    bool is_usual = condition->op == OP_USUALLY;
    condition = is_usual ? condition->in[0] : condition;
    if (condition->vars) {
        if (!is_usual || r->rows < MIN_CHECKED_ROWS || r->rows > MAX_FLATTENED_CELLS) return false;
        otherwise = ir_select(ir, condition, choice->in[1], otherwise);
        condition = ir_not(ir, count_rows(r, ir_not(ir, condition)));
    }
    const Scope *outer = r->guard;
    r->guard = scope_guard(ir, outer, condition);
    rewrite_term(r, ir_mul(ir, factor, choice->in[1]));
    r->guard = scope_guard(ir, outer, ir_not(ir, condition));
    rewrite_term(r, ir_mul(ir, factor, otherwise));
    r->guard = outer;
    return true;
}

static bool reduce_square(Rows *r, Expr piece) {
    Action term = action_add(r->term.scope, r->term.buffer, r->ir->zero, piece);
    if (r->rows < MIN_ROWS || r->rows > MAX_FLATTENED_CELLS ||
        !quadratic_reduce(r->ir, r->scratch, &term, r->rows))
        return false;
    rows_emit(r, term.scope, term.value);
    return true;
}

static void rewrite_term(Rows *r, Expr value) {
    const Scope *scope = r->term.scope;
    ExprList pieces = {0}, rest = {0}, summed = {0};
    ir_split_sum(r->ir, value, &pieces);
    LIST_EACH (piece, pieces) {
        if (!sum_now(r, *piece, &summed) && !unswitch(r, *piece) && !reduce_square(r, *piece))
            LIST_PUSH(r->scratch, rest, *piece);
    }
    rows_emit(r, NULL, ir_total(r->ir, summed));
    if (!rest.count) return;
    if (scope->parent && scope_is_box(scope) && scope->limit->number >= TILE_ROWS)
        emit_nest(r, scope, rest);
    else
        rows_emit_table(r, rest);
}

static void rewrite_action(Rows *r, Action action) {
    Ir *ir = r->ir;
    double rows = action_is_term(&action) && action.scope ? interp_sum(ir, action.scope, ir->one) : INFINITY;
    r->term = action;
    r->rows = (size_t)fmin(rows, MAX_ROWS);
    if (rows > MAX_ROWS)
        LIST_PUSH(ir->arena, r->out, action);
    else if (rows > 0)
        rewrite_term(r, action.value);
    arena_clear(ir->scratch);
}

/* A Sum that is a piece of a term becomes a term with that loop, and so has its adjoint in the same passes.
 */
static Expr open_sums(Rows *r, Action term) {
    Ir *ir = r->ir;
    ExprList pieces = {0}, rest = {0};
    ir_split_sum(ir, term.value, &pieces);
    LIST_EACH (piece, pieces) {
        Expr factor, sum = ir_without_factor(ir, *piece, &factor);
        if (sum->op != OP_SUM || !ir_is_constant(sum->in[1]) || !ir_is_active(sum)) {
            LIST_PUSH(ir->arena, rest, *piece);
            continue;
        }
        const Scope *loop = scope_loop(ir, NULL, sum->in[1]);
        rewrite_action(r, action_add(loop, term.buffer, ir->zero,
                                     ir_mul(ir, factor, ir_replace(ir, sum->in[2], sum->in[0], loop->var))));
    }
    return rest.count < pieces.count ? ir_total(ir, rest) : term.value;
}

void pass_rows(Ir *ir, Program *program) {
    Rows r = {.ir = ir, .scratch = ir->scratch};
    LIST_EACH (action, program->actions) {
        if (action_is_term(action) && !action->scope) action->value = open_sums(&r, *action);
        rewrite_action(&r, *action);
    }
    program->actions = r.out;
}
