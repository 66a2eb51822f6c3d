/* From unconstrained coordinates to values and back. Each element has a slot `u` for a coordinate; a
 * structure with fewer degrees of freedom uses the slots where `is_free` holds. */
#include "compiler/lower/lower.h"

#include <string.h>

typedef struct {
    const char *definitions, *value, *log_jacobian, *inverse, *is_free;
} Transform;

/* Bounds from the data may be infinite in some elements. */
static const Transform interval = {
    .definitions = "width = upper - lower",
    .value = "If(has_lower, If(has_upper, lower + width * Logistic(u), lower + Exp(u)), If(has_upper, upper "
             "- Exp(u), u))",
    .log_jacobian =
        "If(has_lower and has_upper, Log(width) + u - 2 * Softplus(u), If(has_lower or has_upper, u, 0))",
    .inverse =
        "If(has_lower, Log(x - lower) - If(has_upper, Log(upper - x), 0), If(has_upper, Log(upper - x), x))",
};

/* Each step takes a share of what is left below a finite upper bound. */
static const Transform ordered = {
    .definitions =
        "n = Length(x); first = Indices(n) == 1; left = CumSum(-Softplus(u)); back = n + 1 - Indices(n);"
        "before = Concat(lower, x[1:n-1]); after = Concat(x[2:n], upper)",
    .value = "If(has_upper, If(has_lower, lower - (upper - lower) * Expm1(left), upper - "
             "CumSum(Exp(u)[back])[back]),"
             " If(has_lower, lower + CumSum(Exp(u)), CumSum(If(first, u, Exp(u)))))",
    .log_jacobian = "If(has_lower and has_upper, Log(upper - lower) + left - Softplus(-u), If(has_lower or "
                    "has_upper, u, If(first, 0, u)))",
    .inverse = "If(has_upper, If(has_lower, Log(x - before) - Log(upper - x), Log(after - x)),"
               " If(first and not has_lower, x, Log(x - before)))",
};

/* Stick breaking, centred so that u = 0 gives equal shares. */
static const Transform simplex = {
    .definitions = "n = Length(x); k = Indices(n); a = u - Log(Max(n - k, 1));"
                   "log_x = Concat(0, CumSum(-Softplus(a)[1:n-1])) - If(k < n, Softplus(-a), 0)",
    .value = "Exp(log_x)",
    .log_jacobian = "log_x",
    .inverse = "Log(x) - Log(CumSum(x[n + 1 - k])[Max(n - k, 1)]) + Log(Max(n - k, 1))",
    .is_free = "k < n",
};

/* Canonical partial correlations Tanh(u), with c = Log(1 - Tanh(u)^2) (Lewandowski, Kurowicka and Joe 2009).
 */
#define CORRELATIONS                                                                        \
    "n = Rows(x); row = Columns(Indices(n)) @ Fill(1, 1, n); below = row > Transpose(row);" \
    "c = If(below, 2 * (Log(2) - u - Softplus(-2 * u)), 0);"                                \
    "factor = If(below or Identity(n), If(below, Tanh(u), 1) * Exp(c @ Above(n) / 2), 0);"  \
    "to_factor = c * (1 + (row - Transpose(row) - 1) / 2);"                                 \
    "inverse = Logit((1 + root / Sqrt(root^2 @ (1 - Above(n)))) / 2) / 2;"

static const Transform correlation_factor = {
    .definitions = CORRELATIONS "root = x",
    .value = "factor",
    .log_jacobian = "to_factor",
    .inverse = "inverse",
    .is_free = "below",
};

static const Transform correlation = {
    .definitions = CORRELATIONS "root = Cholesky(x)",
    .value = "If(Identity(n), 1, factor @ Transpose(factor))",
    .log_jacobian = "to_factor + c * (n - row) / 2",
    .inverse = "inverse",
    .is_free = "below",
};

static const Transform covariance = {
    .definitions = "n = Rows(x); factor = If(Above(n), 0, If(Identity(n), Exp(u), u)); root = Cholesky(x)",
    .value = "factor @ Transpose(factor)",
    .log_jacobian = "Log(2) + (n + 2 - Indices(n)) * Diag(u)",
    .inverse = "If(Identity(n), Log(root), root)",
    .is_free = "not Above(n)",
};

