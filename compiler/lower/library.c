/* Lowers the formulas that define distributions, transforms and functions. */
#include "compiler/lower/lower.h"

#include <string.h>

NameClass library_classify(const char *name, bool internal) {
    if (name[0] < 'A' || name[0] > 'Z') return NAME_FREE;
    int arity = builtin_arity(name, internal);
    return arity == 1                ? NAME_UNARY_FUNCTION
           : arity                   ? NAME_FUNCTION
           : distribution_find(name) ? NAME_DISTRIBUTION
                                     : NAME_FREE;
}

NameClass lower_classify(const char *name) {
    return library_classify(name, false);
}

static NameClass classify_internal(const char *name) {
    return library_classify(name, true);
}

static const AstStatement *parsed(Lower *l, const char *text) {
    AstStatement *first = map_get(&l->formulas, text, NULL);
    if (first) return first;
    Source source = {"built-in formula", text, strlen(text)};
    if (parse_source(l->arena, &source, (ParseOptions){.classify = classify_internal}, &first,
                     l->ir->error) != FUNNEL_OK)
        longjmp(*l->arena->on_failure, 1);
    map_put(&l->formulas, text, NULL, first);
    return first;
}

Names *library_names(Lower *l, const Names *outer) {
    Names *names = ARENA_NEW(l->arena, Names, 1);
    *names = outer ? *outer : NULL;
    return names;
}

void library_bind(Lower *l, Names *names, const char *name, Value value) {
    value.labels = NULL;
    *names = binding_new(l, *names, name, value);
}

/* Returns the statement after the definitions. */
static const AstStatement *define_all(Lower *l, Names *names, const AstStatement *statement) {
    for (; statement && statement->kind == AST_DEFINE; statement = statement->next) {
        Binding *binding = *names = binding_new(l, *names, statement->name, (Value){0});
        binding->lazy = statement->value;
        binding->home = names;
        binding->scope = l->at.scope;
    }
    return statement;
}

void library_define(Lower *l, Names *names, const char *definitions) {
    if (definitions) define_all(l, names, parsed(l, definitions));
}

Value library_formula(Lower *l, const Names *names, const char *formula, Span site) {
    Context outer = l->at;
    Names *own = library_names(l, names);
    const AstStatement *last = define_all(l, own, parsed(l, formula));
    l->at.bindings = *own;
    l->at.site = outer.in_library ? outer.site : site;
    l->at.in_library = l->at.unchecked = true;
    Value value = lower_any(l, last->value);
    l->at = outer;
    return value;
}

const Function *library_native(Lower *l, const NativeFunction *native) {
    static const char *const argument_names[FUNCTION_MAX_ARITY] = {"a", "b", "c"};
    Function *function = map_get(&l->functions, native, NULL);
    if (function) return function;
    function = ARENA_NEW(l->arena, Function, 1);
    function->native = native;
    map_put(&l->functions, native, NULL, function);
    Names *names = library_names(l, NULL);
    function->result = ir_variable(l->ir, RANGE_ANY);
    library_bind(l, names, "f", value_scalar(function->result));
    for (int i = 0; i < native->arity && i < FUNCTION_MAX_ARITY; i++) {
        function->arguments[i] = ir_variable(l->ir, RANGE_ANY);
        library_bind(l, names, argument_names[i], value_scalar(function->arguments[i]));
    }
    for (int i = 0; i < native->arity; i++)
        if (native->derivatives[i])
            function->partials[i] = library_formula(l, names, native->derivatives[i], l->at.site).body;
    return function;
}
