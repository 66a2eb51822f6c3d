/* Lowers a model. A parameter may be used above the statements that give its shape, so the whole is lowered
 * again until the shapes that a pass assumed are those that it found. */
#include "compiler/lower/lower.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PASSES = 50, MAX_QUOTED = 60 };

void lower_fail(Lower *l, Span span, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(l->arena, format, arguments);
    va_end(arguments);
    if (l->mistake.status == FUNNEL_OK || (l->mistake_after_guess && !l->guessed)) {
        source_error(l->source, l->at.in_library ? l->at.site : span, message, hint, &l->mistake);
        l->mistake_after_guess = l->guessed;
    }
    if (l->recover) longjmp(*l->recover, 1);
    ir_fail(l->ir, "%s", l->mistake.message);
}

const char *lower_text(Lower *l, Span span) {
    if (l->at.in_library) return "an argument";
    const char *start = l->source->text + span.start;
    size_t length = span.end - span.start;
    if (length > MAX_QUOTED || memchr(start, '\n', length) || memchr(start, '$', length))
        return "this expression";
    return arena_format(l->arena, "`%.*s`", (int)length, start);
}

void lower_emit(Lower *l, Action action, Role role, const Variable *owner, Span span) {
    if (scope_volume(action.scope) == 0) return;
    Buffer *written[CALL_MAX_OPERANDS];
    action_writes(&action, written);
    check_no_missing(l, action.scope, action.value, span);
    if (written[0]->memory == MEMORY_STATIC)
        LIST_PUSH(l->arena, l->data_actions, action);
    else
        LIST_PUSH(l->arena, l->graph->actions, (GraphAction){action, role, owner});
}

NamedValues lower_loop_values(Lower *l, const Scope *scope) {
    NamedValues values = scope ? lower_loop_values(l, scope->parent) : (NamedValues){0};
    const NamedValue *named = scope && scope->var ? map_get(&l->loop_names, scope->var, NULL) : NULL;
    if (named) LIST_PUSH(l->arena, values, *named);
    return values;
}

void lower_term(Lower *l, Term term) {
    static const double MAX_TERMS = 1e10;
    term.scope = term.scope ? term.scope : l->at.scope;
    term.valid = term.valid ? term.valid : l->ir->one;
    double volume = scope_volume(term.scope);
    if (volume > MAX_TERMS && scope_is_box(term.scope))
        lower_fail(l, term.span, NULL, "this statement has %g terms, and the limit is %g", volume, MAX_TERMS);
    if (volume == 0 || (term.value == l->ir->zero && term.valid == l->ir->one && !term.is_observation))
        return;
    check_no_missing(l, term.scope, term.value, term.span);
    check_no_missing(l, term.scope, term.valid, term.span);
    NamedValues shown = lower_loop_values(l, term.scope);
    LIST_EACH (value, term.shown) {
        LIST_PUSH(l->arena, shown, *value);
    }
    term.shown = shown;
    LIST_PUSH(l->arena, l->graph->terms, term);
}

static void begin_pass(Lower *l) {
    memset(&l->graph, 0, sizeof *l - offsetof(Lower, graph));
    l->graph = ARENA_NEW(l->arena, Graph, 1);
    l->graph->rng = ir_buffer(l->ir, "rng", MEMORY_STATE, 1, READS_VARYING, RANGE_ANY);
    l->graph->rng->offset = STATE_RNG;
    l->temporaries.arena = l->arena;
    LIST_EACH (symbol, l->symbols) {
        memset(&(*symbol)->found, 0, sizeof(Symbol) - offsetof(Symbol, found));
        (*symbol)->prior_bounds = RANGE_EMPTY;
    }
}

static bool extents_equal(const Extent *a, const Extent *b) {
    return a->rank == b->rank && a->reads == b->reads && !memcmp(a->dims, b->dims, sizeof a->dims);
}

