/* One term of a distribution: its conditions, its density and its tails. */
#include "compiler/lower/lower.h"

#include <string.h>

Value instance_formula(Lower *l, const Instance *instance, const char *formula, const Value *x) {
    Names *names = library_names(l, instance->names);
    if (x) library_bind(l, names, "x", *x);
    return library_formula(l, names, formula, instance->use->span);
}

static Expr own_bound(Lower *l, const Instance *instance, const char *formula, double otherwise) {
    return formula ? instance_formula(l, instance, formula, NULL).body : ir_constant(l->ir, otherwise);
}

Instance instance_at(Lower *l, const Use *use, const Expr *indices) {
    Ir *ir = l->ir;
    Value rows[ARGUMENT_SLOTS];
    Instance instance = {use, use_bind(l, use, indices, rows),
                         .cuts = {rows[LOWER_BOUND].body, rows[UPPER_BOUND].body}};
    for (int i = 0; i < use->count; i++)
        if (!rows[i].shape.rank)
            LIST_PUSH(l->arena, instance.shown,
                      (NamedValue){arena_format(l->arena, "%s =", use->spellings[i]->name), rows[i].body});
    if (use->distribution->support == SUPPORT_WHOLE) {
        instance.cuts[0] = ir_neg(ir, ir_floor(ir, ir_neg(ir, instance.cuts[0])));
        instance.cuts[1] = ir_floor(ir, instance.cuts[1]);
    }
    instance.lower =
        ir_max(ir, own_bound(l, &instance, use->distribution->lower, -INFINITY), instance.cuts[0]);
    instance.upper =
        ir_min(ir, own_bound(l, &instance, use->distribution->upper, INFINITY), instance.cuts[1]);
    return instance;
}

/* Checks a condition now if it is on data, and otherwise hands it back. */
static Expr require(Lower *l, Value condition, Check check) {
    if (!check.message || !ir_is_data(condition.body) || l->at.unchecked) return value_all(l, condition);
    check.condition = value_all(l, condition);
    check_require(l, (Shape){0}, check);
    return l->ir->one;
}

Expr instance_valid(Lower *l, const Instance *instance) {
    Ir *ir = l->ir;
    const Use *use = instance->use;
    Expr valid = ir->one;
    for (int i = 0; i < use->count; i++) {
        const Spelling *spelling = use->spellings[i];
        Value given = binding_find(*instance->names, spelling->name)->value;
        if (!spelling->valid ||
            (given.simplex == given.body && spelling->rank == 1 && !strcmp(spelling->name, "p")))
            continue;
        Value condition = instance_formula(l, instance, spelling->valid, NULL);
        if (condition.body == ir->one) continue;
        Check check = {.span = use->spans[i],
                       .subject = given.shape.rank ? NULL : given.body,
                       .values = {given.shape.rank ? NULL : given.body},
                       .message = arena_format(l->arena, "the argument `%s` of `%s` must be %s%s",
                                               spelling->name, use->distribution->name, spelling->requirement,
                                               given.shape.rank ? "" : ", but it is $")};
        valid = ir_and(ir, valid, require(l, condition, check));
    }
    if (use->truncated) {
        Expr ordered = ir_op(ir, use->distribution->support == SUPPORT_WHOLE ? OP_LE : OP_LT, instance->lower,
                             instance->upper, NULL);
        Check check = {.span = use->spans[LOWER_BOUND],
                       .values = {instance->lower, instance->upper},
                       .message = "the truncation leaves nothing: it runs from $ to $"};
        valid = ir_and(ir, valid, require(l, value_scalar(ordered), check));
    }
    return valid;
}

