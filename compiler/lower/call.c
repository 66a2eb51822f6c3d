/* Calls: of built-in functions, of the model's own, and of distributions as energies. */
#include "compiler/lower/lower.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Primitive *primitive;
    const NativeFunction *native;
    const FormulaFunction *formula;
    int arity;
} Callee;

#define MATCHES(entry) \
    ((internal || !(entry).internal) && (entry).name[0] == name[0] && !strcmp((entry).name, name))

static Callee callee_find(const char *name, bool internal) {
    for (size_t i = 0; i < primitive_count; i++)
        if (MATCHES(primitives[i]))
            return (Callee){.primitive = &primitives[i], .arity = primitives[i].arity};
    for (size_t i = 0; i < native_function_count; i++)
        if (MATCHES(native_functions[i]))
            return (Callee){.native = &native_functions[i], .arity = native_functions[i].arity};
    Callee callee = {0};
    for (size_t i = 0; i < formula_function_count && !callee.formula; i++)
        callee.formula = MATCHES(formula_functions[i]) ? &formula_functions[i] : NULL;
    while (callee.formula && callee.arity < FUNCTION_MAX_ARITY && callee.formula->arguments[callee.arity])
        callee.arity++;
    return callee;
}

int builtin_arity(const char *name, bool internal) {
    return callee_find(name, internal).arity;
}

void builtin_names(Lower *l, void (*add)(Lower *, void *, const char *), void *context) {
    for (size_t i = 0; i < primitive_count; i++)
        if (!primitives[i].internal) add(l, context, primitives[i].name);
    for (size_t i = 0; i < native_function_count; i++)
        if (!native_functions[i].internal) add(l, context, native_functions[i].name);
    for (size_t i = 0; i < formula_function_count; i++)
        if (!formula_functions[i].internal) add(l, context, formula_functions[i].name);
    for (size_t i = 0; i < distribution_count(); i++) add(l, context, distribution_at(i)->name);
}

static size_t count_arguments(Lower *l, const AstExpr *call, int arity) {
    size_t count = 0;
    for (const AstExpr *argument = call->arguments; argument; argument = argument->next, count++)
        if (argument->keyword)
            lower_fail(l, argument->span, "only distributions take named arguments",
                       "`%s` has no argument `%s`", call->text, argument->keyword);
    if (arity < 0 ? !count : count != (size_t)arity)
        lower_fail(l, call->span, NULL, "`%s` takes %s%d argument%s, but is given %zu", call->text,
                   arity < 0 ? "at least " : "", abs(arity), abs(arity) == 1 ? "" : "s", count);
    return count;
}

static Value call_native(Lower *l, const NativeFunction *native, Value *arguments, Span span) {
    const Function *function = library_native(l, native);
    Value result = {.shape = values_align(l, arguments, native->arity, span)};
    Expr bodies[FUNCTION_MAX_ARITY];
    for (int i = 0; i < native->arity; i++) {
        bodies[i] = arguments[i].body;
        if (!native->derivatives[i] && ir_is_active(bodies[i]))
            lower_fail(l, span, NULL, "`%s` has no derivative by its argument %d", native->name, i + 1);
    }
    result.body = ir_native(l->ir, function, bodies);
    return result;
}

static Value call_own(Lower *l, const AstExpr *call) {
    const Symbol *symbol = symbol_resolve(l, call->text, call->span);
    const AstStatement *function = symbol->declaration;
    int arity = 0;
    for (const AstExpr *name = function->list; name; name = name->next) arity++;
    count_arguments(l, call, arity);
    Binding *bindings = NULL, *outer = l->at.bindings;
    const AstExpr *argument = call->arguments;
    for (const AstExpr *name = function->list; name && argument; name = name->next, argument = argument->next)
        bindings = binding_new(l, bindings, name->text, lower_any(l, argument));
    l->at.bindings = bindings;
    Value value = lower_any(l, function->value);
    l->at.bindings = outer;
    return value;
}

static Value call_distribution(Lower *l, const AstExpr *call) {
    int count = 0, arity = distribution_arity(distribution_find(call->text));
    for (const AstExpr *argument = call->arguments; argument; argument = argument->next) count++;
    if (!call->arguments || count != arity + 1)
        lower_fail(
            l, call->span,
            arena_format(l->arena, "write `x ~ %s(..)` or `LogPdf(x, %s(..))`", call->text, call->text),
            "as a term, `%s` takes the variable and %d argument%s", call->text, arity, arity == 1 ? "" : "s");
    Value value =
        lower_quantity(l, QUANTITY_DENSITY, call->arguments, use_read(l, call, call->arguments->next, NULL));
    value.body = ir_neg(l->ir, value.body);
    return value;
}

Value lower_call(Lower *l, const AstExpr *call) {
    Callee callee = callee_find(call->text, l->at.in_library);
    if (!callee.arity) return distribution_find(call->text) ? call_distribution(l, call) : call_own(l, call);
    size_t count = count_arguments(l, call, callee.arity), i = 0;
    const Primitive *primitive = callee.primitive;
    if (primitive && primitive->form) return primitive->form(l, call);
    double before = l->lengths;
    Value *arguments = ARENA_NEW(l->arena, Value, count);
    for (const AstExpr *argument = call->arguments; argument; argument = argument->next)
        arguments[i++] = primitive && primitive->takes_text && count == 1 ? lower_any(l, argument)
                                                                          : lower_expression(l, argument);
    if (strcmp(call->text, "Sum") != 0) lower_note_rule(l, before);
    if (primitive)
        return primitive->function ? primitive->function(l, arguments, count, call->span)
                                   : primitive_elementwise(l, primitive->op, arguments, count, call->span);
    if (callee.native) return call_native(l, callee.native, arguments, call->span);
    Names *names = library_names(l, NULL);
    for (i = 0; i < count; i++) library_bind(l, names, callee.formula->arguments[i], arguments[i]);
    bool normalises = !strcmp(call->text, "Softmax");
    if (normalises) require_rank(l, arguments[0], 1, 1, "a vector", call->span);
    Value result = library_formula(l, names, callee.formula->formula, call->span);
    result.simplex = normalises ? result.body : NULL;
    return result;
}
