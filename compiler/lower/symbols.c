/* The model's names: what each one is, and its shape. */
#include "compiler/lower/lower.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* What is saved has a name for each element, and a column of draws. */
static const double MAX_SAVED = 1e7, MAX_DEFINED = 1e8;

/* Names are keyed by their hash, with a second key that counts collisions. */
static Symbol *symbol_slot(Lower *l, const char *name, Symbol *added) {
    uintptr_t hash = 5381;
    for (const char *c = name; *c; c++) hash = hash * 1099511628211u + (unsigned char)*c;
    const void *key;
    hash |= (uintptr_t)1 << 62;
    memcpy(&key, &hash, sizeof key);
    for (Symbol *symbol = NULL;;) {
        Symbol *next = map_get(&l->names, key, symbol);
        if (!next && added) map_put(&l->names, key, symbol, added);
        if (!next || !strcmp(next->name, name)) return next;
        symbol = next;
    }
}

Symbol *symbol_find(Lower *l, const char *name) {
    return symbol_slot(l, name, NULL);
}

static Symbol *symbol_new(Lower *l, const char *name, SymbolKind kind, Span span) {
    Symbol *symbol = ARENA_NEW(l->arena, Symbol, 1);
    *symbol = (Symbol){.name = name, .kind = kind, .span = span};
    symbol->suspect = kind == SYMBOL_PARAMETER && suspect_holds(l, span);
    symbol_slot(l, name, symbol);
    LIST_PUSH(l->arena, l->symbols, symbol);
    return symbol;
}

const AstExpr *target_name(const AstExpr *target) {
    while (target->kind == AST_INDEX) target = target->left;
    return target;
}

static _Noreturn void fail_twice(Lower *l, const Symbol *symbol, Span span) {
    static const char *const kinds[] = {"data", "a parameter", "a definition", "a function"};
    lower_fail(l, span, "give one of them another name", "`%s` is already %s, on line %zu", symbol->name,
               kinds[symbol->kind], source_line(l->source, symbol->span.start));
}

static void declare(Lower *l, const AstStatement *statement, SymbolKind kind, bool in_block) {
    if (in_block)
        lower_fail(l, statement->span, "move it above the block",
                   "a declaration cannot stand inside `for` or `if`");
    Symbol *symbol = symbol_find(l, statement->name);
    if (symbol) fail_twice(l, symbol, statement->name_span);
    symbol_new(l, statement->name, kind, statement->name_span)->declaration = statement;
    l->has_data_statement |= kind == SYMBOL_DATA;
}

static void collect_definition(Lower *l, const AstStatement *statement, const AstStatement *top,
                               bool in_loop) {
    bool indexed = statement->target->kind == AST_INDEX;
    if (in_loop && !indexed) {
        if (statement->reported)
            lower_fail(l, statement->name_span, "give it the loop's index, as in `report m[i] = ..`",
                       "`%s` is local to one pass of the loop, so it cannot be reported", statement->name);
        return;
    }
    Symbol *symbol = symbol_find(l, statement->name);
    if (symbol && (symbol->kind != SYMBOL_DEFINED || symbol->indexed != indexed))
        fail_twice(l, symbol, statement->name_span);
    symbol = symbol ? symbol : symbol_new(l, statement->name, SYMBOL_DEFINED, statement->name_span);
    symbol->definition_count++;
    symbol->suspect |= suspect_holds(l, statement->span);
    symbol->last_definer = top;
    symbol->indexed = indexed;
    symbol->reported |= statement->reported;
}

static void collect_names(Lower *l, const AstStatement *statement, const AstStatement *outer, bool in_loop) {
    for (; statement; statement = statement->next) {
        const AstStatement *top = outer ? outer : statement;
        if (statement->kind == AST_SUSPECT) {
            suspect_collect(l, statement, outer);
            top = NULL;
        }
        if (statement->kind == AST_DATA || statement->kind == AST_PARAM || statement->kind == AST_FUNCTION)
            declare(l, statement,
                    statement->kind == AST_DATA    ? SYMBOL_DATA
                    : statement->kind == AST_PARAM ? SYMBOL_PARAMETER
                                                   : SYMBOL_FUNCTION,
                    outer);
        else if (statement->kind == AST_DEFINE)
            collect_definition(l, statement, top, in_loop);
        collect_names(l, statement->body, top, in_loop || statement->kind == AST_FOR);
        collect_names(l, statement->otherwise, top, in_loop);
    }
}

