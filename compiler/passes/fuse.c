#include "compiler/passes/passes.h"

/* Past this a loop's values no longer fit the registers. */
enum { MAX_FUSED_NODES = 300 };

static size_t count_nodes(Map *seen, Expr e) {
    if (!e->vars || !map_add(seen, e, NULL)) return 0;
    size_t count = 1;
    for (int i = 0; i < e->arity; i++) count += count_nodes(seen, e->in[i]);
    return count;
}

static size_t size_of(Ir *ir, Expr e) {
    return count_nodes(&(Map){.arena = ir->scratch}, e);
}

static Action moved_into(Ir *ir, Action action, const Scope *loop) {
    action = action_replace(ir, action, action.scope->var, loop->var);
    action.scope = loop;
    return action;
}

typedef struct {
    ActionList actions;
    size_t nodes;
} Loop;

/* A store may join the latest loop of its length if all that it reads was written before that loop. */
static Loop *loop_to_join(Ir *ir, const Action *action, Map *latest, const Map *writers) {
    Loop *loop = map_get(latest, action->scope->limit, action_is_final(action) ? action->scope->limit : NULL);
    if (!loop || loop->nodes + size_of(ir, action->value) > MAX_FUSED_NODES) return NULL;
    BufferList reads = action_reads(ir, action);
    LIST_EACH (buffer, reads) {
        if ((const Loop *)map_get(writers, *buffer, NULL) >= loop) return NULL;
    }
    return loop;
}

void pass_fuse(Ir *ir, Program *program) {
    Loop *loops = ARENA_NEW(ir->arena, Loop, program->actions.count), *next = loops;
    Map latest = {.arena = ir->scratch}, writers = latest;
    LIST_EACH (action, program->actions) {
        Loop *loop = action_is_simple_loop(action) ? loop_to_join(ir, action, &latest, &writers) : NULL;
        Action placed = loop ? moved_into(ir, *action, loop->actions.items[0].scope) : *action;
        if (!loop && action_is_simple_loop(action))
            map_put(&latest, action->scope->limit, action_is_final(action) ? action->scope->limit : NULL,
                    next);
        loop = loop ? loop : next++;
        loop->nodes += action->value ? size_of(ir, action->value) : 0;
        LIST_PUSH(ir->arena, loop->actions, placed);
        Buffer *written[CALL_MAX_OPERANDS];
        for (int i = action_writes(action, written); i-- > 0;)
            if ((const Loop *)map_get(&writers, written[i], NULL) < loop)
                map_put(&writers, written[i], NULL, loop);
    }
    program->actions = (ActionList){0};
    for (const Loop *loop = loops; loop < next; loop++)
        LIST_EACH (action, loop->actions) {
            LIST_PUSH(ir->arena, program->actions, *action);
        }
}
