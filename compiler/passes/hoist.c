/* Tabulates a subexpression over its free variables: data at bind time, with the vectorised variable running
 * fastest, and the rest in a loop of its own. */
#include "compiler/interp/interp.h"
#include "compiler/passes/passes.h"

enum { MAX_CELLS = 100000000, COST_IN_LOOP = 15, COST_IN_RECURRENCE = 4, MIN_RECURRENCE = 16 };

typedef struct {
    Ir *ir;
    ActionList added;
    Map tabulated, outside_loops; /* the second is what actions in no loop have done */
    const Action *action;
    const Scope *scope; /* the action's, and then the sums within it */
    Expr fastest;
    double sparseness; /* the passes that the scope could have, for each that it has */
} Hoister;

static Expr hoist(Hoister *h, Map *done, Expr e, bool is_index);

static const Scope *loop_over(Ir *ir, const Scope *parent, Expr var) {
    return scope_copy(ir, parent, &(Scope){.var = var, .limit = ir_constant(ir, (double)ir_extent(var))});
}

static const Scope *loops_over(Ir *ir, const VarSet *set, Expr except) {
    const Scope *outer = set ? loops_over(ir, set->rest, except) : NULL;
    return set && set->var && set->var != except ? loop_over(ir, outer, set->var) : outer;
}

/* A box of loops over the free variables. False if it would be too large. */
static bool box_of(Hoister *h, Expr e, const Scope **box) {
    *box = loops_over(h->ir, e->vars, h->fastest);
    if (h->fastest && ir_uses(e, h->fastest)) *box = loop_over(h->ir, *box, h->fastest);
    return scope_volume(*box) <= MAX_CELLS;
}

static bool is_affine(Expr e) {
    double stride;
    for (const VarSet *set = e->vars; set; set = set->rest)
        if (!ir_stride(e, set->var, &stride)) return false;
    return true;
}

static bool is_cheap_data(const Hoister *h, Expr e) {
    double stride = 1;
    if (e->op != OP_LOAD)
        return is_affine(e) || (e->op < OP_CONSTANT && op_info[e->op].is_step && e->arity == 2 &&
                                e->op != OP_CLAMP && is_affine(e->in[0]) && is_affine(e->in[1]));
    return is_affine(e->in[0]) &&
           (!h->fastest || (ir_stride(e->in[0], h->fastest, &stride) && (stride == 0 || stride == 1)));
}

static Expr tabulate_data(Hoister *h, Expr e, bool is_index) {
    Ir *ir = h->ir;
    const Scope *box;
    bool as_integers = is_index && e->range.whole && !e->range.wild && e->range.lower > -INT32_MAX &&
                       e->range.upper < INT32_MAX;
    bool as_doubles = e->op == OP_LOAD && !e->buffer->integers;
    if ((is_cheap_data(h, e) && !(as_integers && as_doubles)) || h->sparseness > 4 || !box_of(h, e, &box))
        return e;
    Expr position = scope_position(ir, box), known = map_get(&h->tabulated, e, position);
    if (known) return known;
    Buffer *table = interp_tabulate(ir, box, e);
    Expr load = ir_load(ir, as_integers ? ir_index_table(ir, "index", table) : table, position);
    map_put(&h->tabulated, e, position, load);
    return load;
}

static bool is_worth_a_loop(Hoister *h, Expr e) {
    if (e->cost < COST_IN_RECURRENCE || e->op == OP_LOAD || !scope_is_box(h->action->scope)) return false;
    const Scope *needed = scope_needed(h->scope, e);
    double repeats = 1;
    for (const Scope *scope = needed; scope && scope->var; scope = scope->parent) {
        if (ir_uses(e, scope->var) && !ir_is_constant(scope->limit)) return false;
        repeats *= ir_uses(e, scope->var) ? 1 : (double)ir_extent(scope->var);
    }
    bool is_scalar = h->scope == h->action->scope && !(h->fastest && ir_uses(e, h->fastest)) &&
                     scope_volume(needed) >= MIN_RECURRENCE;
    bool in_recurrence = is_scalar && h->action->group && !h->fastest;
    return (in_recurrence || ((repeats >= 2 || (is_scalar && h->fastest)) && e->cost >= COST_IN_LOOP) ||
            (repeats >= MIN_RECURRENCE && e->op == OP_DIV)) &&
           !ir_reads_group(h->ir, e, h->action->group);
}

static void hoist_action(Hoister *h, Action *action);

