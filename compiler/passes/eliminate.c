/* Lays each factor out as a table of its value in every joint state of its labels, which the kernel fills and
 * the runtime sums. */
#include "compiler/passes/factors.h"

#include "compiler/interp/interp.h"

#include <string.h>

enum { MAX_ENTRIES = 100000000 };

typedef struct {
    Eliminator *x;
    Map numbers; /* by variable: each element's place in `state_counts`, or -1 */
    LIST(size_t) state_counts;
    LIST(EliminationFactor) factors;
    LIST(EliminationTerm) terms;
    ActionList stores;
    double entries;
    const Factor *factor; /* at hand, with: */
    size_t start, *strides;
} Tables;

static const Buffer *numbers_of(Tables *t, const Variable *variable) {
    Buffer *numbers = map_get(&t->numbers, variable, NULL);
    if (numbers) return numbers;
    numbers = ir_static(t->x->ir, "numbers", variable->size);
    for (size_t i = 0; i < variable->size; i++) {
        numbers->values[i] = variable->elements[i] & ELEMENT_UNKNOWN ? (double)t->state_counts.count : -1;
        if (numbers->values[i] >= 0)
            LIST_PUSH(t->x->ir->scratch, t->state_counts, (size_t)label_states(variable));
    }
    ir_seal(numbers);
    map_put(&t->numbers, variable, NULL, numbers);
    return numbers;
}

/* The values are the row, then the number of each label. */
static bool add_factor(void *context, const double *values) {
    Tables *t = context;
    EliminationFactor factor = {t->start + (size_t)values[0], t->terms.count, 0};
    for (size_t i = 0; i < t->factor->labels.count; i++) {
        if (values[i + 1] < 0) continue;
        size_t at = factor.first_term, number = (size_t)values[i + 1];
        while (at < t->terms.count && t->terms.items[at].variable != number) at++;
        if (at == t->terms.count) LIST_PUSH(t->x->ir->scratch, t->terms, (EliminationTerm){number, 0});
        t->terms.items[at].stride += t->strides[i];
    }
    factor.term_count = t->terms.count - factor.first_term;
    LIST_PUSH(t->x->ir->scratch, t->factors, factor);
    return true;
}

static bool add_table(Tables *t, const Factor *factor) {
    Ir *ir = t->x->ir;
    size_t count = factor->labels.count;
    Expr *states = ARENA_NEW(ir->arena, Expr, count), *seen = ARENA_NEW(ir->arena, Expr, count + 1);
    const Scope *box = NULL;
    for (size_t i = 0; i < count; i++) {
        Expr label = factor->labels.items[i];
        const Variable *variable = label_variable(t->x, label);
        box = scope_loop(ir, box, ir_constant(ir, label_states(variable)));
        states[i] = ir_plus(ir, box->var, variable->range.lower);
        seen[i + 1] = ir_load(ir, (Buffer *)numbers_of(t, variable), label->in[0]);
        if (scope_volume(box) > ELIMINATION_MAX_TABLE) return false;
    }
    Expr value = ir_substitute(ir, factor->term.value, factor->labels.items, states, count);
    const Scope *rows = scope_needed(factor->term.scope, value) ? factor->term.scope : NULL;
    seen[0] = scope_position(ir, rows);
    double row_count = seen[0]->range.upper + 1,
           stride = row_count > 1 ? ceil(row_count / TILE_ROWS) * TILE_ROWS : 1;
    t->start = (size_t)t->entries;
    t->entries += stride * scope_volume(box);
    if (t->entries > MAX_ENTRIES) return false;
    Expr index =
        ir_plus(ir, ir_add(ir, ir_scale(ir, stride, scope_position(ir, box)), seen[0]), (double)t->start);
    const Scope *scope =
        scope_volume(box) <= IR_UNROLL ? scope_under(ir, box, rows) : scope_under(ir, rows, box);
    LIST_PUSH(ir->arena, t->stores, action_store(scope, NULL, index, value));
    t->strides = ARENA_NEW(ir->arena, size_t, count);
    for (size_t i = count; i-- > 0; stride *= label_states(label_variable(t->x, factor->labels.items[i])))
        t->strides[i] = (size_t)stride;
    t->factor = factor;
    interp_visit(ir, factor->term.scope, (Visit){add_factor, t, seen, count + 1});
    return true;
}

