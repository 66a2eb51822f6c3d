/* Arrays that must be in memory. Each is computed in the loops that it depends on, and keeps a slice per
 * pass for the reverse sweep. One that is picked by a label or a group is computed once per choice. */
#include "compiler/lower/lower.h"

enum { COST_WORTH_STORING = 15 };

typedef struct {
    const Scope *scope;
    bool groups;
    ExprList keys, vars;
} Keys;

static bool is_within(const Scope *scope, Expr e) {
    for (const VarSet *set = e->vars; set; set = set->rest)
        if (!scope_binds(scope, set->var)) return false;
    return true;
}

static Expr abstract_rule(Rewriter *rewriter, Expr e) {
    Keys *keys = rewriter->context;
    Ir *ir = rewriter->ir;
    bool is_label = e->op == OP_CLAMP && e->reads & READS_LABEL;
    bool is_group = keys->groups && e->op == OP_LOAD && e->vars && ir_is_data(e) && e->range.whole &&
                    range_is_finite(e->range);
    if (!(is_label || is_group) || !is_within(keys->scope, e))
        return e->reads & READS_LABEL || (keys->groups && e->vars) ? NULL : e;
    Expr var = ir_counter(ir, ir_constant(ir, e->range.upper - e->range.lower + 1));
    LIST_PUSH(ir->arena, keys->keys, e);
    LIST_PUSH(ir->arena, keys->vars, var);
    return ir_plus(ir, var, e->range.lower);
}

static Temporary plan(Lower *l, Value *inputs, size_t count, bool groups) {
    Ir *ir = l->ir;
    Keys keys = {.scope = l->at.scope, .groups = groups};
    Rewriter rewriter = rewriter_new(ir, abstract_rule, &keys);
    Temporary t = {0};
    for (size_t i = 0; i < count; i++) {
        inputs[i].body = rewrite(&rewriter, inputs[i].body);
        t.reads |= inputs[i].body->reads;
        for (int d = -1; d < inputs[i].shape.rank; d++) {
            const Scope *needed = scope_needed(l->at.scope, d < 0 ? inputs[i].body : inputs[i].shape.dims[d]);
            t.scope = needed && (!t.scope || needed->depth > t.scope->depth) ? needed : t.scope;
        }
    }
    if (t.reads & READS_PENDING) t.scope = l->at.scope;
    t.outer_slot = scope_position(ir, t.scope);
    for (size_t i = 0; i < keys.keys.count; i++) {
        Expr key = keys.keys.items[i], var = keys.vars.items[i],
             extent = ir_constant(ir, (double)ir_extent(var));
        t.scope = scope_copy(ir, t.scope, &(Scope){.var = var, .limit = extent});
        t.outer_slot = ir_add(ir, ir_mul(ir, extent, t.outer_slot), ir_plus(ir, key, -key->range.lower));
    }
    t.inner_slot = scope_position(ir, t.scope);
    return t;
}

Temporary temporary_begin(Lower *l, Value *inputs, size_t count) {
    Value *grouped = arena_copy(l->arena, inputs, count, sizeof *inputs);
    Temporary by_pass = plan(l, inputs, count, false);
    if (!by_pass.scope) return by_pass;
    Temporary by_group = plan(l, grouped, count, true);
    if (scope_volume(by_group.scope) >= scope_volume(by_pass.scope)) return by_pass;
    for (size_t i = 0; i < count; i++) inputs[i] = grouped[i];
    return by_group;
}

Buffer *temporary_buffer(Lower *l, Temporary *t, const char *name, Shape shape) {
    size_t size = (size_t)fmin((t->inner_slot->range.upper + 1) * (double)shape_room(l, shape), 1e18);
    unsigned reads = (t->reads & ~READS_MISSING) | READS_WORK;
    Buffer *buffer = t->reads & READS_VARYING ? ir_buffer(l->ir, name, MEMORY_WORK, size, reads, RANGE_ANY)
                                              : ir_static(l->ir, name, size);
    LIST_PUSH(l->arena, t->buffers, buffer);
    return buffer;
}