static Expr tabulate_work(Hoister *h, Expr e, const Scope *box) {
    Ir *ir = h->ir;
    Expr load = map_get(&h->tabulated, e, NULL);
    if (load) return load;
    Buffer *buffer =
        ir_buffer(ir, "hoisted", MEMORY_WORK, (size_t)scope_volume(box), e->reads | READS_WORK, e->range);
    Action store = action_store(box, buffer, scope_position(ir, box), e);
    Hoister inner = *h;
    hoist_action(&inner, &store);
    h->added = inner.added;
    h->tabulated = inner.tabulated;
    LIST_PUSH(ir->arena, h->added, store);
    load = ir_load(ir, buffer, store.index);
    map_put(&h->tabulated, e, NULL, load);
    return load;
}

/* A long, cheap sum waits on its additions, so each pass takes a term from several parts of it. */
enum { SPLIT_PARTS = 4, MIN_SPLIT_COUNT = 48, MAX_SPLIT_COST = 16 };

static Expr split_sum(Ir *ir, Expr var, double count, Expr body) {
    Expr length = ir_constant(ir, floor(count / SPLIT_PARTS)), counter = ir_counter(ir, length),
         parts[SPLIT_PARTS];
    for (int i = 0; i < SPLIT_PARTS; i++)
        parts[i] = ir_replace(ir, body, var, ir_plus(ir, counter, i * length->number));
    Expr sum = ir_intern(ir, (Node){.op = OP_SUM,
                                    .arity = 3,
                                    .in = {counter, length, ir_combine(ir, OP_ADD, parts, SPLIT_PARTS)}});
    for (int i = 0; i < (int)fmod(count, SPLIT_PARTS); i++)
        sum = ir_add(ir, sum, ir_replace(ir, body, var, ir_constant(ir, count - 1 - i)));
    return sum;
}

static Expr hoist_reduction(Hoister *h, Expr e) {
    Ir *ir = h->ir;
    const Scope *outer = h->scope;
    Expr fastest = h->fastest;
    h->scope = scope_copy(ir, scope_needed(outer, e), &(Scope){.var = e->in[0], .limit = e->in[1]});
    h->fastest = fastest && ir_uses(e, fastest) && !ir_uses(e->in[1], fastest) ? fastest : e->in[0];
    Expr body = hoist(h, &(Map){.arena = ir->scratch}, e->in[2], false);
    bool is_inner = h->fastest != e->in[0];
    h->scope = outer;
    h->fastest = fastest;
    if (e->op == OP_SUM && is_inner && e->in[1]->number >= MIN_SPLIT_COUNT && body->cost <= MAX_SPLIT_COST)
        return split_sum(ir, e->in[0], e->in[1]->number, body);
    return body == e->in[2] ? e : ir_reduce(ir, e->op, e->in[0], e->in[1], body);
}

static Expr hoist_node(Hoister *h, Map *done, Expr e, bool is_index) {
    Ir *ir = h->ir;
    const Scope *box;
    double offset;
    if (is_index && ir_without_offset(e, &offset) != e)
        return ir_plus(ir, hoist(h, done, e->in[0], true), offset);
    if (ir_is_data(e)) return e->vars ? tabulate_data(h, e, is_index) : e;
    if (e->vars && !is_index && is_worth_a_loop(h, e) && box_of(h, e, &box)) return tabulate_work(h, e, box);
    if (ir_is_binder(e)) return hoist_reduction(h, e);
    Expr in[3] = {0};
    for (int i = 0; i < e->arity; i++) in[i] = hoist(h, done, e->in[i], e->op == OP_LOAD);
    return ir_rebuild(ir, e, in);
}

static Expr hoist(Hoister *h, Map *done, Expr e, bool is_index) {
    if (!e || !e->arity) return e;
    Expr result = map_get(done, e, is_index ? e : NULL);
    if (!result) {
        result = hoist_node(h, done, e, is_index);
        map_put(done, e, is_index ? e : NULL, result);
    }
    return result;
}

static bool scope_is_data(const Scope *scope) {
    while (scope && ir_is_data(scope->limit)) scope = scope->parent;
    return !scope;
}

static void hoist_action(Hoister *h, Action *action) {
    Map own = {.arena = h->ir->scratch}, *done = action->scope || action->group ? &own : &h->outside_loops;
    h->action = action;
    h->scope = action->scope;
    h->fastest = action->scope && (!action->group || action->scope->parallel) ? action->scope->var : NULL;
    bool is_whole = scope_is_box(action->scope) || !scope_is_data(action->scope);
    h->sparseness = is_whole ? 1 : scope_volume(action->scope) / interp_sum(h->ir, action->scope, h->ir->one);
    action->index = hoist(h, done, action->index, true);
    action->value = hoist(h, done, action->value, false);
}

void pass_hoist(Ir *ir, Program *program) {
    Hoister h = {.ir = ir, .tabulated = {.arena = ir->scratch}, .outside_loops = {.arena = ir->scratch}};
    LIST_EACH (action, program->actions) {
        if (action->value) hoist_action(&h, action);
    }
    LIST_EACH (action, h.added) {
        LIST_PUSH(ir->arena, program->actions, *action);
    }
}
