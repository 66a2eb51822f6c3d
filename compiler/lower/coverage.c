/* Finds which elements of an unknown its statements reach, and gives the rest a flat prior or an error. */
#include "compiler/lower/lower.h"

typedef struct {
    Lower *l;
    Variable *variable;
    const Cover *cover;
} Marking;

static bool mark(void *context, const double *values) {
    const Marking *marking = context;
    size_t element = (size_t)values[0];
    unsigned flags = marking->cover->flags;
    unsigned char *own = &marking->variable->elements[element];
    if (*own & flags & (ELEMENT_PRIOR | ELEMENT_UNKNOWN))
        lower_fail(marking->l, marking->cover->span,
                   "an unknown has one `~`; `logprior` and `loglik` add further terms", "`%s` has two priors",
                   variable_element_name(marking->l->arena, marking->variable, element, false));
    *own |= flags | (flags & ELEMENT_UNKNOWN && values[1] != 0 ? ELEMENT_FREE : 0);
    return true;
}

static void mark_covers(Lower *l, Symbol *symbol) {
    LIST_EACH (cover, symbol->covers) {
        if (symbol->variable->size)
            interp_visit(l->ir, cover->scope,
                         (Visit){mark, &(Marking){l, symbol->variable, cover},
                                 (Expr[]){cover->index, cover->is_free}, 2});
    }
    symbol->covers.count = 0;
}

static Buffer *mask_of(Lower *l, const Variable *variable, unsigned flag) {
    Buffer *mask = ir_static(l->ir, "mask", variable->size);
    for (size_t i = 0; i < variable->size; i++) mask->values[i] = (variable->elements[i] & flag) != 0;
    ir_seal(mask);
    return mask;
}

static void make_rest_flat(Lower *l, Symbol *symbol) {
    Ir *ir = l->ir;
    const Scope *all = scope_loop(ir, NULL, ir_constant(ir, (double)symbol->variable->size));
    l->at.scope = scope_guard(
        ir, all, ir_not(ir, ir_load(ir, mask_of(l, symbol->variable, ELEMENT_UNKNOWN), all->var)));
    Piece piece = {symbol, value_scalar(all->var), symbol->span, ROLE_TRANSFORM, 0};
    transform_interval(l, &piece, ir_constant(ir, -INFINITY), ir_constant(ir, INFINITY));
    l->at.scope = NULL;
}

static bool settle_imputed(Lower *l, Symbol *symbol) {
    Buffer *mask = mask_of(l, symbol->variable, ELEMENT_UNKNOWN);
    for (size_t i = 0; i < mask->size; i++)
        if (mask->values[i] != symbol->imputed->values[i]) {
            symbol->imputed = mask->range.upper > 0 ? mask : NULL;
            return false;
        }
    return true;
}

bool coverage_settle(Lower *l, Symbol *symbol) {
    if (symbol->kind != SYMBOL_PARAMETER && !symbol->imputed) return true;
    bool declared = symbol->kind == SYMBOL_PARAMETER && (symbol->declaration || symbol->implicit);
    if (symbol->kind == SYMBOL_PARAMETER && !symbol->used.known && !symbol->found.known)
        return true; /* it stands only in a branch that the data rules out */
    Variable *variable = symbol_variable(l, symbol);
    variable->elements = ARENA_NEW(l->arena, unsigned char, variable->size);
    variable->reported = symbol->reported || symbol->imputed;
    mark_covers(l, symbol);
    size_t bare = 0;
    while (bare < variable->size && variable->elements[bare] & ELEMENT_PRIOR) bare++;
    if (symbol->imputed) {
        for (size_t i = 0; i < variable->size; i++)
            variable->cannot_be_drawn |=
                (variable->elements[i] & (ELEMENT_UNKNOWN | ELEMENT_PRIOR)) == ELEMENT_UNKNOWN;
        return settle_imputed(l, symbol);
    }
    variable->flat = bare < variable->size;
    if (variable->flat && (!declared || symbol->discrete))
        lower_fail(l, symbol->span,
                   symbol->discrete
                       ? NULL
                       : "give it a `~`, or declare the array with `param` to make such elements flat",
                   "`%s` has no prior", variable_element_name(l->arena, variable, bare, false));
    if (symbol->declaration && symbol->declaration->constraint != AST_UNCONSTRAINED)
        transform_declared(l, symbol, variable->flat || !variable->size ? RANGE_ANY : symbol->prior_bounds);
    else if (variable->flat)
        make_rest_flat(l, symbol);
    mark_covers(l, symbol);
    return true;
}
