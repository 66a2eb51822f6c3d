/* Reverse-mode differentiation. A term's adjoint goes into the term's own loop, with no tape; the stores are
 * then undone in reverse, from the values they left. Adjoints wait in a heap, newest node first, so each node
 * passes on one sum. That of a node which a loop does not change is summed in a cell and passed on after it.
 */
#include "compiler/passes/passes.h"

/* Why a plain product of an adjoint and a partial might be 0 times infinity. */
enum {
    HAZARD_UNUSED = 1,   /* the adjoint is 0 where the value may be anything */
    HAZARD_VANISHES = 2, /* the adjoint may be 0 where the partial has a pole */
    HAZARD_POLE = 4,     /* the adjoint may be infinite, as at the root of 0 */
};

typedef struct {
    Expr e;
    unsigned hazards;
} Adjoint;

typedef struct {
    Expr node;
    Adjoint adjoint;
    Buffer *cell;
} Pending;

typedef LIST(Pending *) PendingList;

typedef struct Level {
    struct Level *outer;
    const Scope *scope, *forward;
    int group;
    Map pending, cells;
    PendingList heaps[2]; /* the first holds nodes that read work buffers */
    PendingList summed;
} Level;

typedef struct {
    Ir *ir;
    ActionList out;
    Level *level;
} Sweep;

static void heap_push(Ir *ir, PendingList *heap, Pending *pending) {
    LIST_PUSH(ir->arena, *heap, pending);
    size_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2]->node->id < pending->node->id; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = pending;
}

static Pending *heap_pop(PendingList *heap) {
    Pending *top = heap->items[0], *last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1]->node->id > heap->items[child]->node->id;
        if (heap->items[child]->node->id < last->node->id) break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return top;
}

static void give(Sweep *s, Expr node, Adjoint adjoint) {
    if (!ir_is_active(node) || adjoint.e == s->ir->zero) return;
    Pending *pending = map_get(&s->level->pending, node, NULL);
    if (!pending) {
        pending = ARENA_NEW(s->ir->arena, Pending, 1);
        pending->node = node;
        map_put(&s->level->pending, node, NULL, pending);
    }
    if (!pending->adjoint.e) {
        pending->adjoint = adjoint;
        heap_push(s->ir, &s->level->heaps[!(node->reads & READS_WORK)], pending);
        return;
    }
    pending->adjoint.hazards |= adjoint.hazards;
    pending->adjoint.e = ir_add(s->ir, pending->adjoint.e, adjoint.e);
    /* A node with very many users would otherwise grow too deep. */
    if (pending->adjoint.e->depth > IR_MAX_DEPTH / 2) {
        const Scope *own = scope_copy(s->ir, s->level->scope, &(Scope){.limit = s->ir->one});
        Buffer *cell = ir_cell(s->ir, "adjoint", own);
        LIST_PUSH(s->ir->arena, s->out, action_add(own, cell, s->ir->zero, pending->adjoint.e));
        pending->adjoint.e = ir_load(s->ir, cell, s->ir->zero);
    }
}

static void give_times(Sweep *s, Expr node, Adjoint adjoint, Expr partial) {
    Ir *ir = s->ir;
    bool guarded =
        adjoint.hazards & HAZARD_UNUSED || (adjoint.hazards & HAZARD_VANISHES && partial->range.wild);
    if (!(adjoint.hazards & HAZARD_POLE))
        adjoint.e = guarded ? ir_times0(ir, adjoint.e, partial) : ir_mul(ir, adjoint.e, partial);
    else
        adjoint.e = ir_select(ir, guarded ? adjoint.e : ir->one, ir_times0(ir, partial, adjoint.e), ir->zero);
    give(s, node, adjoint);
}