Value piece_load(Lower *l, const Piece *piece, Buffer *buffer) {
    return (Value){.shape = piece->positions.shape,
                   .body = buffer->size ? ir_load(l->ir, buffer, piece->positions.body) : l->ir->one};
}

static void store_where(Lower *l, const Piece *piece, Buffer *buffer, Value value, Value condition,
                        Role role) {
    Expr indices[FUNNEL_MAX_RANK];
    const Scope *scope = shape_loops(l, piece->positions.shape, l->at.scope, indices);
    scope = scope_guard(l->ir, scope, value_at(l, condition, indices));
    if (buffer->size)
        lower_emit(
            l,
            action_store(scope, buffer, value_at(l, piece->positions, indices), value_at(l, value, indices)),
            role, piece->symbol->variable, piece->span);
}

void piece_store(Lower *l, const Piece *piece, Buffer *buffer, Value value, Role role) {
    store_where(l, piece, buffer, value, value_scalar(l->ir->one), role);
}

void piece_cover(Lower *l, const Piece *piece, Value is_free, unsigned flags) {
    Expr indices[FUNNEL_MAX_RANK];
    const Scope *scope = shape_loops(l, piece->positions.shape, l->at.scope, indices);
    LIST_PUSH(l->arena, piece->symbol->covers,
              (Cover){scope, value_at(l, piece->positions, indices), value_at(l, is_free, indices),
                      piece->span, flags});
}

/* Returns the value's general element. */
static Expr apply(Lower *l, const Piece *piece, const Transform *transform, Names *names, const char *words) {
    Ir *ir = l->ir;
    Variable *variable = piece->symbol->variable;
    Value u = piece_load(l, piece, variable->slots[SLOT_COORDINATE]),
          x = piece_load(l, piece, variable->buffer);
    Value value = u, inverse = x, is_free = value_scalar(ir->one);
    if (transform) {
        library_bind(l, names, "u", u);
        library_bind(l, names, "x", x);
        library_define(l, names, transform->definitions);
        value = library_formula(l, names, transform->value, piece->span);
        inverse = library_formula(l, names, transform->inverse, piece->span);
        is_free = transform->is_free ? library_formula(l, names, transform->is_free, piece->span) : is_free;
        Value jacobian = library_formula(l, names, transform->log_jacobian, piece->span);
        Expr indices[FUNNEL_MAX_RANK];
        jacobian.shape = jacobian.shape.rank ? jacobian.shape : x.shape;
        const Scope *scope = shape_loops(l, jacobian.shape, l->at.scope, indices);
        lower_term(l, (Term){.scope = scope,
                             .value = value_at(l, jacobian, indices),
                             .role = piece->role,
                             .owner = variable,
                             .span = piece->span});
    }
    piece_store(l, piece, variable->buffer, value, piece->role);
    store_where(l, piece, variable->slots[SLOT_NEW_COORDINATE], inverse, is_free,
                piece->role == ROLE_PLAIN ? ROLE_PLAIN_INVERSE : ROLE_INVERSE);
    piece_cover(l, piece, is_free, piece->flags | ELEMENT_UNKNOWN);
    variable->support =
        !variable->support || !strcmp(variable->support, words) ? words : "supports that differ by element";
    return value.body;
}

static Names *bound_names(Lower *l, Expr lower, Expr upper) {
    Ir *ir = l->ir;
    Names *names = library_names(l, NULL);
    library_bind(l, names, "lower", value_scalar(lower));
    library_bind(l, names, "upper", value_scalar(upper));
    library_bind(l, names, "has_lower",
                 value_scalar(ir_is_data(lower) ? ir_lt(ir, ir_constant(ir, -INFINITY), lower) : ir->one));
    library_bind(l, names, "has_upper",
                 value_scalar(ir_is_data(upper) ? ir_lt(ir, upper, ir_constant(ir, INFINITY)) : ir->one));
    return names;
}

