/* Drops the hints, and writes the logistic functions out, so that those of one argument share an exponential.
 */
#include "compiler/passes/expand.h"

#include "compiler/passes/passes.h"

/* These skip the builders, which would put the logistic functions together again. */
static Expr raw(Ir *ir, Op op, Expr a, Expr b) {
    return ir_intern(ir, (Node){.op = op, .arity = op_info[op].arity, .in = {a, b}});
}

Expr expand_decay(Ir *ir, Expr x) {
    return ir_exp(ir, ir_neg(ir, ir_abs(ir, x)));
}

Expr expand_soft_parts(Ir *ir, Expr e, Expr *top) {
    if (e->op != OP_SOFTPLUS && e->op != OP_LOG_ADD_EXP) return NULL;
    *top = ir_max(ir, e->in[1] ? e->in[1] : ir->zero, e->in[0]);
    return e->in[1] ? ir_gap(ir, e->in[0], e->in[1]) : e->in[0];
}

/* Softplus(a) + Softplus(b) takes one logarithm: of 1 + u + v + u v, for the two decays. */
static Expr join_softplus(Rewriter *rewriter, Expr sum) {
    Ir *ir = rewriter->ir;
    ExprList pieces = {0}, rest = {0}, joined = {0};
    ir_split_sum(ir, sum, &pieces);
    LIST_EACH (piece, pieces) {
        bool joins = (*piece)->op == OP_NEG && (*piece)->in[0]->op == OP_SOFTPLUS && (*piece)->vars &&
                     !ir_is_data(*piece);
        LIST_PUSH(ir->arena, *(joins ? &joined : &rest), joins ? (*piece)->in[0]->in[0] : *piece);
    }
    if (joined.count < 2 || (joined.count == 2 && ir_abs(ir, joined.items[0]) == ir_abs(ir, joined.items[1])))
        return NULL;
    Expr excess = NULL;
    LIST_EACH (piece, rest) {
        *piece = rewrite(rewriter, *piece);
    }
    LIST_EACH (argument, joined) {
        Expr x = rewrite(rewriter, *argument), small = expand_decay(ir, x);
        excess = excess ? ir_add(ir, ir_mul(ir, excess, ir_plus(ir, small, 1)), small) : small;
        LIST_PUSH(ir->arena, rest, ir_neg(ir, ir_max(ir, ir->zero, x)));
    }
    return ir_sub(ir, ir_total(ir, rest), raw(ir, OP_LOG1P, excess, NULL));
}

static Expr drop_hints(Rewriter *rewriter, Expr e) {
    if (ir_is_data(e)) return e;
    return e->op == OP_SLOPE || e->op == OP_USUALLY || e->op == OP_FREEZE ? rewrite(rewriter, e->in[0])
                                                                          : NULL;
}

static Expr expand_rule(Rewriter *rewriter, Expr e) {
    Ir *ir = rewriter->ir;
    if (ir_is_data(e)) return e;
    Expr joined = e->vars && (e->op == OP_ADD || e->op == OP_SUB) ? join_softplus(rewriter, e) : NULL;
    if (joined) return joined;
    e = rewrite_operands(rewriter, e);
    Expr top, x = expand_soft_parts(ir, e, &top);
    if (x) return ir_add(ir, top, raw(ir, OP_LOG1P, expand_decay(ir, x), NULL));
    if (e->op != OP_LOGISTIC) return e;
    Expr small = expand_decay(ir, e->in[0]);
    return ir_mul(ir, ir_select(ir, ir_lt(ir, e->in[0], ir->zero), small, ir->one),
                  raw(ir, OP_DIV, ir->one, ir_plus(ir, small, 1)));
}

static void rewrite_values(Ir *ir, ActionList actions, Expr (*rule)(Rewriter *, Expr)) {
    Rewriter rewriter = rewriter_new(ir, rule, NULL);
    LIST_EACH (action, actions) {
        action->value = rewrite(&rewriter, action->value);
        /* An ordered program's scopes are its own. */
        for (Scope *scope = (Scope *)action->scope; scope; scope = (Scope *)scope->parent)
            scope->limit = rewrite(&rewriter, scope->limit);
    }
}

void pass_expand(Ir *ir, Program *program) {
    rewrite_values(ir, program->actions, drop_hints);
    expand_logs(ir, program);
    rewrite_values(ir, program->actions, expand_rule);
}
