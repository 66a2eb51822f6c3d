/* Conditions on the data. They are gathered while lowering, and run once the shapes have settled. */
#include "compiler/lower/lower.h"

#include <string.h>

/* Loops over a shape, and gives the conditions of the arms of `If` that lead here. */
static const Scope *enter(Lower *l, Shape over, Expr *indices, Expr *taken) {
    const Scope *scope = shape_loops(l, over, l->at.scope, indices);
    *taken = l->ir->one;
    for (const Arm *arm = l->at.arm; arm; arm = arm->outer) {
        Value condition = arm->condition;
        bool paired = condition.shape.rank == over.rank &&
                      !memcmp(condition.shape.dims, over.dims, over.rank * sizeof(Expr));
        Expr holds = paired ? value_at(l, condition, indices)
                            : value_reduce(l, OP_SUM,
                                           (Value){.shape = condition.shape,
                                                   .body = ir_ne(l->ir, condition.body, l->ir->zero)});
        if (ir_is_data(holds))
            scope = scope_guard(l->ir, scope, holds);
        else
            *taken = ir_and(l->ir, *taken, holds);
    }
    return scope;
}

void check_require(Lower *l, Shape over, Check check) {
    Ir *ir = l->ir;
    if (check.condition == ir->one) return;
    Expr indices[FUNNEL_MAX_RANK], taken;
    check.scope = enter(l, over, indices, &taken);
    check.span = l->at.in_library ? l->at.site : check.span;
    check.condition = value_at(l, (Value){.shape = over, .body = check.condition}, indices);
    if (check.subject) check.subject = value_at(l, (Value){.shape = over, .body = check.subject}, indices);
    for (Expr *value = check.values; *value; value++)
        *value = value_at(l, (Value){.shape = over, .body = *value}, indices);
    check_no_missing(l, check.scope, check.condition, check.span);
    if (ir_is_data(check.condition) || (check.condition->reads & READS_LABEL && taken == ir->one))
        LIST_PUSH(l->arena, l->checks, check);
    if (!ir_is_data(check.condition))
        lower_term(l, (Term){.scope = check.scope,
                             .value = ir->zero,
                             .valid = ir_or(ir, ir_not(ir, taken), check.condition),
                             .span = check.span});
}

/* 1 more than the place of a missing cell of the buffer that the expression reads, or 0. */
static Expr missing_rule(Rewriter *rewriter, Expr e) {
    Ir *ir = rewriter->ir;
    if (!(e->reads & READS_MISSING)) return ir->zero;
    Expr found =
        e->buffer == rewriter->context ? ir_mul(ir, ir_ne(ir, e, e), ir_plus(ir, e->in[0], 1)) : ir->zero;
    Expr in[3] = {ir->zero, ir->zero, ir->zero};
    for (int i = 0; i < e->arity; i++)
        in[i] = ir_is_constant(e->in[i]) ? ir->zero : rewrite(rewriter, e->in[i]);
    if (ir_is_binder(e)) return ir_max(ir, in[1], ir_reduce(ir, OP_LARGEST, e->in[0], e->in[1], in[2]));
    if ((e->op == OP_SELECT || e->op == OP_TIMES0) && ir_is_data(e->in[0]))
        return ir_max(ir, in[0], ir_select(ir, e->in[0], in[1], in[2]));
    if (!ir_is_data(found)) found = ir_constant(ir, NAN); /* an unknown may pick any cell */
    return ir_max(ir, ir_max(ir, found, in[0]), ir_max(ir, in[1], in[2]));
}

void check_no_missing(Lower *l, const Scope *scope, Expr e, Span span) {
    Ir *ir = l->ir;
    ExprList loads = {0};
    Map seen = {.arena = l->arena};
    ir_find_loads(ir, e, READS_MISSING, &loads);
    LIST_EACH (load, loads) {
        Buffer *buffer = (*load)->buffer;
        if (!map_add(&seen, buffer, NULL)) continue;
        Rewriter rewriter = rewriter_new(ir, missing_rule, buffer);
        Expr place = rewrite(&rewriter, e);
        size_t first = 0;
        while (!isnan(buffer->values[first])) first++;
        Expr index =
            ir_select(ir, ir_eq(ir, place, place), ir_plus(ir, place, -1), ir_constant(ir, (double)first));
        LIST_PUSH(l->arena, l->checks,
                  (Check){.scope = scope,
                          .condition = ir_le(ir, place, ir->zero),
                          .span = span,
                          .subject =
                              ir_load(ir, buffer, ir_clamp(ir, index, ir_constant(ir, (double)buffer->size))),
                          .message = arena_format(l->arena, "a value of `%s` is missing", buffer->name),
                          .hint = arena_format(
                              l->arena,
                              "give it a distribution (`%s ~ ..`) to have it imputed, or take the row out",
                              buffer->name)});
    }
}

typedef struct {
    Lower *l;
    Symbol *symbol;
    bool defines;
    Span span;
} Event;

static bool see_event(void *context, const double *values) {
    const Event *event = context;
    Symbol *symbol = event->symbol;
    size_t element = (size_t)values[0];
    if (symbol->defined[element] != event->defines) {
        symbol->defined[element] = true;
        return true;
    }
    Variable variable = {.name = symbol->name, .rank = symbol->used.rank};
    memcpy(variable.dims, symbol->used.dims, sizeof variable.dims);
    const char *name = variable_element_name(event->l->arena, &variable, element, false);
    lower_fail(event->l, event->span, "each element is defined once, before it is used",
               event->defines ? "`%s` is defined twice" : "`%s` is used before it is defined", name);
}