static const struct {
    const char *condition, *words;
} structures[] = {
    [SUPPORT_SIMPLEX] = {IS_SIMPLEX, "shares that sum to 1"},
    [SUPPORT_CORRELATION] = {"IsCovariance(x) and Abs(Diag(x) - 1) < 1e-6", "a correlation matrix"},
    [SUPPORT_CORRELATION_FACTOR] = {"IsFactor(x) and Abs(x^2 @ Fill(1, Rows(x)) - 1) < 1e-6",
                                    "the Cholesky factor of a correlation matrix"},
    [SUPPORT_COVARIANCE] = {"IsCovariance(x)", "a symmetric, positive definite matrix"},
};

const char *support_words(Support support) {
    return structures[support].words;
}

/* If `checked` is given, data that is outside is an error there. */
Expr instance_supports(Lower *l, const Instance *instance, Value x, const Span *checked) {
    Ir *ir = l->ir;
    const Distribution *distribution = instance->use->distribution;
    bool wraps = distribution->periodic && !instance->use->truncated;
    Expr lower = wraps ? instance->cuts[0] : instance->lower,
         upper = wraps ? instance->cuts[1] : instance->upper;
    const char *structure = structures[distribution->support].condition;
    Value one = value_scalar(ir->one);
    struct {
        Value condition;
        const char *words;
        Expr bound;
    } parts[] = {
        {{.shape = x.shape, .body = ir_is(lower, -INFINITY) ? ir->one : ir_le(ir, lower, x.body)},
         "nothing below $",
         lower},
        {{.shape = x.shape, .body = ir_is(upper, INFINITY) ? ir->one : ir_le(ir, x.body, upper)},
         "nothing above $",
         upper},
        {{.shape = x.shape,
          .body = ir_is_data(x.body) ? ir_lt(ir, ir_abs(ir, x.body), ir_constant(ir, INFINITY)) : ir->one},
         "finite numbers",
         NULL},
        {{.shape = x.shape,
          .body = distribution->support == SUPPORT_WHOLE ? ir_eq(ir, ir_floor(ir, x.body), x.body) : ir->one},
         "whole numbers",
         NULL},
        {structure ? instance_formula(l, instance, structure, &x) : one,
         structures[distribution->support].words, NULL},
        {distribution->possible ? instance_formula(l, instance, distribution->possible, &x) : one, NULL,
         NULL},
    };
    Expr inside = ir->one;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        Check check = {.subject = x.shape.rank ? NULL : x.body};
        if (checked && parts[i].condition.body != ir->one) {
            const char *words = parts[i].words
                                    ? parts[i].words
                                    : arena_format(l->arena, "only x for which %s", distribution->possible);
            check.span = *checked;
            check.message =
                arena_format(l->arena, "%s %s: `%s` allows %s", lower_text(l, *checked),
                             x.shape.rank ? "is outside the support" : "is $, which is outside the support",
                             distribution->name, words);
            check.hint = "mend the data, or choose a distribution that allows it";
            check.values[0] = check.subject;
            check.values[check.subject != NULL] = parts[i].bound;
        }
        inside = ir_and(ir, inside, require(l, parts[i].condition, check));
    }
    return inside;
}

/* The formulas hold within the support only. */
static Expr tail(Lower *l, const Instance *instance, Quantity quantity, Expr x) {
    Ir *ir = l->ir;
    const Distribution *distribution = instance->use->distribution;
    bool is_cdf = quantity == QUANTITY_CDF, whole = distribution->support == SUPPORT_WHOLE;
    Expr none = ir_constant(ir, -INFINITY), lower = own_bound(l, instance, distribution->lower, -INFINITY);
    Expr upper = own_bound(l, instance, distribution->upper, INFINITY);
    Expr below = ir_op(ir, whole ? OP_LT : OP_LE, x, lower, NULL), above = ir_le(ir, upper, x);
    below = ir_is(lower, -INFINITY) && ir_is_active(x) ? ir->zero : below;
    above = ir_is(upper, INFINITY) && ir_is_active(x) ? ir->zero : above;
    Value at = value_scalar(whole ? ir_floor(ir, x) : x);
    Expr inside =
        below == ir->one || above == ir->one
            ? none
            : instance_formula(l, instance, is_cdf ? distribution->log_cdf : distribution->log_ccdf, &at)
                  .body;
    return ir_select(ir, below, is_cdf ? none : ir->zero,
                     ir_select(ir, above, is_cdf ? ir->zero : none, inside));
}

