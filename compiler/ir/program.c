#include "compiler/ir/program.h"

Scope *scope_copy(Ir *ir, const Scope *parent, const Scope *model) {
    Scope *scope = arena_copy(ir->arena, model, 1, sizeof *model);
    scope->parent = parent;
    scope->depth = parent ? parent->depth + 1 : 1;
    return scope;
}

const Scope *scope_loop(Ir *ir, const Scope *parent, Expr count) {
    return scope_copy(ir, parent, &(Scope){.var = ir_counter(ir, count), .limit = count});
}

const Scope *scope_guard(Ir *ir, const Scope *parent, Expr condition) {
    return condition == ir->one ? parent : scope_copy(ir, parent, &(Scope){.limit = condition});
}

const Scope *scope_under(Ir *ir, const Scope *scope, const Scope *root) {
    return scope ? scope_copy(ir, scope_under(ir, scope->parent, root), scope) : root;
}

const Scope *scope_common(const Scope *a, const Scope *b) {
    while (a && b && a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a == b ? a : NULL;
}

const Scope *scope_root(const Scope *scope) {
    while (scope && scope->parent) scope = scope->parent;
    return scope;
}

bool scope_binds(const Scope *scope, Expr var) {
    while (scope && scope->var != var) scope = scope->parent;
    return scope;
}

const Scope *scope_needed(const Scope *scope, Expr e) {
    while (scope && !(scope->var && ir_uses(e, scope->var))) scope = scope->parent;
    return scope;
}

bool scope_is_box(const Scope *scope) {
    while (scope && scope->var && ir_is_constant(scope->limit)) scope = scope->parent;
    return !scope;
}

double scope_volume(const Scope *scope) {
    double volume = 1;
    for (; scope; scope = scope->parent)
        volume *= ir_is(scope->limit, 0) ? 0 : scope->var ? (double)ir_extent(scope->var) : 1;
    return volume;
}

Expr scope_position(Ir *ir, const Scope *scope) {
    if (!scope) return ir->zero;
    Expr outer = scope_position(ir, scope->parent);
    return scope->var ? ir_add(ir, ir_scale(ir, (double)ir_extent(scope->var), outer), scope->var) : outer;
}

Expr scope_sum(Ir *ir, const Scope *inner, const Scope *outer, Expr e) {
    for (; inner != outer; inner = inner->parent) {
        if (!inner->var) {
            e = ir_select(ir, inner->limit, e, ir->zero);
            continue;
        }
        Expr var = ir_variable(ir, inner->var->range);
        e = ir_reduce(ir, OP_SUM, var, inner->limit, ir_replace(ir, e, inner->var, var));
    }
    return e;
}

Action action_rewrite(Rewriter *rewriter, Action action) {
    action.index = rewrite(rewriter, action.index);
    action.value = rewrite(rewriter, action.value);
    if (action.call) {
        Call *call = arena_copy(rewriter->ir->arena, action.call, 1, sizeof *call);
        for (int i = 0; i < call->count; i++) call->offsets[i] = rewrite(rewriter, call->offsets[i]);
        action.call = call;
    }
    if (action.visit) {
        Visit *visit = arena_copy(rewriter->ir->arena, action.visit, 1, sizeof *visit);
        Expr *values = ARENA_NEW(rewriter->ir->arena, Expr, visit->count);
        for (size_t i = 0; i < visit->count; i++) values[i] = rewrite(rewriter, visit->values[i]);
        visit->values = values;
        action.visit = visit;
    }
    return action;
}

static Expr replace_rule(Rewriter *rewriter, Expr e) {
    const Expr *pair = rewriter->context;
    return e == pair[0] ? pair[1] : ir_uses(e, pair[0]) ? NULL : e;
}

Action action_replace(Ir *ir, Action action, Expr var, Expr value) {
    Rewriter rewriter = rewriter_new(ir, replace_rule, (Expr[]){var, value});
    return var == value ? action : action_rewrite(&rewriter, action);
}

int action_writes(const Action *action, Buffer **written) {
    const Call *call = action->call;
    if (!call) {
        written[0] = action->buffer;
        return action->buffer != NULL;
    }
    int count = 0;
    for (int i = call->is_adjoint ? call->count / 2 : call->routine->input_count; i < call->count; i++)
        if (call->buffers[i]) written[count++] = call->buffers[i];
    return count;
}

ExprList action_loads(Ir *ir, const Action *action) {
    ExprList loads = {0};
    for (const Scope *scope = action->scope; scope; scope = scope->parent)
        ir_find_loads(ir, scope->limit, READS_WORK, &loads);
    ir_find_loads(ir, action->index, READS_WORK, &loads);
    ir_find_loads(ir, action->value, READS_WORK, &loads);
    for (size_t i = 0; action->visit && i < action->visit->count; i++)
        ir_find_loads(ir, action->visit->values[i], READS_WORK, &loads);
    return loads;
}

BufferList action_reads(Ir *ir, const Action *action) {
    ExprList loads = action_loads(ir, action);
    BufferList buffers = {0};
    LIST_EACH (load, loads) {
        LIST_PUSH(ir->arena, buffers, (*load)->buffer);
    }
    for (int i = 0; action->call && i < action->call->routine->input_count; i++)
        if (action->call->buffers[i]->reads & READS_WORK)
            LIST_PUSH(ir->arena, buffers, action->call->buffers[i]);
    return buffers;
}