static void give_where(Sweep *s, Expr then, Expr otherwise, Adjoint adjoint, Expr condition) {
    adjoint.hazards |= HAZARD_UNUSED;
    give(s, then, (Adjoint){ir_select(s->ir, condition, adjoint.e, s->ir->zero), adjoint.hazards});
    if (otherwise)
        give(s, otherwise, (Adjoint){ir_select(s->ir, condition, s->ir->zero, adjoint.e), adjoint.hazards});
}

static Buffer *adjoint_of(Ir *ir, Buffer *buffer) {
    if (!buffer->adjoint && buffer->memory == MEMORY_WORK && buffer->reads & READS_ACTIVE) {
        buffer->adjoint = ir_buffer(ir, arena_format(ir->arena, "%s.adjoint", buffer->name), MEMORY_WORK,
                                    buffer->size, READS_VARYING | READS_WORK, RANGE_ANY);
        buffer->adjoint->accumulated = true;
    }
    return buffer->adjoint;
}

static void open_level(Sweep *s, const Scope *scope, const Scope *forward, int group) {
    Level *level = ARENA_NEW(s->ir->arena, Level, 1);
    *level = (Level){s->level,
                     scope,
                     forward,
                     group,
                     .pending = {.arena = s->ir->scratch},
                     .cells = {.arena = s->ir->scratch}};
    s->level = level;
}

static void flush(Sweep *s, int heap);

static void close_level(Sweep *s) {
    flush(s, 0);
    flush(s, 1);
    Level *level = s->level;
    s->level = level->outer;
    LIST_EACH (summed, level->summed) {
        give(s, (*summed)->node,
             (Adjoint){ir_load(s->ir, (*summed)->cell, s->ir->zero), (*summed)->adjoint.hazards});
    }
}

/* Sums the adjoint in a cell if the node is the same throughout the innermost loop. */
static bool defer(Sweep *s, Expr node, Adjoint adjoint) {
    Ir *ir = s->ir;
    Level *home = NULL;
    unsigned hazards = adjoint.hazards;
    for (Level *level = s->level; level->scope; level = level->outer) {
        if ((level->scope->var && ir_uses(node, level->scope->var)) || ir_reads_group(ir, node, level->group))
            break;
        home = level->scope->var ? level : home;
        hazards |= level->scope->var && ir_is_constant(level->scope->limit) ? 0 : HAZARD_UNUSED;
    }
    if (!home) return false;
    Pending *summed = map_get(&home->cells, node, NULL);
    if (!summed) {
        summed = arena_copy(ir->arena, &(Pending){.node = node, .cell = ir_cell(ir, "adjoint", home->scope)},
                            1, sizeof *summed);
        map_put(&home->cells, node, NULL, summed);
        LIST_PUSH(ir->arena, home->summed, summed);
    }
    summed->adjoint.hazards |= hazards;
    LIST_PUSH(ir->arena, s->out, action_add(s->level->scope, summed->cell, ir->zero, adjoint.e));
    return true;
}

static void reverse_reduction(Sweep *s, Expr node, Adjoint adjoint) {
    Ir *ir = s->ir;
    Expr var = ir_variable(ir, node->in[0]->range), body = ir_replace(ir, node->in[2], node->in[0], var);
    open_level(s,
               scope_copy(ir, s->level->scope, &(Scope){.var = var, .limit = node->in[1], .parallel = true}),
               NULL, 0);
    if (node->op == OP_SUM) {
        give(s, body, adjoint);
    } else {
        /* Ties share. Rounding may differ between loops, so a near tie counts as one. */
        Expr least = ir_sub(ir, node, ir_scale(ir, 1e-14, ir_abs(ir, node)));
        Expr counter = ir_variable(ir, var->range), is_top = ir_le(ir, least, body);
        adjoint.e = ir_div(ir, adjoint.e,
                           ir_reduce(ir, OP_SUM, counter, node->in[1], ir_replace(ir, is_top, var, counter)));
        give_where(s, body, NULL, adjoint, is_top);
    }
    close_level(s);
}

