/* Only what has a derivative is touched, so comparisons and indices keep their exact arithmetic. */
#include "compiler/passes/passes.h"

static Expr regroup_rule(Rewriter *rewriter, Expr e) {
    Ir *ir = rewriter->ir;
    if (!ir_is_active(e) || e->op == OP_LOAD) return e;
    if (e->op != OP_MUL && e->op != OP_DIV) return NULL;
    e = rewrite_operands(rewriter, e);
    if (e->op == OP_DIV && e->in[0] != ir->one) e = ir_mul(ir, e->in[0], ir_div(ir, ir->one, e->in[1]));
    ExprList factors = {0}, invariant = {0}, data = {0}, rest = {0};
    ir_split_product(ir, e, &factors);
    if (factors.count < 3) return e;
    LIST_EACH (factor, factors) {
        LIST_PUSH(ir->arena, *(!(*factor)->vars ? &invariant : ir_is_data(*factor) ? &data : &rest), *factor);
    }
    return ir_mul(ir, ir_product(ir, invariant), ir_mul(ir, ir_product(ir, data), ir_product(ir, rest)));
}

void pass_regroup(Ir *ir, Program *program) {
    Rewriter rewriter = rewriter_new(ir, regroup_rule, NULL);
    LIST_EACH (action, program->actions) {
        action->value = rewrite(&rewriter, action->value);
    }
}