/* A name whose shape this pass got wrong, if there is one. */
static const Symbol *end_pass(Lower *l) {
    const Symbol *unsettled = NULL;
    LIST_EACH (item, l->symbols) {
        Symbol *symbol = *item;
        if (!symbol->found.known) continue;
        if (symbol->used.known && !extents_equal(&symbol->found, &symbol->used)) unsettled = symbol;
        symbol->assumed = symbol->found;
    }
    return unsettled;
}

/* FBM's order: by letter, and the bare letter after its digits. */
static int compare_state_variables(const void *a, const void *b) {
    const Symbol *one = *(Symbol *const *)a, *other = *(Symbol *const *)b;
    if (!one->implicit || !other->implicit)
        return one->implicit != other->implicit ? one->implicit - other->implicit
                                                : (int)one->span.start - (int)other->span.start;
    const char *first = one->name, *second = other->name;
    return first[0] != second[0] ? first[0] - second[0]
                                 : (first[1] ? first[1] : 'z') - (second[1] ? second[1] : 'z');
}

static bool finish(Lower *l) {
    checks_run(l);
    bool settled = true;
    LIST_EACH (symbol, l->symbols) {
        settled &= coverage_settle(l, *symbol);
    }
    if (!settled) return false;
    if (l->fbm && l->symbols.count)
        qsort(l->symbols.items, l->symbols.count, sizeof(Symbol *), compare_state_variables);
    LIST_EACH (item, l->symbols) {
        Symbol *symbol = *item;
        if (symbol->kind == SYMBOL_DEFINED && symbol->reported) definition_report(l, symbol);
        if (map_get(&l->columns, symbol, NULL))
            LIST_PUSH(l->arena, l->graph->data, map_get(&l->columns, symbol, NULL));
        if (symbol->variable) {
            memcpy(symbol->variable->labels, symbol->labels, sizeof symbol->labels);
            LIST_PUSH(l->arena, l->graph->variables, symbol->variable);
        }
    }
    checks_run(l);
    return true;
}

Graph *lower_model(Ir *ir, const Source *source, const AstStatement *first, const funnel_data *data,
                   const funnel_model_options *options) {
    Map empty = {.arena = ir->arena};
    Lower *l = ARENA_NEW(ir->arena, Lower, 1);
    *l = (Lower){.ir = ir,
                 .arena = ir->arena,
                 .source = source,
                 .data = data,
                 .fbm = options->fbm,
                 .simulates = options->simulates,
                 .names = empty,
                 .axes = empty,
                 .formulas = empty,
                 .functions = empty,
                 .columns = empty,
                 .loop_names = empty};
    if (!first) lower_fail(l, (Span){0}, "a model looks like `x ~ Normal(0, 1)`", "the model is empty");
    symbols_collect(l, first);
    for (int pass = 1;; pass++) {
        begin_pass(l);
        lower_statements(l, first);
        const Symbol *unsettled = end_pass(l);
        if (unsettled && pass < MAX_PASSES) continue;
        if (l->mistake.status != FUNNEL_OK) ir_fail(ir, "%s", l->mistake.message);
        if (unsettled)
            lower_fail(l, unsettled->span, "declare it with `param`", "the shape of `%s` depends on itself",
                       unsettled->name);
        check_data_is_used(l);
        if (finish(l)) return l->graph;
    }
}

const char *variable_element_name(Arena *arena, const Variable *variable, size_t element, bool labelled) {
    const char *indices = "";
    for (int d = variable->rank; d-- > 0; element /= variable->dims[d]) {
        size_t index = element % variable->dims[d];
        const Labels *labels = labelled ? variable->labels[d] : NULL;
        const char *before = d ? "" : variable->name, *after = d + 1 < variable->rank ? indices : "]";
        indices = labels && labels->count == variable->dims[d]
                      ? arena_format(arena, "%s%c%s%s", before, d ? ',' : '[', labels->names[index], after)
                      : arena_format(arena, "%s%c%zu%s", before, d ? ',' : '[', index + 1, after);
    }
    return variable->rank ? indices : variable->name;
}