static void reverse_native(Sweep *s, Expr node, Adjoint adjoint) {
    const Function *function = node->function;
    Expr from[FUNCTION_MAX_ARITY + 1] = {function->result}, to[FUNCTION_MAX_ARITY + 1] = {node};
    for (int i = 0; i < node->arity; i++) {
        from[i + 1] = function->arguments[i];
        to[i + 1] = node->in[i];
    }
    for (int i = 0; i < node->arity; i++)
        if (ir_is_active(node->in[i]))
            give_times(s, node->in[i], adjoint,
                       ir_substitute(s->ir, function->partials[i], from, to, node->arity + 1));
}

/* The derivative of a smooth operation by its operand i. */
static Expr partial(Ir *ir, Expr node, int i) {
    Expr a = node->in[0], b = node->in[1], one = ir->one;
    switch (node->op) {
    case OP_MUL:
    case OP_TIMES0: return i ? a : b;
    case OP_DIV: return i ? ir_neg(ir, ir_mul(ir, node, ir_div(ir, one, b))) : ir_div(ir, one, b);
    case OP_POW:
        return i ? ir_times0(ir, node, ir_log(ir, a))
                 : ir_times0(ir, b, ir_op(ir, OP_POW, a, ir_plus(ir, b, -1), NULL));
    case OP_LOG_ADD_EXP: return ir_logistic(ir, i ? ir_neg(ir, ir_gap(ir, a, b)) : ir_gap(ir, a, b));
    case OP_EXP: return node;
    case OP_LOG: return ir_div(ir, one, a);
    case OP_LOG1P: return ir_div(ir, one, ir_plus(ir, a, 1));
    case OP_EXPM1: return ir_exp(ir, a);
    case OP_SQRT: return ir_scale(ir, 0.5, ir_div(ir, one, node));
    case OP_ABS: return ir_sub(ir, ir_lt(ir, ir->zero, a), ir_lt(ir, a, ir->zero));
    case OP_LOGISTIC: return ir_mul(ir, node, ir_logistic(ir, ir_neg(ir, a)));
    case OP_SOFTPLUS: return ir_logistic(ir, a);
    case OP_LOGIT: return ir_div(ir, one, ir_mul(ir, a, ir_sub(ir, one, a)));
    default: return i && node->op == OP_SUB ? ir_neg(ir, one) : node->op == OP_NEG ? ir_neg(ir, one) : one;
    }
}

static void reverse_node(Sweep *s, Expr node, Adjoint adjoint) {
    Ir *ir = s->ir;
    Expr a = node->in[0], b = node->in[1];
    if (node->op == OP_LOAD) {
        Buffer *target = adjoint_of(ir, node->buffer);
        target->hazards |= adjoint.hazards;
        LIST_PUSH(ir->arena, s->out, action_add(s->level->scope, target, a, adjoint.e));
    } else if (ir_is_binder(node)) {
        reverse_reduction(s, node, adjoint);
    } else if (node->op == OP_NATIVE) {
        reverse_native(s, node, adjoint);
    } else if (node->op == OP_SLOPE) {
        give_times(s, b, adjoint, node->in[2]);
    } else if (node->op == OP_SELECT) {
        give_where(s, b, node->in[2], adjoint, a);
    } else if (node->op == OP_MIN || node->op == OP_MAX) {
        give_where(s, a, b, adjoint, node->op == OP_MIN ? ir_lt(ir, a, b) : ir_lt(ir, b, a));
    } else if (node->op == OP_MUL && a == b) {
        adjoint.e = ir_scale(ir, 2, adjoint.e);
        give_times(s, a, adjoint, a);
    } else {
        for (int i = 0; i < node->arity; i++) {
            if (!ir_is_active(node->in[i])) continue;
            Adjoint own = adjoint;
            if (node->op == OP_TIMES0 && i) {
                give(s, b, (Adjoint){ir_times0(ir, a, own.e), own.hazards | HAZARD_UNUSED});
                continue;
            }
            give_times(s, node->in[i], own, partial(ir, node, i));
            Pending *pending = map_get(&s->level->pending, node->in[i], NULL);
            if (pending)
                pending->adjoint.hazards |=
                    node->op == OP_LOG_ADD_EXP ? HAZARD_VANISHES
                    : (node->op == OP_SQRT || node->op == OP_POW) && !i && a->range.lower <= 0 ? HAZARD_POLE
                                                                                               : 0;
        }
    }
}