/* Null if it is too dear. */
static EliminationPlan *plan_tables(Tables *t, PlanList *plans) {
    Ir *ir = t->x->ir;
    LIST_EACH (factor, t->x->factors) {
        if (!add_table(t, factor)) return NULL;
    }
    EliminationProblem problem = {t->state_counts.count, t->factors.count, t->state_counts.items,
                                  t->factors.items, t->terms.items};
    LIST_PUSH(ir->arena, *plans, NULL);
    if (elimination_plan_new(&problem, &plans->items[plans->count - 1]) == ELIMINATION_NO_MEMORY)
        longjmp(*ir->arena->on_failure, 1);
    return plans->items[plans->count - 1];
}

static void sum_forward(const void *plan, double *const *at) {
    *at[1] = elimination_sum(plan, at[0], at[2]);
}

static void sum_adjoint(const void *plan, double *const *at) {
    elimination_adjoint(plan, *at[4], at[3], at[2]);
}

static void draw_forward(const void *plan, double *const *at) {
    Rng *rng;
    memcpy(&rng, at[1], sizeof rng);
    elimination_sum(plan, at[0], at[3]);
    elimination_draw(plan, rng, at[2], at[3]);
}

static const Routine sum_routine = {"sum_out", sum_forward, sum_adjoint, 1, 2};
static const Routine draw_routine = {"draw_labels", draw_forward, NULL, 2, 2};

static void store_draws(Tables *t, Buffer *states, ActionList *actions) {
    Ir *ir = t->x->ir;
    LIST_EACH (item, t->x->graph->variables) {
        Buffer *numbers = map_get(&t->numbers, *item, NULL);
        if (!numbers) continue;
        const Scope *all = scope_loop(ir, NULL, ir_constant(ir, (double)numbers->size));
        Expr number = ir_clamp(ir, ir_load(ir, numbers, all->var), ir_constant(ir, (double)states->size));
        LIST_PUSH(ir->arena, *actions,
                  action_store(all, (*item)->buffer, all->var,
                               ir_plus(ir, ir_load(ir, states, number), (*item)->range.lower)));
    }
}

TermList eliminate(Ir *ir, const Graph *graph, TermList terms, EliminationMode mode, TermKind kind,
                   ActionList *actions, PlanList *plans) {
    Eliminator x = factors_prepare(ir, graph, terms, mode == ELIMINATE_BY_ROWS, kind);
    Tables t = {&x, .numbers = {.arena = ir->arena}};
    if (!x.factors.count) return x.rest;
    const EliminationPlan *plan = plan_tables(&t, plans);
    if (!plan) ir_fail(ir, "the discrete unknowns have too many joint states to sum over or draw");
    unsigned reads = READS_VARYING | READS_WORK;
    bool draws = mode == ELIMINATE_AND_DRAW;
    Buffer *table = ir_buffer(ir, "factors", MEMORY_WORK, (size_t)t.entries, reads | READS_ACTIVE, RANGE_ANY);
    Buffer *result = ir_buffer(ir, "summed", MEMORY_WORK, draws ? t.state_counts.count : 1,
                               reads | READS_ACTIVE, RANGE_ANY);
    Buffer *scratch = ir_buffer(ir, "scratch", MEMORY_WORK, elimination_scratch_size(plan), reads, RANGE_ANY);
    LIST_EACH (store, t.stores) {
        store->buffer = table;
        LIST_PUSH(ir->arena, *actions, *store);
    }
    Call call = draws
                    ? (Call){&draw_routine, plan, .count = 4, .buffers = {table, graph->rng, result, scratch}}
                    : (Call){&sum_routine, plan, .count = 3, .buffers = {table, result, scratch}};
    for (int i = 0; i < call.count; i++) call.offsets[i] = ir->zero;
    LIST_PUSH(ir->arena, *actions,
              (Action){.kind = ACTION_CALL, .call = arena_copy(ir->arena, &call, 1, sizeof call)});
    Term sum = {.value = ir_load(ir, result, ir->zero),
                .valid = ir->one,
                .kind = kind,
                .span = x.factors.items[x.factors.count - 1].term.span};
    LIST_EACH (factor, x.factors) {
        sum.is_observation |= factor->term.is_observation;
    }
    if (draws)
        store_draws(&t, result, actions);
    else
        LIST_PUSH(ir->arena, x.rest, sum);
    return x.rest;
}

bool factors_are_affordable(Eliminator *x, PlanList *plans) {
    return plan_tables(&(Tables){x, .numbers = {.arena = x->ir->arena}}, plans);
}