void temporary_store(Lower *l, Temporary *t, Buffer *buffer, Value value) {
    Ir *ir = l->ir;
    Expr indices[FUNNEL_MAX_RANK], start = ir_scale(ir, (double)shape_room(l, value.shape), t->inner_slot);
    const Scope *scope = shape_loops(l, value.shape, t->scope, indices);
    Expr position = value_at(l, shape_positions(l, value.shape), indices);
    LIST_PUSH(l->arena, t->actions,
              action_store(scope, buffer, ir_add(ir, start, position), value_at(l, value, indices)));
}

Value temporary_end(Lower *l, Temporary *t, Buffer *result, Shape shape) {
    bool ready = !(t->reads & (READS_VARYING | READS_PENDING));
    LIST_EACH (action, t->actions) {
        if (ready)
            check_no_missing(l, action->scope, action->value, l->at.site);
        else
            lower_emit(l, *action, ROLE_ALWAYS, NULL, l->at.site);
    }
    if (ready) {
        interp_bind(l->ir, t->actions);
        result = arena_copy(l->arena, result, 1, sizeof *result);
        ir_seal(result);
    }
    return value_of_buffer(l, result, shape, ir_scale(l->ir, (double)shape_room(l, shape), t->outer_slot));
}

Value value_stored(Lower *l, Value value) {
    const Value *known = map_get(&l->temporaries, value.body, shape_position(l, value.shape));
    if (known && known->shape.rank == value.shape.rank && !(value.body->reads & READS_PENDING)) return *known;
    Value input = value;
    Temporary t = temporary_begin(l, &input, 1);
    Buffer *buffer = temporary_buffer(l, &t, "stored", value.shape);
    temporary_store(l, &t, buffer, input);
    Value stored = temporary_end(l, &t, buffer, value.shape);
    stored.labels = value.labels;
    map_add(&l->temporaries, buffer, NULL);
    if (shape_room(l, value.shape) > 1)
        map_put(&l->temporaries, value.body, shape_position(l, value.shape),
                arena_copy(l->arena, &stored, 1, sizeof stored));
    return stored;
}

Value value_reused(Lower *l, Value value, double uses) {
    Expr body = value.body;
    if (body->cost < COST_WORTH_STORING || body->reads & (READS_LABEL | READS_MISSING | READS_PENDING))
        return value;
    double elements = scope_volume(scope_needed(l->at.scope, body)) * (double)shape_room(l, value.shape);
    return 2 * elements <= uses * scope_volume(l->at.scope) ? value_stored(l, value) : value;
}

Value lower_scan(Lower *l, Value *inputs, size_t count, Expr length, ScanStep *step) {
    Ir *ir = l->ir;
    l->lengths += length->range.upper;
    if (ir_is_constant(length) && length->number <= IR_UNROLL) {
        Value items[IR_UNROLL], earlier = value_stack(l, NULL, 0, l->at.site);
        for (size_t k = 0; k < (size_t)length->number; k++) {
            items[k] = value_scalar(step(l, inputs, ir_constant(ir, (double)k), earlier));
            earlier = value_stack(l, items, k + 1, l->at.site);
        }
        return earlier;
    }
    Shape shape = {.rank = 1, .dims = {length}};
    Temporary t = temporary_begin(l, inputs, count);
    Buffer *buffer = temporary_buffer(l, &t, "scan", shape);
    Expr start = ir_scale(ir, (double)shape_room(l, shape), t.inner_slot);
    Value earlier = value_of_buffer(l, buffer, shape, start);
    const Scope *first = scope_guard(ir, t.scope, ir_lt(ir, ir->zero, length));
    const Scope *rest = scope_loop(ir, t.scope, ir_plus(ir, length, -1));
    Expr k = ir_plus(ir, rest->var, 1);
    LIST_PUSH(l->arena, t.actions, action_store(first, buffer, start, step(l, inputs, ir->zero, earlier)));
    LIST_PUSH(l->arena, t.actions,
              action_store(rest, buffer,
                           ir_clamp(ir, ir_add(ir, start, k), ir_constant(ir, (double)buffer->size)),
                           step(l, inputs, k, earlier)));
    return temporary_end(l, &t, buffer, shape);
}
