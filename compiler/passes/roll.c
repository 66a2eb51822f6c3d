/* Statements that are written out one by one, and differ only in their numbers and in the elements that they
 * read, become one loop over a table. */
#include "compiler/passes/passes.h"
#include "compiler/passes/table.h"

enum { MIN_MEMBERS = 6, MAX_DEPTH = 60, MAX_NODES = 200 };

typedef struct {
    ActionList members;
    bool is_emitted;
} Family;

typedef struct {
    Ir *ir;
    Map shapes, families;
    Expr hole;
} Roller;

/* One node stands for all expressions of a shape. It is built unsimplified, and never computed. */
static Expr shape_of(Roller *r, Expr e) {
    if (ir_is_constant(e)) return r->hole;
    Expr shape = map_get(&r->shapes, e, NULL);
    if (shape) return shape;
    shape = e;
    if (!ir_is_binder(e)) {
        Node key = {.op = e->op, .arity = e->arity, .buffer = e->buffer, .function = e->function};
        for (int i = 0; i < e->arity; i++) key.in[i] = shape_of(r, e->in[i]);
        shape = ir_intern(r->ir, key);
    }
    map_put(&r->shapes, e, NULL, shape);
    return shape;
}

/* The members' nodes at one place in their expressions, and what reads them all. */
typedef struct Merged {
    const Expr *nodes;
    bool is_index;
    Expr e;
    const struct Merged *next;
} Merged;

typedef struct {
    Ir *ir;
    size_t count;
    Expr row;
    Map merged; /* by the first member's node */
    int budget;
} Merger;

static bool all_equal(const Expr *nodes, const Expr *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (nodes[i] != (others ? others[i] : nodes[0])) return false;
    return true;
}

/* Null if the members are too large, or not alike after all. */
static Expr merge(Merger *m, const Expr *nodes, bool is_index) {
    Ir *ir = m->ir;
    Expr first = nodes[0], in[3] = {0};
    if (all_equal(nodes, NULL, m->count)) return first;
    const Merged *earlier = map_get(&m->merged, first, NULL);
    for (const Merged *known = earlier; known; known = known->next)
        if (known->is_index == is_index && all_equal(nodes, known->nodes, m->count)) return known->e;
    for (size_t i = 0; i < m->count; i++)
        if (nodes[i]->op != first->op || nodes[i]->buffer != first->buffer ||
            nodes[i]->function != first->function)
            return NULL;
    if (--m->budget < 0 || ir_is_binder(first)) return NULL;
    for (int k = 0; k < first->arity; k++) {
        if (first->op == OP_LOAD && !ir_is_constant(first->in[0])) return NULL;
        Expr *operands = ARENA_NEW(ir->scratch, Expr, m->count);
        for (size_t i = 0; i < m->count; i++) operands[i] = nodes[i]->in[k];
        in[k] = merge(m, operands, first->op == OP_LOAD);
        if (!in[k]) return NULL;
    }
    Merged merged = {nodes, is_index, .next = earlier};
    if (ir_is_constant(first)) {
        Table table = table_new(ir, m->count, 1);
        for (size_t i = 0; i < m->count; i++) *table_cell(&table, i, 0) = nodes[i]->number;
        merged.e = table_column(ir, &table, 0, is_index, m->row);
    } else {
        merged.e = ir_rebuild(ir, first, in);
    }
    map_put(&m->merged, first, NULL, arena_copy(ir->scratch, &merged, 1, sizeof merged));
    return merged.e;
}

static bool roll(Ir *ir, ActionList members, Action *loop) {
    *loop = members.items[0];
    loop->scope = scope_loop(ir, NULL, ir_constant(ir, (double)members.count));
    Merger m = {ir, members.count, loop->scope->var, {.arena = ir->scratch}, MAX_NODES};
    Expr *indices = ARENA_NEW(ir->scratch, Expr, m.count), *values = ARENA_NEW(ir->scratch, Expr, m.count);
    for (size_t i = 0; i < m.count; i++) {
        indices[i] = members.items[i].index;
        values[i] = members.items[i].value;
    }
    loop->index = merge(&m, indices, true);
    loop->value = merge(&m, values, false);
    return loop->index && loop->value;
}

/* Final actions may run in any order, since nothing reads what they write. */
static Family *family_of(Roller *r, const Action *action) {
    if (action->scope || !action_is_final(action) || !ir_is_constant(action->index) ||
        action->value->depth > MAX_DEPTH)
        return NULL;
    Expr shape = shape_of(r, action->value);
    Family *family = map_get(&r->families, shape, action->buffer);
    if (!family) map_put(&r->families, shape, action->buffer, family = ARENA_NEW(r->ir->scratch, Family, 1));
    return family;
}

void pass_roll(Ir *ir, Program *program) {
    Roller r = {ir, {.arena = ir->scratch}, {.arena = ir->scratch}, ir_variable(ir, RANGE_ANY)};
    LIST_EACH (action, program->actions) {
        Family *family = family_of(&r, action);
        if (family) LIST_PUSH(ir->scratch, family->members, *action);
    }
    ActionList out = {0};
    LIST_EACH (action, program->actions) {
        Family *family = family_of(&r, action);
        Action loop;
        if (family && family->members.count >= MIN_MEMBERS && !family->is_emitted) {
            family->is_emitted = roll(ir, family->members, &loop);
            if (family->is_emitted) LIST_PUSH(ir->arena, out, loop);
            family->members.count = 0;
        }
        if (!family || !family->is_emitted) LIST_PUSH(ir->arena, out, *action);
    }
    program->actions = out;
}