static void flush(Sweep *s, int heap) {
    while (s->level->heaps[heap].count) {
        Pending *pending = heap_pop(&s->level->heaps[heap]);
        Adjoint adjoint = pending->adjoint;
        pending->adjoint = (Adjoint){0};
        if (!defer(s, pending->node, adjoint)) reverse_node(s, pending->node, adjoint);
    }
}

static void enter(Sweep *s, const Scope *scope, int group, bool in_reverse) {
    if (scope == s->level->forward) return;
    enter(s, scope->parent, group, in_reverse);
    Scope *copy = in_reverse ? scope_copy(s->ir, s->level->scope, scope) : NULL;
    if (copy) copy->reversed = group != 0;
    open_level(s, copy ? copy : scope, scope, group);
}

static void leave_for(Sweep *s, const Scope *scope) {
    for (const Scope *common = scope_common(s->level->forward, scope);
         s->level->outer && s->level->forward != common;)
        close_level(s);
}

static void reverse_call(Sweep *s, const Call *forward) {
    Call *call = arena_copy(s->ir->arena, forward, 1, sizeof *call);
    call->is_adjoint = true;
    call->count *= 2;
    for (int i = 0; i < forward->count; i++) {
        Buffer *adjoint = call->buffers[forward->count + i] = adjoint_of(s->ir, forward->buffers[i]);
        call->offsets[forward->count + i] = forward->offsets[i];
        if (adjoint) adjoint->hazards |= HAZARD_UNUSED;
    }
    LIST_PUSH(s->ir->arena, s->out, (Action){.kind = ACTION_CALL, .scope = s->level->scope, .call = call});
}

static void reverse_store(Sweep *s, const Action *action) {
    Ir *ir = s->ir;
    Buffer *target = adjoint_of(ir, action->buffer);
    Adjoint adjoint = {ir_load(ir, target, action->index), target->hazards | HAZARD_VANISHES};
    Expr value = action->value;
    if (value->op == OP_EXP && value->vars)
        give_times(s, value->in[0], adjoint, ir_load(ir, action->buffer, action->index));
    else
        give(s, value, adjoint);
}

void pass_differentiate(Ir *ir, Program *program) {
    Sweep s = {.ir = ir};
    open_level(&s, NULL, NULL, 0);
    LIST_EACH (action, program->actions) {
        leave_for(&s, action->scope);
        if (action_is_term(action)) {
            enter(&s, action->scope, 0, false);
            Expr seed = action->buffer->seed;
            if (seed) give(&s, action->value, (Adjoint){seed, seed == ir->one ? 0 : HAZARD_UNUSED});
        }
        LIST_PUSH(ir->arena, s.out, *action);
    }
    leave_for(&s, NULL);
    for (size_t i = program->actions.count; i-- > 0;) {
        const Action *action = &program->actions.items[i];
        const Call *call = action->call;
        Buffer *written = call ? call->buffers[call->routine->input_count] : action->buffer;
        if (!written || written->memory != MEMORY_WORK || !(written->reads & READS_ACTIVE)) continue;
        leave_for(&s, action->scope);
        if (action->group || !s.level->scope) flush(&s, 0);
        enter(&s, action->scope, action->group, true);
        if (call)
            reverse_call(&s, call);
        else
            reverse_store(&s, action);
    }
    leave_for(&s, NULL);
    close_level(&s);
    program->actions = s.out;
}
