/* Proves, before any code runs, that a program stays inside its buffers. */
#include "compiler/ir/program.h"

static void verify_index(Ir *ir, const Buffer *buffer, Expr index) {
    Range range = index->range;
    if (range.wild || !range.whole || range.lower < 0 || range.upper >= fmax((double)buffer->size, 1))
        ir_fail(ir, "internal error: an index into %s, of size %zu, ranges from %g to %g", buffer->name,
                buffer->size, range.lower, range.upper);
}

static void verify_loads(Ir *ir, Map *seen, Expr e) {
    if (!e->arity || !map_add(seen, e, NULL)) return;
    if (e->op == OP_LOAD) verify_index(ir, e->buffer, e->in[0]);
    for (int i = 0; i < e->arity; i++) verify_loads(ir, seen, e->in[i]);
}

static void verify_expression(Ir *ir, Map *seen, const Scope *scope, Expr e) {
    if (!e) return;
    for (const VarSet *set = e->vars; set; set = set->rest)
        if (!scope_binds(scope, set->var)) ir_fail(ir, "internal error: a variable is used outside its loop");
    verify_loads(ir, seen, e);
}

void program_verify(Ir *ir, const Program *program) {
    Map seen = {.arena = ir->scratch};
    LIST_EACH (action, program->actions) {
        for (const Scope *scope = action->scope; scope; scope = scope->parent)
            verify_expression(ir, &seen, scope->parent, scope->limit);
        verify_expression(ir, &seen, action->scope, action->index);
        verify_expression(ir, &seen, action->scope, action->value);
        if (action->buffer) verify_index(ir, action->buffer, action->index);
    }
    verify_expression(ir, &seen, NULL, program->result);
}
