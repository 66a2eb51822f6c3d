#include "compiler/passes/passes.h"

enum { MAX_UNROLLED_PASSES = 16, MAX_UNROLLED_COST = 2000, MAX_FORWARDED_DEPTH = 200 };

typedef struct {
    Ir *ir;
    const Map *aliases;
    Map copies, elements;
    Rewriter rewriter;
    ActionList out;
    size_t first_copy; /* of the action at hand, in `out` */
    bool unroll;
} Settler;

static Expr alias_index(Ir *ir, const Alias *alias, Expr index) {
    return ir_plus(ir, alias->table ? ir_load(ir, alias->table, index) : index, (double)alias->offset);
}

static Buffer *copy_of(Settler *s, Buffer *buffer) {
    if (!buffer || buffer->memory != MEMORY_WORK) return buffer;
    Buffer *copy = map_get(&s->copies, buffer, NULL);
    if (!copy) {
        copy = ir_buffer(s->ir, buffer->name, MEMORY_WORK, buffer->size, buffer->reads & ~READS_PENDING,
                         buffer->group ? RANGE_ANY : RANGE_EMPTY);
        map_put(&s->copies, buffer, NULL, copy);
    }
    return copy;
}

static Expr settle_rule(Rewriter *rewriter, Expr e) {
    Settler *s = rewriter->context;
    Ir *ir = s->ir;
    if (ir_is_data(e)) return e;
    if (e->op == OP_KNOWN) return ir_constant(ir, rewrite(rewriter, e->in[0])->range.lower > 0);
    if (e->op != OP_LOAD) return NULL;
    Expr index = rewrite(rewriter, e->in[0]);
    const Alias *alias = map_get(s->aliases, e->buffer, NULL);
    if (alias)
        return alias->target ? ir_load(ir, alias->target, alias_index(ir, alias, index))
                             : ir_constant(ir, alias->otherwise);
    Expr element = map_get(&s->elements, e->buffer, index);
    return element ? element : ir_load(ir, copy_of(s, e->buffer), index);
}

static void emit(Settler *s, Action action) {
    Ir *ir = s->ir;
    action = action_rewrite(&s->rewriter, action);
    for (int i = 0; action.call && i < action.call->count; i++) {
        Buffer **buffer = &((Call *)action.call)->buffers[i];
        *buffer = copy_of(s, *buffer);
        if (i >= action.call->routine->input_count) (*buffer)->range = RANGE_ANY;
    }
    const Alias *alias = action.buffer ? map_get(s->aliases, action.buffer, NULL) : NULL;
    if (alias) {
        if (!alias->target) return;
        action.buffer = alias->target;
        action.index = alias_index(ir, alias, action.index);
    } else if (action.buffer && action.buffer->memory == MEMORY_WORK) {
        if (s->unroll && !action.scope && ir_is_constant(action.index) &&
            action.value->depth < MAX_FORWARDED_DEPTH)
            map_put(&s->elements, action.buffer, action.index, action.value);
        action.buffer = copy_of(s, action.buffer);
        action.buffer->range = range_union(action.buffer->range, action.value->range);
    }
    bool is_term = action_is_term(&action);
    if (is_term && s->out.count > s->first_copy && s->out.items[s->out.count - 1].scope == action.scope)
        s->out.items[s->out.count - 1].value = ir_add(ir, s->out.items[s->out.count - 1].value, action.value);
    else if (!is_term || action.value != ir->zero)
        LIST_PUSH(ir->arena, s->out, action);
}

/* Writes out the scopes `chain`, outermost first, within `scope`. */
static void unroll(Settler *s, Action action, const Scope *scope, Scope *chain, int count) {
    Ir *ir = s->ir;
    if (!count) {
        action.scope = scope;
        emit(s, action);
    } else if (!chain->var) {
        if (chain->limit != ir->zero)
            unroll(s, action, ir_is_constant(chain->limit) ? scope : scope_guard(ir, scope, chain->limit),
                   chain + 1, count - 1);
    } else {
        for (int pass = 0; pass < (int)chain->limit->number; pass++) {
            Expr value = ir_constant(ir, pass);
            Scope *rest = arena_copy(ir->arena, chain + 1, count - 1, sizeof *chain);
            for (int i = 0; i < count - 1; i++)
                rest[i].limit = ir_replace(ir, rest[i].limit, chain->var, value);
            unroll(s, action_replace(ir, action, chain->var, value), scope, rest, count - 1);
        }
    }
}

/* `shared` is the part of the scope that the action's recurrence has other actions in. */
static void settle_action(Settler *s, Action action, const Scope *shared) {
    const Scope *kept = action.scope;
    double passes = 1, cost = action.value ? action.value->cost : 0;
    for (const Scope *scope = kept; s->unroll && scope && scope != shared; scope = scope->parent) {
        if (!scope->var) continue;
        passes *= scope->limit->number;
        if (!ir_is_constant(scope->limit) || scope->limit->number > IR_UNROLL ||
            passes > MAX_UNROLLED_PASSES || (passes > 1 && passes * cost > MAX_UNROLLED_COST))
            break;
        kept = scope->parent;
    }
    int count = (action.scope ? action.scope->depth : 0) - (kept ? kept->depth : 0);
    Scope *chain = ARENA_NEW(s->ir->arena, Scope, count);
    int at = count;
    for (const Scope *scope = action.scope; scope && at > 0; scope = scope->parent) chain[--at] = *scope;
    s->first_copy = s->out.count;
    unroll(s, action, kept, chain, count);
}

void pass_settle(Ir *ir, Program *program, const Map *aliases, bool unroll) {
    Settler s = {ir, aliases, .copies = {.arena = ir->scratch}, .elements = {.arena = ir->scratch},
                 .unroll = unroll};
    s.rewriter = rewriter_new(ir, settle_rule, &s);
    const Action *actions = program->actions.items;
    for (size_t i = 0; i < program->actions.count; i++) {
        const Scope *before = i ? scope_common(actions[i - 1].scope, actions[i].scope) : NULL;
        const Scope *after =
            i + 1 < program->actions.count ? scope_common(actions[i + 1].scope, actions[i].scope) : NULL;
        settle_action(&s, actions[i], !before || (after && after->depth > before->depth) ? after : before);
    }
    program->actions = s.out;
}