void check_event(Lower *l, Symbol *symbol, Value positions, bool defines, Span span) {
    if (!symbol->buffer || !symbol->buffer->size || l->at.unchecked) return;
    Expr indices[FUNNEL_MAX_RANK], taken, *position = ARENA_NEW(l->arena, Expr, 1);
    const Scope *scope = enter(l, positions.shape, indices, &taken);
    *position = value_at(l, positions, indices);
    if (!ir_is_data(*position)) {
        scope = scope_loop(l->ir, l->at.scope, ir_constant(l->ir, (double)symbol->buffer->size));
        *position = scope->var;
    }
    if (!symbol->defined) symbol->defined = ARENA_NEW(l->arena, bool, symbol->buffer->size);
    Event *event = arena_copy(l->arena, &(Event){l, symbol, defines, span}, 1, sizeof *event);
    Visit *visit = arena_copy(l->arena, &(Visit){see_event, event, position, 1}, 1, sizeof *visit);
    LIST_PUSH(l->arena, l->events, (Action){.kind = ACTION_VISIT, .scope = scope, .visit = visit});
}

typedef struct {
    Ir *ir;
    bool failed;
    ExprList vars, values; /* of the loops, at the first failure */
} Failure;

static bool note_failure(void *context, const double *values) {
    Failure *failure = context;
    for (size_t i = 0; i < failure->vars.count; i++)
        LIST_PUSH(failure->ir->arena, failure->values, ir_constant(failure->ir, values[i]));
    failure->failed = true;
    return false;
}

/* The first load of a data file's array within `e`. */
static Expr data_load(Lower *l, Expr e, int depth) {
    if (e->buffer && map_get(&l->columns, e->buffer, NULL)) return e;
    Expr found = NULL;
    for (int i = 0; i < e->arity && !found && depth && !ir_is_binder(e); i++)
        found = data_load(l, e->in[i], depth - 1);
    return found;
}

static _Noreturn void report(Lower *l, const Check *check, const Failure *failure) {
    Ir *ir = l->ir;
#define VALUE_OF(e) \
    ir_evaluate(ir, ir_substitute(ir, e, failure->vars.items, failure->values.items, failure->vars.count))
    const char *message = "", *rest = check->message;
    for (const Expr *value = check->values; *value && strchr(rest, '$'); value++) {
        const char *mark = strchr(rest, '$');
        const char *shown =
            ir_is_data(*value) ? arena_format(l->arena, "%.15g", VALUE_OF(*value)) : "never so";
        message = arena_format(l->arena, "%s%.*s%s", message, (int)(mark - rest), rest, shown);
        rest = mark + 1;
    }
    message = arena_format(l->arena, "%s%s", message, rest);
    NamedValues loops = lower_loop_values(l, check->scope);
    LIST_EACH (loop, loops) {
        message = arena_format(l->arena, "%s, %s%s %.15g", message, loop == loops.items ? "at " : "",
                               loop->name, VALUE_OF(loop->value));
    }
    Expr load = check->subject ? data_load(l, check->subject, 6) : NULL;
    if (load && ir_is_data(load))
        message = arena_format(
            l->arena, "%s (%s)", message,
            data_cell_text(l, map_get(&l->columns, load->buffer, NULL), (size_t)VALUE_OF(load->in[0])));
#undef VALUE_OF
    lower_fail(l, check->span, check->hint, "%s", message);
}

/* A label that is itself an index must fit in every state. False if the check is about more than that. */
static bool try_every_state(Lower *l, Check *check) {
    Ir *ir = l->ir;
    Expr label = check->subject && check->subject->op == OP_ADD && ir_is_constant(check->subject->in[1])
                     ? check->subject->in[0]
                     : NULL;
    const Symbol *symbol = label && label->buffer ? symbol_find(l, label->buffer->name) : NULL;
    if (!symbol || !symbol->variable || symbol->variable->buffer != label->buffer ||
        !range_is_finite(symbol->variable->range))
        return false;
    Range range = symbol->variable->range;
    check->scope = scope_loop(ir, scope_needed(check->scope, check->values[1]), ir_constant(ir, 2));
    Expr state = ir_plus(ir, ir_scale(ir, range.upper - range.lower, check->scope->var), range.lower);
    check->condition = ir_replace(ir, check->condition, label, state);
    check->values[0] = ir_replace(ir, check->values[0], label, state);
    check->subject = NULL;
    return ir_is_data(check->condition);
}

static void check_run(Lower *l, Check check) {
    if (!ir_is_data(check.condition) && !try_every_state(l, &check)) return;
    Failure failure = {.ir = l->ir};
    for (const Scope *scope = check.scope; scope; scope = scope->parent)
        if (scope->var) LIST_PUSH(l->arena, failure.vars, scope->var);
    Expr fails = ir_not(l->ir, check.condition);
    if (fails != l->ir->zero)
        interp_visit(l->ir, scope_guard(l->ir, check.scope, fails),
                     (Visit){note_failure, &failure, failure.vars.items, failure.vars.count});
    if (failure.failed) report(l, &check, &failure);
}

void checks_run(Lower *l) {
    for (size_t i = 0; i < l->checks.count; i++) check_run(l, l->checks.items[i]);
    interp_bind(l->ir, l->events);
    l->checks.count = l->events.count = 0;
}
