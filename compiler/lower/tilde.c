/* `x ~ D(..)`: a likelihood for data, a prior for a parameter, and both for data with missing cells. */
#include "compiler/lower/lower.h"

#include <string.h>

/* Enters a loop over the batch, and names its indices for messages. */
static Instance enter_batch(Lower *l, const Use *use, Expr *indices) {
    l->at.scope = shape_loops(l, use->batch, l->at.scope, indices);
    for (int i = 0; i < use->batch.rank; i++) {
        NamedValue named = {use->batch.rank > 1 ? arena_format(l->arena, "index %d =", i + 1) : "element",
                            ir_plus(l->ir, indices[i], 1)};
        map_put(&l->loop_names, indices[i], NULL, arena_copy(l->arena, &named, 1, sizeof named));
    }
    return instance_at(l, use, indices);
}

static Term density_term(Lower *l, const Instance *instance, Value x, Expr valid) {
    Term term = {.value = instance_log_density(l, instance, x), .valid = valid, .span = instance->use->span};
    if (!x.shape.rank) LIST_PUSH(l->arena, term.shown, (NamedValue){"the value", x.body});
    LIST_EACH (argument, instance->shown) {
        LIST_PUSH(l->arena, term.shown, *argument);
    }
    return term;
}

static void observe(Lower *l, const Instance *instance, Value x, Span span) {
    Expr valid = instance_valid(l, instance), indices[FUNNEL_MAX_RANK];
    Term term = density_term(l, instance, x, ir_and(l->ir, valid, instance_supports(l, instance, x, &span)));
    term.kind = TERM_LIKELIHOOD;
    term.subject = instance->use->subject;
    term.is_observation = true;
    lower_term(l, term);
    const Scope *scope = shape_loops(l, x.shape, l->at.scope, indices);
    if (ir_is_data(x.body))
        LIST_PUSH(l->arena, l->graph->observed, (Observed){scope, value_at(l, x, indices)});
}

void lower_observation(Lower *l, Value x, Span span, Use use) {
    const Scope *outer = l->at.scope;
    Expr indices[FUNNEL_MAX_RANK];
    use_fit(l, &use, lower_outcome(l, x, span, use.distribution).shape, span);
    Instance instance = enter_batch(l, &use, indices);
    observe(l, &instance, value_row(l, x, indices, x.shape.rank - use.distribution->rank), span);
    l->at.scope = outer;
}

static Range bound_range(Lower *l, Expr bound) {
    return ir_is_data(bound) && !(bound->reads & READS_PENDING) ? interp_range(l->ir, l->at.scope, bound)
                                                                : bound->range;
}

static void note_bounds(Lower *l, Symbol *symbol, const Instance *instance) {
    Range range = {bound_range(l, instance->lower).lower, bound_range(l, instance->upper).upper, true, false};
    symbol->prior_bounds = range_union(symbol->prior_bounds, range);
    symbol->variable->range = symbol->prior_bounds;
}

