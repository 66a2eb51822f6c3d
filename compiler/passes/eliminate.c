/* Each term that reads labels becomes a factor: a table of its value in every joint state of those labels,
 * which the kernel fills and the runtime sums. */
#include "compiler/passes/eliminate.h"

#include "compiler/interp/interp.h"

#include <string.h>

enum { MAX_UNROLLED_SUM = 16, MAX_ROW_STATES = 8, MAX_ENTRIES = 100000000 };

typedef struct {
    Term term; /* with no `valid`, and none of the loops that its labels do not depend on */
    ExprList labels;
} Factor;

typedef LIST(Factor) FactorList;

typedef struct {
    Ir *ir;
    const Graph *graph;
    Map variables; /* by buffer */
    TermList rest;
    FactorList factors;
} Eliminator;

static Eliminator eliminator_new(Ir *ir, const Graph *graph) {
    Eliminator x = {ir, graph, .variables = {.arena = ir->arena}};
    LIST_EACH (variable, graph->variables) {
        if ((*variable)->summed_out) map_put(&x.variables, (*variable)->buffer, NULL, *variable);
    }
    return x;
}

static Variable *variable_of(const Eliminator *x, Expr load) {
    return map_get(&x->variables, load->buffer, NULL);
}

static double state_count(const Variable *variable) {
    return variable->range.upper - variable->range.lower + 1;
}

static ExprList labels_in(const Eliminator *x, Expr e) {
    ExprList loads = {0}, labels = {0};
    ir_find_loads(x->ir, e, READS_LABEL, &loads);
    LIST_EACH (load, loads) {
        if (variable_of(x, *load)) LIST_PUSH(x->ir->arena, labels, *load);
    }
    return labels;
}

bool term_reads_summed_out(Ir *ir, const Graph *graph, const Term *term) {
    if (!((term->value->reads | term->valid->reads) & READS_LABEL)) return false;
    Eliminator x = eliminator_new(ir, graph);
    return labels_in(&x, term->value).count || labels_in(&x, term->valid).count;
}

/* Writes out short sums over labels, so that each is a load at a known place. */
static Expr unroll_rule(Rewriter *rewriter, Expr e) {
    if (!(e->reads & READS_LABEL)) return e;
    e = rewrite_operands(rewriter, e);
    if (!ir_is_binder(e) || !ir_is_constant(e->in[1]) || e->in[1]->number > MAX_UNROLLED_SUM) return e;
    ExprList labels = labels_in(rewriter->context, e->in[2]);
    LIST_EACH (label, labels) {
        if (ir_uses(*label, e->in[0]))
            return ir_unrolled(rewriter->ir, e->op == OP_SUM ? OP_ADD : OP_MAX, e->in[0],
                               (size_t)e->in[1]->number, e->in[2]);
    }
    return e;
}

/* Conditions on no label stay outside the sum. */
static Expr split_conditions(Eliminator *x, Expr valid, Expr *outside) {
    if (!labels_in(x, valid).count) {
        *outside = ir_and(x->ir, *outside, valid);
        return x->ir->one;
    }
    if (valid->op != OP_AND) return valid;
    Expr first = split_conditions(x, valid->in[0], outside);
    return ir_and(x->ir, first, split_conditions(x, valid->in[1], outside));
}

static void collect_factors(Eliminator *x, TermList terms) {
    Ir *ir = x->ir;
    Rewriter unroller = rewriter_new(ir, unroll_rule, x);
    LIST_EACH (term, terms) {
        Term outside = *term;
        if (labels_in(x, term->value).count || labels_in(x, term->valid).count) {
            Factor factor = {*term, {0}};
            outside.valid = ir->one;
            outside.value = ir->zero;
            outside.is_observation = false;
            Expr valid = split_conditions(x, term->valid, &outside.valid);
            Expr value = rewrite(&unroller, ir_select(ir, valid, term->value, ir_constant(ir, -INFINITY)));
            factor.labels = labels_in(x, value);
            const Scope *kept = NULL;
            LIST_EACH (label, factor.labels) {
                const Scope *needed = scope_needed(term->scope, *label);
                kept = needed && (!kept || needed->depth > kept->depth) ? needed : kept;
            }
            /* Guards with no loop inside them cost nothing, and spare rows. */
            const Scope *loop = term->scope;
            while (loop && !loop->var) loop = loop->parent;
            factor.term.scope = loop == kept ? term->scope : kept;
            factor.term.value = scope_sum(ir, term->scope, factor.term.scope, value);
            factor.term.valid = ir->one;
            LIST_PUSH(ir->arena, x->factors, factor);
        }
        LIST_PUSH(ir->arena, x->rest, outside);
    }
}