static const char *bound_words(Lower *l, Expr bound) {
    return !ir_is_constant(bound) ? "a bound that varies"
           : isinf(bound->number) ? bound->number < 0 ? "-Inf" : "Inf"
                                  : arena_format(l->arena, "%g", bound->number);
}

Expr transform_interval(Lower *l, const Piece *piece, Expr lower, Expr upper) {
    if (ir_is(lower, -INFINITY) && ir_is(upper, INFINITY)) return apply(l, piece, NULL, NULL, "real");
    return apply(l, piece, &interval, bound_names(l, lower, upper),
                 arena_format(l->arena, "in (%s, %s)", bound_words(l, lower), bound_words(l, upper)));
}

void transform_structure(Lower *l, const Piece *piece, Support support) {
    static const Transform *const transforms[] = {[SUPPORT_SIMPLEX] = &simplex,
                                                  [SUPPORT_CORRELATION] = &correlation,
                                                  [SUPPORT_CORRELATION_FACTOR] = &correlation_factor,
                                                  [SUPPORT_COVARIANCE] = &covariance};
    apply(l, piece, transforms[support], library_names(l, NULL), support_words(support));
}

void transform_declared(Lower *l, Symbol *symbol, Range prior) {
    Ir *ir = l->ir;
    AstConstraint constraint = symbol->declaration->constraint;
    Shape shape = symbol_shape(l, symbol, 0);
    int outer = shape.rank - (constraint != AST_INTERVAL);
    if (outer < 0)
        lower_fail(l, symbol->span,
                   arena_format(l->arena, "give its size, as in `param %s[3]`", symbol->name),
                   "`%s` must be a vector", symbol->name);
    Expr indices[FUNNEL_MAX_RANK], bounds[2] = {ir_constant(ir, prior.lower), ir_constant(ir, prior.upper)};
    l->at.scope = shape_loops(l, shape_slice(shape, 0, outer), NULL, indices);
    Value positions = shape_positions(l, shape);
    Piece piece = {symbol, value_row(l, positions, indices, outer), symbol->span, ROLE_TRANSFORM, 0};
    for (int i = 0; i < 2 && constraint == AST_INTERVAL; i++) {
        Value pair[2] = {positions, symbol->declared_bounds[i]};
        if (values_align(l, pair, 2, symbol->span).rank != shape.rank)
            lower_fail(l, symbol->span, NULL, "`%s` is a scalar, but its bound is %s", symbol->name,
                       shape_text(l, pair[1].shape));
        bounds[i] = ir_op(ir, i ? OP_MIN : OP_MAX, value_at(l, pair[1], indices), bounds[i], NULL);
    }
    Names *names = bound_names(l, bounds[0], bounds[1]);
    library_bind(l, names, "x", piece_load(l, &piece, symbol->variable->buffer));
    static const char *const conditions[] = {[AST_INTERVAL] = "lower <= x and x <= upper",
                                             [AST_ORDERED] = "n = Length(x); x[1:n-1] <= x[2:n]",
                                             [AST_SIMPLEX] = IS_SIMPLEX};
    lower_term(l,
               (Term){.value = ir->zero,
                      .valid = value_all(l, library_formula(l, names, conditions[constraint], symbol->span)),
                      .role = ROLE_SUPPORT,
                      .owner = symbol->variable,
                      .span = symbol->span});
    check_require(l, (Shape){0},
                  (Check){.condition = ir_is_data(bounds[0]) && ir_is_data(bounds[1])
                                           ? ir_lt(ir, bounds[0], bounds[1])
                                           : ir->one,
                          .span = symbol->span,
                          .message = "the bounds leave no room: they run from $ to $",
                          .values = {bounds[0], bounds[1]}});
    if (constraint == AST_INTERVAL)
        transform_interval(l, &piece, bounds[0], bounds[1]);
    else if (constraint == AST_ORDERED)
        apply(l, &piece, &ordered, names, "ordered");
    else
        transform_structure(l, &piece, SUPPORT_SIMPLEX);
    l->at.scope = NULL;
    l->graph->has_constraints = true;
}