static void prior(Lower *l, Piece piece, const Instance *instance) {
    Ir *ir = l->ir;
    Symbol *symbol = piece.symbol;
    Variable *variable = symbol->variable;
    Support support = instance->use->distribution->support;
    const AstStatement *declaration = symbol->kind == SYMBOL_PARAMETER ? symbol->declaration : NULL;
    bool constrained = declaration && declaration->constraint != AST_UNCONSTRAINED;
    if (constrained && symbol->discrete)
        lower_fail(l, piece.span, "truncate the prior, with `in (a, b)` after it",
                   "the discrete `%s` cannot have a declared constraint", symbol->name);
    Value x = piece_load(l, &piece, variable->buffer);
    Expr valid = instance_valid(l, instance), inside = instance_supports(l, instance, x, NULL);
    Term term = density_term(l, instance, x, valid);
    term.owner = variable;
    draw_lower(l, &piece, instance, valid);
    if (constrained || symbol->discrete) {
        note_bounds(l, symbol, instance);
        piece_cover(l, &piece, value_scalar(ir->one),
                    constrained ? ELEMENT_PRIOR : ELEMENT_PRIOR | ELEMENT_UNKNOWN);
        term.valid = ir_and(ir, valid, inside);
        lower_term(l, term);
        return;
    }
    lower_term(l, (Term){.value = ir->zero,
                         .valid = inside,
                         .role = ROLE_SUPPORT,
                         .owner = variable,
                         .span = piece.span,
                         .shown = term.shown});
    if (site_applies(instance)) {
        site_lower(l, &piece, instance, valid);
        piece.role = ROLE_PLAIN;
        term.role = ROLE_CENTRED;
    }
    piece.flags |= ELEMENT_PRIOR | (piece.role == ROLE_PLAIN ? ELEMENT_SITE : 0);
    if (support == SUPPORT_REAL)
        term.own_value = transform_interval(l, &piece, instance->lower, instance->upper);
    else
        transform_structure(l, &piece, support);
    term.own_load = support == SUPPORT_REAL && !x.shape.rank ? x.body : NULL;
    lower_term(l, term);
}

static bool ends_with_shape(Shape shape, Shape end) {
    return shape.rank >= end.rank &&
           !memcmp(shape.dims + shape.rank - end.rank, end.dims, end.rank * sizeof(Expr));
}

/* The dimensions that the distribution adds to those of the indices. */
static Shape trailing_shape(Lower *l, const Use *use, Shape selected, Span span) {
    Shape core = use_core(l, use);
    if (core.rank < 0 || (!use->batch.rank && ends_with_shape(selected, core))) return (Shape){0};
    if (!use->batch.rank) return core;
    Shape whole = shape_join(l, use->batch, core, span);
    return selected.rank < whole.rank ? shape_slice(whole, selected.rank, whole.rank - selected.rank)
                                      : (Shape){0};
}

static bool has_open_range(const AstExpr *target) {
    for (; target->kind == AST_INDEX; target = target->left)
        for (const AstExpr *index = target->arguments; index; index = index->next)
            if (index->kind == AST_RANGE && !index->right) return true;
    return false;
}

/* The places of the elements on the left. An undeclared parameter grows to hold them. */
static Value target_positions(Lower *l, Symbol *symbol, const AstExpr *target, const Use *use) {
    bool sized = symbol->kind == SYMBOL_DATA ||
                 (symbol->declaration && symbol->declaration->target->kind == AST_INDEX);
    int count = target_index_count(target);
    bool peeks = sized || (has_open_range(target) && (symbol->assumed.known || symbol->found.known));
    Shape shape = peeks ? symbol_shape(l, symbol, count < FUNNEL_MAX_RANK ? count : 0) : (Shape){0};
    Selection selection = selection_read(l, target, peeks ? &shape : NULL);
    selection_extend(l, &selection,
                     sized ? shape_slice(shape, count, shape.rank - count)
                           : trailing_shape(l, use, selection.shape, target->span),
                     target->span);
    Extent extent = selection_extent(l, &selection);
    if (!sized) {
        symbol_grow(l, symbol, extent, target->span);
        shape = symbol_shape(l, symbol, 0);
        if (shape.rank != selection.count)
            lower_fail(l, target->span, NULL, "the shape of `%s` is not settled", symbol->name);
    }
    selection_check(l, &selection, shape, arena_format(l->arena, "`%s`", symbol->name));
    symbol_variable(l, symbol);
    return selection_apply(l, &selection, shape_positions(l, shape));
}