/* The factor's value over `home`'s scope, if its one label is then `home`'s. */
static Expr moved_to(Ir *ir, const Factor *factor, const Factor *home) {
    if (factor->labels.count != 1) return NULL;
    const Scope *scope = factor->term.scope, *target = home->term.scope;
    Expr value = factor->term.value, label = factor->labels.items[0];
    for (; scope && scope != target && !scope->var; scope = scope->parent)
        value = ir_select(ir, scope->limit, value, ir->zero);
    for (; scope != target; scope = scope->parent, target = target->parent) {
        if (!scope || !target || !scope->var || !target->var || scope->limit != target->limit) return NULL;
        value = ir_replace(ir, value, scope->var, target->var);
        label = ir_replace(ir, label, scope->var, target->var);
    }
    return label == home->labels.items[0] ? value : NULL;
}

static bool touches(const Eliminator *x, const Factor *factor, const Variable *variable) {
    LIST_EACH (label, factor->labels) {
        if (variable_of(x, *label) == variable) return true;
    }
    return false;
}

static Expr log_sum_over_states(Ir *ir, const Variable *variable, Expr label, Expr value) {
    Expr terms[MAX_ROW_STATES] = {0};
    size_t count = (size_t)state_count(variable);
    for (size_t k = 0; k < count; k++)
        terms[k] = ir_replace(ir, value, label, ir_constant(ir, variable->range.lower + (double)k));
    if (count <= 2) return ir_combine(ir, OP_LOG_ADD_EXP, terms, count);
    Expr top = ir_finite_part(ir, ir_combine(ir, OP_MAX, terms, count));
    for (size_t k = 0; k < count; k++) terms[k] = ir_exp(ir, ir_sub(ir, terms[k], top));
    return ir_add(ir, top, ir_log(ir, ir_combine(ir, OP_ADD, terms, count)));
}

static void sum_by_rows(Eliminator *x, const Variable *variable, TermKind kind) {
    Ir *ir = x->ir;
    const Factor *prior = NULL;
    LIST_EACH (factor, x->factors) {
        if (factor->term.owner == variable && factor->labels.count == 1 && touches(x, factor, variable))
            prior = factor;
    }
    if (!prior || state_count(variable) > MAX_ROW_STATES ||
        (variable->size != 1 && interp_sum(ir, prior->term.scope, ir->one) != (double)variable->size))
        return;
    Term sum = prior->term;
    ExprList values = {0};
    FactorList others = {0};
    LIST_EACH (factor, x->factors) {
        if (!touches(x, factor, variable)) {
            LIST_PUSH(ir->arena, others, *factor);
            continue;
        }
        Expr value = moved_to(ir, factor, prior);
        if (!value) return;
        LIST_PUSH(ir->arena, values, value);
        sum.is_observation |= factor->term.is_observation;
    }
    sum.value = log_sum_over_states(ir, variable, prior->labels.items[0], ir_total(ir, values));
    sum.kind = kind;
    sum.shown.count = 0;
    LIST_PUSH(ir->arena, x->rest, sum);
    x->factors = others;
}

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
            LIST_PUSH(t->x->ir->scratch, t->state_counts, (size_t)state_count(variable));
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
        const Variable *variable = variable_of(t->x, label);
        box = scope_loop(ir, box, ir_constant(ir, state_count(variable)));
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
    for (size_t i = count; i-- > 0; stride *= state_count(variable_of(t->x, factor->labels.items[i])))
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