static void collect_tilde(Lower *l, const AstExpr *tilde, Binding *locals) {
    const AstExpr *name = target_name(tilde->left);
    if (binding_find(locals, name->text)) return;
    Symbol *symbol = symbol_find(l, name->text);
    if (!symbol && dataset_find(l->data, name->text))
        lower_fail(l, name->span,
                   arena_format(l->arena, "add `data %s` if it is observed, or `param %s` if it is not",
                                name->text, name->text),
                   "the data holds `%s`, but the model does not declare it", name->text);
    symbol = symbol ? symbol : symbol_new(l, name->text, SYMBOL_PARAMETER, name->span);
    bool discrete = distribution_find(tilde->right->text)->support == SUPPORT_WHOLE;
    if (symbol->left_of_tilde && symbol->discrete != discrete && symbol->kind == SYMBOL_PARAMETER)
        lower_fail(l, tilde->span, "use two names", "`%s` has both discrete and continuous priors",
                   name->text);
    symbol->suspect |= suspect_holds(l, tilde->span);
    symbol->left_of_tilde = true;
    symbol->discrete = discrete;
}

static void collect_formula(Lower *l, const AstExpr *e, Binding *locals) {
    LIST(const AstExpr *) terms = {0};
    for (; e->kind == AST_OPERATOR && (e->op == AST_ADD || e->op == AST_SUBTRACT); e = e->left)
        LIST_PUSH(l->arena, terms, e->right);
    if (e->kind == AST_TILDE) collect_tilde(l, e, locals);
    for (size_t i = terms.count; i-- > 0;) collect_formula(l, terms.items[i], locals);
}

static Binding *collect_unknowns(Lower *l, const AstStatement *statement, Binding *locals, bool in_loop) {
    for (; statement; statement = statement->next) {
        if (statement->kind == AST_FORMULA)
            collect_formula(l, statement->value, locals);
        else if (statement->kind == AST_DEFINE && in_loop && statement->target->kind == AST_NAME)
            locals = binding_new(l, locals, statement->name, (Value){0});
        else if (statement->kind == AST_FOR)
            collect_unknowns(l, statement->body, binding_new(l, locals, statement->name, (Value){0}), true);
        else if (statement->kind == AST_IF || statement->kind == AST_SUSPECT)
            locals = collect_unknowns(l, statement->otherwise,
                                      collect_unknowns(l, statement->body, locals, in_loop), in_loop);
    }
    return locals;
}

/* Results follow the order in which the model first gives each name. */
static int compare_places(const void *a, const void *b) {
    uint32_t first = (*(Symbol *const *)a)->span.start, second = (*(Symbol *const *)b)->span.start;
    return (first > second) - (first < second);
}

void symbols_collect(Lower *l, const AstStatement *first) {
    collect_names(l, first, NULL, false);
    if (!l->fbm) collect_unknowns(l, first, NULL, false);
    if (l->symbols.count) qsort(l->symbols.items, l->symbols.count, sizeof(Symbol *), compare_places);
    LIST_EACH (symbol, l->symbols) {
        if ((*symbol)->kind == SYMBOL_DATA) bind_data(l, *symbol);
    }
}

static bool is_state_variable(const char *name) {
    return name[0] >= 'u' && name[0] <= 'z' && (!name[1] || (isdigit((unsigned char)name[1]) && !name[2]));
}

/* Whether FBM would read the name as a product of variables, as it does `w0i0`. */
static bool is_fbm_product(const char *name) {
    bool has_state = false;
    size_t factors = 0;
    for (; *name >= 'a' && *name <= 'z'; factors++) {
        has_state |= *name >= 'u';
        name += 1 + (isdigit((unsigned char)name[1]) != 0);
    }
    return !*name && factors > 1 && has_state;
}

typedef LIST(const char *) NameList;

static void add_name(Lower *l, void *names, const char *name) {
    LIST_PUSH(l->arena, *(NameList *)names, name);
}

static const char *unknown_name_hint(Lower *l, const char *name) {
    if (dataset_find(l->data, name))
        return arena_format(l->arena, "the data holds it; add `data %s` to the model", name);
    NameList names = {0};
    LIST_EACH (symbol, l->symbols) {
        add_name(l, &names, (*symbol)->name);
    }
    for (const Binding *binding = l->at.bindings; binding; binding = binding->next)
        add_name(l, &names, binding->name);
    builtin_names(l, add_name, &names);
    const char *nearest = spelling_nearest(name, names.items, names.count);
    const char *hint =
        nearest
            ? arena_format(l->arena, "did you mean `%s`?", nearest)
            : arena_format(
                  l->arena,
                  "give it a prior (`%s ~ ..`) or a definition, or declare it with `param` or `data`", name);
    if (l->fbm)
        return arena_format(l->arena, "only u to z are state variables; give it a value, as in `%s=1`", name);
    if (!l->has_data_statement && is_fbm_product(name) && !(nearest && !strcasecmp(nearest, name)))
        return arena_format(
            l->arena,
            "%s%s If it is a product in FBM's style, write `*` between the factors, or run with --fbm", hint,
            nearest ? "" : ".");
    return hint;
}