/* A row with some cells missing is an observation whose other cells are unknowns. */
static void impute_within_rows(Lower *l, Piece piece, const Instance *instance, Value missing, Value x) {
    const Distribution *distribution = instance->use->distribution;
    if (distribution->support != SUPPORT_REAL) {
        check_no_missing(l, l->at.scope, value_reduce(l, OP_SUM, x), piece.span);
        observe(l, instance, x, piece.span);
        return;
    }
    Expr indices[FUNNEL_MAX_RANK];
    x.body =
        ir_select(l->ir, missing.body, piece_load(l, &piece, piece.symbol->variable->buffer).body, x.body);
    observe(l, instance, x, piece.span);
    l->at.scope = shape_loops(l, x.shape, l->at.scope, indices);
    l->at.scope = scope_guard(l->ir, l->at.scope, value_at(l, missing, indices));
    piece.positions = value_scalar(value_at(l, piece.positions, indices));
    transform_interval(l, &piece, instance->lower, instance->upper);
}

static void impute(Lower *l, Piece piece, const Instance *instance) {
    Ir *ir = l->ir;
    Symbol *symbol = piece.symbol;
    const Scope *scope = l->at.scope;
    Value missing = piece_load(l, &piece, symbol->imputed), x = piece_load(l, &piece, symbol->column);
    Expr count = value_reduce(l, OP_SUM, missing), all = ir_eq(ir, count, shape_size(l, x.shape));
    l->at.scope = scope_guard(ir, scope, ir_not(ir, count));
    if (scope_volume(l->at.scope) > 0) observe(l, instance, x, piece.span);
    l->at.scope = scope_guard(ir, scope, all);
    prior(l, piece, instance);
    l->at.scope = scope_guard(ir, scope, ir_and(ir, count, ir_not(ir, all)));
    if (x.shape.rank && scope_volume(l->at.scope) > 0) impute_within_rows(l, piece, instance, missing, x);
}

void lower_tilde(Lower *l, const AstExpr *tilde) {
    const AstExpr *target = tilde->left, *name = target_name(target);
    Symbol *symbol = binding_find(l->at.bindings, name->text) ? NULL : symbol_find(l, name->text);
    Use use = use_read(l, tilde->right, tilde->right->arguments, tilde->arguments);
    use.span = tilde->span;
    if (symbol) suspect_check_use(l, symbol, target->span);
    use.subject = symbol ? symbol->name : name->text;
    if (!symbol || (symbol->kind != SYMBOL_PARAMETER && !symbol->imputed)) {
        l->at.range_hint = symbol && symbol->kind == SYMBOL_DEFINED
                               ? "a name is either defined or a parameter; for fixed and free elements, join "
                                 "them, as in `v = Concat(0, free)`"
                               : NULL;
        Value x = lower_any(l, target);
        l->at.range_hint = NULL;
        if (!ir_is_data(x.body))
            lower_fail(l, target->span,
                       "put the prior on the parameters themselves; to add a density with no Jacobian, write "
                       "`logprior LogPdf(x, D(..))`",
                       "%s is defined from unknowns, so it cannot stand left of `~`",
                       lower_text(l, target->span));
        lower_observation(l, x, target->span, use);
        return;
    }
    if (symbol->imputed) lower_outcome(l, symbol->data, target->span, use.distribution);
    Value positions = target_positions(l, symbol, target, &use);
    int rank = use.distribution->rank;
    if (use_fit(l, &use, positions.shape, target->span).rank != positions.shape.rank - rank)
        lower_fail(l, target->span, NULL,
                   "the shapes do not match: %s is %s, and the arguments of `%s` are %s",
                   lower_text(l, target->span), shape_text(l, positions.shape), use.distribution->name,
                   shape_text(l, use.batch));
    const Scope *outer = l->at.scope;
    Expr indices[FUNNEL_MAX_RANK];
    Instance instance = enter_batch(l, &use, indices);
    Piece piece = {symbol, value_row(l, positions, indices, use.batch.rank), target->span, ROLE_TRANSFORM, 0};
    if (symbol->imputed)
        impute(l, piece, &instance);
    else
        prior(l, piece, &instance);
    l->at.scope = outer;
}
