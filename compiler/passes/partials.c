/* The reverse sweep of a recurrence must take its steps in turn, but its partial derivatives need not. The
 * dear ones are computed in vectors beforehand. */
#include "compiler/passes/passes.h"

enum { MIN_COST = 8, MIN_PASSES = 16 };

typedef struct {
    const Scope *loop;
    Map written;
    ActionList out;
} Sweep;

static bool is_ready(Ir *ir, const Sweep *sweep, Expr e) {
    ExprList loads = {0};
    ir_find_loads(ir, e, READS_WORK, &loads);
    LIST_EACH (load, loads) {
        if (map_get(&sweep->written, (*load)->buffer, NULL)) return false;
    }
    return true;
}

static Expr partial_rule(Rewriter *rewriter, Expr e) {
    Sweep *sweep = rewriter->context;
    Ir *ir = rewriter->ir;
    if (e->cost < MIN_COST || e->op == OP_LOAD || ir_is_binder(e)) return e;
    if (!ir_is_dear(e) || !is_ready(ir, sweep, e)) return NULL;
    const Scope *loop = sweep->loop;
    Buffer *buffer =
        ir_buffer(ir, "partial", MEMORY_WORK, ir_extent(loop->var), READS_VARYING | READS_WORK, e->range);
    LIST_PUSH(ir->arena, sweep->out, action_store(loop, buffer, loop->var, e));
    return ir_load(ir, buffer, loop->var);
}

static void prepare(Ir *ir, Sweep *sweep, ActionList body, const Scope *loop) {
    sweep->loop = scope_copy(ir, NULL, &(Scope){.var = loop->var, .limit = loop->limit, .parallel = true});
    sweep->written = (Map){.arena = ir->scratch};
    LIST_EACH (action, body) {
        Buffer *written[CALL_MAX_OPERANDS];
        for (int i = action_writes(action, written); i-- > 0;) map_add(&sweep->written, written[i], NULL);
    }
    Rewriter rewriter = rewriter_new(ir, partial_rule, sweep);
    LIST_EACH (action, body) {
        if (action->scope == loop) action->value = rewrite(&rewriter, action->value);
    }
}

void pass_partials(Ir *ir, Program *program) {
    Sweep sweep = {0};
    for (size_t first = 0, end = 0; first < program->actions.count; first = end) {
        Action *actions = program->actions.items;
        const Scope *loop = scope_root(actions[first].scope);
        while (end < program->actions.count && scope_root(actions[end].scope) == loop) end++;
        if (loop && loop->reversed && !loop->parallel && scope_is_box(loop) &&
            loop->limit->number >= MIN_PASSES)
            prepare(ir, &sweep, (ActionList){actions + first, end - first, end - first}, loop);
        for (size_t i = first; i < end; i++) LIST_PUSH(ir->arena, sweep.out, actions[i]);
    }
    program->actions = sweep.out;
}