static Eliminator prepare(Ir *ir, const Graph *graph, TermList terms, bool by_rows, TermKind kind) {
    Eliminator x = eliminator_new(ir, graph);
    collect_factors(&x, terms);
    LIST_EACH (variable, graph->variables) {
        if (by_rows && (*variable)->summed_out) sum_by_rows(&x, *variable, kind);
    }
    return x;
}

TermList eliminate(Ir *ir, const Graph *graph, TermList terms, EliminationMode mode, TermKind kind,
                   ActionList *actions, PlanList *plans) {
    Eliminator x = prepare(ir, graph, terms, mode == ELIMINATE_BY_ROWS, kind);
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

static void must_sample(const Eliminator *x, Expr e) {
    ExprList labels = labels_in(x, e);
    LIST_EACH (label, labels) {
        variable_of(x, *label)->summed_out = false;
    }
}

/* A label that reaches a term through memory, or at a place that is not known, cannot be tabled. */
static void rule_out_hidden_labels(Ir *ir, Graph *graph, TermList terms) {
    Eliminator x = eliminator_new(ir, graph);
    Program program = {0};
    Buffer *total = ir_cell(ir, "total", NULL);
    LIST_EACH (entry, graph->actions) {
        if (entry->role == ROLE_ALWAYS || entry->role == ROLE_TRANSFORM || entry->role == ROLE_PLAIN)
            LIST_PUSH(ir->arena, program.actions, entry->action);
    }
    LIST_EACH (term, terms) {
        LIST_PUSH(
            ir->arena, program.actions,
            action_add(term->scope, total, ir->zero,
                       ir_intern(ir, (Node){.op = OP_ADD, .arity = 2, .in = {term->value, term->valid}})));
    }
    LIST_EACH (variable, graph->variables) {
        if ((*variable)->is_unknown && (*variable)->size)
            LIST_PUSH(ir->arena, program.actions,
                      action_add(NULL, total, ir->zero, ir_load(ir, (*variable)->buffer, ir->zero)));
    }
    program_order(ir, &program);
    LIST_EACH (action, program.actions) {
        if (!action_is_term(action)) must_sample(&x, action->value);
    }
    collect_factors(&x, terms);
    LIST_EACH (factor, x.factors) {
        LIST_EACH (label, factor->labels) {
            bool placed = ir_is_data((*label)->in[0]);
            for (const VarSet *set = (*label)->vars; set; set = set->rest)
                placed &= scope_binds(factor->term.scope, set->var);
            variable_of(&x, *label)->summed_out &= placed;
        }
    }
}

/* The unknown with the most joint states in any one factor. */
static Variable *dearest(const Eliminator *x) {
    Variable *worst = NULL;
    double most = -1;
    LIST_EACH (factor, x->factors) {
        LIST_EACH (label, factor->labels) {
            Variable *variable = variable_of(x, *label);
            double cost =
                (double)factor->labels.count * log(state_count(variable)) + 1e-9 * (double)variable->size;
            worst = cost > most ? variable : worst;
            most = fmax(most, cost);
        }
    }
    return worst;
}

void eliminate_choose(Ir *ir, Graph *graph, PlanList *plans) {
    bool any = false;
    LIST_EACH (item, graph->variables) {
        Variable *variable = *item;
        any |= variable->summed_out = variable->discrete && variable->size && state_count(variable) >= 1 &&
                                      state_count(variable) <= ELIMINATION_MAX_TABLE;
    }
    if (!any) return;
    TermList terms = {0};
    LIST_EACH (term, graph->terms) {
        if (term->role != ROLE_SITE) LIST_PUSH(ir->arena, terms, *term);
    }
    rule_out_hidden_labels(ir, graph, terms);
    for (;;) {
        Eliminator x = prepare(ir, graph, terms, true, TERM_LIKELIHOOD);
        if (!x.factors.count || plan_tables(&(Tables){&x, .numbers = {.arena = ir->arena}}, plans)) return;
        dearest(&x)->summed_out = false;
    }
}
