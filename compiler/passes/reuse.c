/* The reverse sweep computes again what a forward loop had. Where that is dear, the earlier loop stores it.
 */
#include "compiler/passes/passes.h"

/* Past the most, the array would leave the caches. */
enum { MIN_COST = 10, MIN_PASSES = 8, MAX_PASSES = 200000 };

typedef struct {
    const Scope *scope;
    size_t action;
    Expr value;
    Buffer *stored;
} Source;

typedef struct {
    Ir *ir;
    Map counters, sources;
    ActionList *stores; /* to go before each action */
    const Scope *scope;
    size_t action;
    bool in_recurrence;
    Rewriter renamer;
} Reuser;

/* Loops of one length at one depth share a variable, so that their equal expressions are one node. */
static Expr rename_rule(Rewriter *rewriter, Expr e) {
    Reuser *r = rewriter->context;
    if (e->op != OP_VAR) return e->vars ? NULL : e;
    const Scope *scope = scope_needed(r->scope, e);
    if (!scope) return e;
    Expr depth = ir_constant(r->ir, scope->depth), counter = map_get(&r->counters, scope->limit, depth);
    if (!counter) map_put(&r->counters, scope->limit, depth, counter = ir_counter(r->ir, scope->limit));
    return counter;
}

static bool uses_every_loop(const Scope *scope, Expr e) {
    while (scope && ir_uses(e, scope->var)) scope = scope->parent;
    return !scope;
}

static Expr reuse_rule(Rewriter *rewriter, Expr e) {
    Reuser *r = rewriter->context;
    Ir *ir = r->ir;
    if (e->cost < MIN_COST || e->op == OP_LOAD || !uses_every_loop(r->scope, e)) return e;
    /* There, an arm that is not taken may read an element that is not yet written. */
    if (r->in_recurrence && (e->op == OP_SELECT || e->op == OP_TIMES0)) return e;
    if (!ir_is_dear(e)) return NULL;
    Expr key = rewrite(&r->renamer, e);
    Source *source = map_get(&r->sources, key, NULL);
    if (!source) {
        Expr value = ir_is_binder(e) ? e : rewrite_operands(rewriter, e);
        map_put(&r->sources, key, NULL,
                arena_copy(ir->scratch, &(Source){r->scope, r->action, value, NULL}, 1, sizeof(Source)));
        return value;
    }
    if (source->scope == r->scope) return source->value;
    if (!source->stored) {
        source->stored = ir_buffer(ir, "kept", MEMORY_WORK, (size_t)scope_volume(r->scope),
                                   READS_VARYING | READS_WORK, e->range);
        LIST_PUSH(
            ir->arena, r->stores[source->action],
            action_store(source->scope, source->stored, scope_position(ir, source->scope), source->value));
    }
    return ir_load(ir, source->stored, scope_position(ir, r->scope));
}

void pass_reuse(Ir *ir, Program *program) {
    Map empty = {.arena = ir->scratch};
    Reuser r = {ir, empty, empty, .stores = ARENA_NEW(ir->scratch, ActionList, program->actions.count)};
    Rewriter rewriter = rewriter_new(ir, reuse_rule, &r);
    for (; r.action < program->actions.count; r.action++) {
        Action *action = &program->actions.items[r.action];
        double passes = scope_volume(action->scope);
        if (!action->value || !scope_is_box(action->scope) || passes < MIN_PASSES || passes > MAX_PASSES)
            continue;
        if (action->scope != r.scope) {
            r.scope = action->scope;
            r.in_recurrence = action->group;
            r.renamer = rewriter_new(ir, rename_rule, &r);
            rewriter = rewriter_new(ir, reuse_rule, &r);
        }
        action->value = rewrite(&rewriter, action->value);
    }
    ActionList out = {0};
    for (size_t i = 0; i < program->actions.count; i++) {
        LIST_EACH (store, r.stores[i]) {
            LIST_PUSH(ir->arena, out, *store);
        }
        LIST_PUSH(ir->arena, out, program->actions.items[i]);
    }
    program->actions = out;
}