/* Of the truncation's interval, from the smaller tail. */
static Expr log_mass(Lower *l, const Instance *instance) {
    Expr before =
        ir_plus(l->ir, instance->cuts[0], instance->use->distribution->support == SUPPORT_WHOLE ? -1 : 0);
    Expr last = instance->cuts[1];
    Expr cdf[2] = {tail(l, instance, QUANTITY_CDF, before), tail(l, instance, QUANTITY_CDF, last)};
    Expr ccdf[2] = {tail(l, instance, QUANTITY_CCDF, before), tail(l, instance, QUANTITY_CCDF, last)};
    if (ir_is(cdf[0], -INFINITY) || ir_is(ccdf[1], -INFINITY))
        return ir_is(cdf[0], -INFINITY) ? cdf[1] : ccdf[0];
    Expr from_below = ir_lt(l->ir, cdf[1], ccdf[0]);
    Names *names = library_names(l, NULL);
    library_bind(l, names, "outer", value_scalar(ir_select(l->ir, from_below, cdf[1], ccdf[0])));
    library_bind(l, names, "inner", value_scalar(ir_select(l->ir, from_below, cdf[0], ccdf[1])));
    return library_formula(l, names, "outer + If(inner > -Inf, Log1mExp(inner - outer), 0)",
                           instance->use->span)
        .body;
}

Expr instance_log_density(Lower *l, const Instance *instance, Value x) {
    Value density = instance_formula(l, instance, instance->use->distribution->log_density, &x);
    return instance->use->truncated ? ir_sub(l->ir, density.body, log_mass(l, instance)) : density.body;
}

Value lower_quantity(Lower *l, Quantity quantity, const AstExpr *variable, Use use) {
    Ir *ir = l->ir;
    const Distribution *distribution = use.distribution;
    if (quantity != QUANTITY_DENSITY && !distribution->log_cdf)
        lower_fail(l, use.span, NULL, "`%s` has no tail functions", distribution->name);
    Value x = lower_outcome(l, lower_any(l, variable), variable->span, distribution);
    if (l->fbm && !strcmp(distribution->name, "Bernoulli")) x.body = ir_ne(ir, x.body, ir->zero);
    Shape batch = use_fit(l, &use, x.shape, variable->span);
    Context outer = l->at;
    Expr indices[FUNNEL_MAX_RANK];
    l->at.scope = shape_loops(l, batch, outer.scope, indices);
    l->at.unchecked |= outer.arm || l->fbm;
    Instance instance = instance_at(l, &use, indices);
    x = value_row(l, x, indices, x.shape.rank - distribution->rank);
    Expr valid = instance_valid(l, &instance), result;
    if (quantity == QUANTITY_DENSITY) {
        valid = ir_and(ir, valid, instance_supports(l, &instance, x, NULL));
        result = instance_log_density(l, &instance, x);
    } else {
        result = tail(l, &instance, quantity, x.body);
    }
    l->at = outer;
    return value_over(l, batch, indices, ir_select(ir, valid, result, ir_constant(ir, -INFINITY)));
}

Value lower_outcome(Lower *l, Value x, Span span, const Distribution *distribution) {
    bool is_ordinal = !strcmp(distribution->name, "OrderedLogistic");
    if (x.labels && is_ordinal && !x.labels->ordered)
        lower_fail(l, span,
                   arena_format(l->arena,
                                "give their order, as in `data %s levels (\"low\", \"mid\", \"high\")`",
                                x.labels->name),
                   "`%s` holds text, whose order is not known", x.labels->name);
    if (!is_ordinal && strcmp(distribution->name, "Categorical") != 0) require_numbers(l, x, span);
    return x;
}
