#include "compiler/passes/passes.h"

/* The element that a loop's first pass stores, where it stores one element a pass. */
static bool first_element(const Action *first, const Action *end, const Scope *loop, double *element) {
    bool found = false;
    for (const Action *action = first; action < end; action++) {
        double offset;
        if (scope_root(action->scope) == loop && action->index &&
            ir_without_offset(action->index, &offset) == loop->var) {
            *element = offset;
            found = true;
        }
    }
    return found;
}

static const Scope *moved(Ir *ir, Map *copies, const Scope *scope, Expr var, Expr pass) {
    Scope *copy = map_get(copies, scope, NULL);
    if (!copy) {
        copy = scope_copy(ir, moved(ir, copies, scope->parent, var, pass), scope);
        copy->limit = ir_replace(ir, scope->limit, var, pass);
        map_put(copies, scope, NULL, copy);
    }
    return copy;
}

static void interleave_group(Ir *ir, Action *first, Action *end) {
    double *starts = ARENA_NEW(ir->scratch, double, end - first), length = 0;
    for (const Action *action = first; action < end; action++) {
        const Scope *loop = scope_root(action->scope);
        if (!loop || !loop->var || !ir_is_constant(loop->limit) ||
            !first_element(first, end, loop, &starts[action - first]))
            return;
        length = fmax(length, starts[action - first] + loop->limit->number);
    }
    const Scope *shared = scope_loop(ir, NULL, ir_constant(ir, length));
    Map copies = {.arena = ir->scratch};
    for (Action *action = first; action < end; action++) {
        const Scope *loop = scope_root(action->scope);
        Expr pass = ir_plus(ir, shared->var, -starts[action - first]), safe = ir_clamp(ir, pass, loop->limit);
        if (!map_get(&copies, loop, NULL))
            map_put(&copies, loop, NULL, scope_guard(ir, shared, ir_eq(ir, pass, safe)));
        *action = action_replace(ir, *action, loop->var, safe);
        action->scope = moved(ir, &copies, action->scope, loop->var, safe);
    }
}

void pass_interleave(Ir *ir, Program *program) {
    for (ActionList group = {0}; program_next_group(program, &group);)
        interleave_group(ir, group.items, group.items + group.count);
}