Symbol *symbol_resolve(Lower *l, const char *name, Span span) {
    Symbol *symbol = symbol_find(l, name);
    if (symbol) return symbol;
    if (l->fbm && dataset_find(l->data, name)) {
        symbol = symbol_new(l, name, SYMBOL_DATA, span);
        bind_data(l, symbol);
        return symbol;
    }
    if ((l->has_data_statement && !l->fbm) || !is_state_variable(name) || dataset_find(l->data, name))
        lower_fail(l, span, l->mistake.status == FUNNEL_OK ? unknown_name_hint(l, name) : NULL,
                   "`%s` is not defined", name);
    symbol = symbol_new(l, name, SYMBOL_PARAMETER, span);
    symbol->implicit = true;
    return symbol;
}

void symbol_grow(Lower *l, Symbol *symbol, Extent extent, Span span) {
    Extent *found = &symbol->found;
    if (found->known && found->rank != extent.rank)
        lower_fail(l, span, NULL, "`%s` has %d dimension%s here, and %d above", symbol->name, extent.rank,
                   extent.rank == 1 ? "" : "s", found->rank);
    double size = 1;
    for (int i = 0; i < extent.rank; i++) {
        extent.dims[i] = extent.dims[i] > found->dims[i] ? extent.dims[i] : found->dims[i];
        size *= fmax((double)extent.dims[i], 1);
    }
    double limit = symbol->kind == SYMBOL_PARAMETER || symbol->reported ? MAX_SAVED : MAX_DEFINED;
    if (size > limit)
        lower_fail(l, span, NULL, "`%s` would have %g elements, and the limit is %g", symbol->name, size,
                   limit);
    extent.reads |= found->reads;
    extent.known = true;
    *found = extent;
}

Shape symbol_shape(Lower *l, Symbol *symbol, int least_rank) {
    if (symbol->kind == SYMBOL_DATA) return symbol->data.shape;
    if (!symbol->used.known) {
        symbol->used = symbol->assumed.known ? symbol->assumed : symbol->found;
        if (!symbol->used.known && !symbol->implicit) {
            symbol->used.rank = least_rank;
            for (int i = 0; i < least_rank; i++) symbol->used.dims[i] = 1;
        }
        symbol->used.known = true;
    }
    l->guessed |= !symbol->assumed.known && !symbol->found.known && !symbol->implicit;
    return shape_of_sizes(l, symbol->used.rank, symbol->used.dims);
}

Variable *symbol_variable(Lower *l, Symbol *symbol) {
    if (symbol->variable) return symbol->variable;
    Shape shape = symbol_shape(l, symbol, 0);
    Variable *variable = symbol->variable = ARENA_NEW(l->arena, Variable, 1);
    *variable = (Variable){.name = symbol->name,
                           .span = symbol->span,
                           .rank = shape.rank,
                           .size = 1,
                           .is_unknown = true,
                           .imputed = symbol->kind == SYMBOL_DATA,
                           .discrete = symbol->discrete,
                           .suspect = symbol->suspect,
                           .range = RANGE_EMPTY};
    variable->observed = symbol->column ? symbol->column->values : NULL;
    variable->levels = symbol->data.labels;
    for (int i = 0; i < shape.rank; i++) variable->size *= variable->dims[i] = (size_t)shape.dims[i]->number;
    unsigned reads = READS_VARYING | (symbol->discrete ? READS_LABEL : READS_ACTIVE);
    variable->buffer =
        ir_buffer(l->ir, symbol->name, MEMORY_WORK, variable->size, reads | READS_WORK, RANGE_ANY);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        variable->slots[slot] = ir_buffer(l->ir, symbol->name, MEMORY_STATE, variable->size,
                                          slot == SLOT_START ? READS_VARYING : reads, RANGE_ANY);
    return variable;
}

Value symbol_value(Lower *l, Symbol *symbol, int least_rank, Span span) {
    suspect_check_use(l, symbol, span);
    l->lengths += symbol->lengths;
    if (symbol->kind == SYMBOL_DEFINED) return definition_value(l, symbol, least_rank, span);
    if (symbol->kind == SYMBOL_FUNCTION)
        lower_fail(l, span, "a function is defined before it is used", "the function `%s` is not defined yet",
                   symbol->name);
    if (symbol->kind == SYMBOL_DATA && !symbol->imputed) return symbol->data;
    Shape shape = symbol_shape(l, symbol, least_rank);
    Value value = value_of_buffer(l, symbol_variable(l, symbol)->buffer, shape, l->ir->zero);
    if (symbol->imputed) {
        Expr is_unknown = value_of_buffer(l, symbol->imputed, shape, l->ir->zero).body;
        value.body = ir_select(l->ir, is_unknown, value.body, symbol->data.body);
        value.labels = symbol->data.labels;
    }
    return value;
}
