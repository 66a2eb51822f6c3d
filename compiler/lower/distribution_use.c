/* A distribution with its arguments: their names, shapes and conditions, and its formulas. */
#include "compiler/lower/lower.h"

#include <string.h>

enum { LOWER_BOUND = DISTRIBUTION_MAX_ARGUMENTS, UPPER_BOUND, ARGUMENT_SLOTS };

int distribution_arity(const Distribution *distribution) {
    int count = 0;
    while (count < DISTRIBUTION_MAX_ARGUMENTS && distribution->arguments[count].spellings[0].name) count++;
    return count;
}

static const char *signature(Lower *l, const Distribution *distribution) {
    const char *text = "", *others = "";
    for (int i = 0; i < distribution_arity(distribution); i++) {
        const Spelling *spellings = distribution->arguments[i].spellings;
        text = arena_format(l->arena, "%s%s%s", text, i ? ", " : "", spellings[0].name);
        for (int k = 1; k < DISTRIBUTION_MAX_SPELLINGS && spellings[k].name; k++)
            others = arena_format(l->arena, "%s, or `%s=`", others, spellings[k].name);
    }
    return arena_format(l->arena, "write `%s(%s)`%s", distribution->name, text, others);
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* Stan's Normal takes a standard deviation and BUGS's a precision, so such a name is likely a slip. */
static void refuse_doubtful_variance(Lower *l, const AstExpr *argument) {
    static const char *const starts[] = {"sigma", "sd", "scale", "tau", "prec", "σ", "τ"};
    const AstExpr *name = target_name(argument);
    if (name->kind != AST_NAME || l->fbm || l->at.in_library || ends_with(name->text, "2") ||
        ends_with(name->text, "sq"))
        return;
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (!strncmp(name->text, starts[i], strlen(starts[i])))
            lower_fail(l, argument->span,
                       arena_format(l->arena, "say which you mean: `sd=%s`, `var=%s` or `prec=%s`",
                                    name->text, name->text, name->text),
                       "the second argument is the variance, but `%s` does not look like one", name->text);
}

static int place_argument(Lower *l, Use *use, const AstExpr *argument) {
    const Distribution *distribution = use->distribution;
    for (int i = 0; i < use->count; i++)
        for (int k = 0; k < DISTRIBUTION_MAX_SPELLINGS; k++) {
            const Spelling *spelling = &distribution->arguments[i].spellings[k];
            if (argument->keyword ? !spelling->name || strcmp(spelling->name, argument->keyword) != 0
                                  : use->spellings[i] != NULL)
                continue;
            if (use->spellings[i])
                lower_fail(l, argument->span, signature(l, distribution),
                           "`%s` gives the same argument as `%s`", spelling->name, use->spellings[i]->name);
            if (!argument->keyword && !strcmp(spelling->name, "var")) refuse_doubtful_variance(l, argument);
            use->spellings[i] = spelling;
            return i;
        }
    if (argument->keyword)
        lower_fail(l, argument->span, signature(l, distribution), "`%s` has no argument `%s`",
                   distribution->name, argument->keyword);
    lower_fail(l, argument->span, signature(l, distribution), "`%s` takes %d argument%s", distribution->name,
               use->count, use->count == 1 ? "" : "s");
}

static int batch_rank(const Use *use, int i) {
    int rank = use->arguments[i].shape.rank - (i < use->count ? use->spellings[i]->rank : 0);
    return rank > 0 ? rank : 0;
}

static void add_batch(Lower *l, Use *use, Shape batch, Span span) {
    if (use->batch.rank && batch.rank && !shape_agrees(l, use->batch, batch, span))
        lower_fail(l, span, "`~` pairs arrays element by element, and only a scalar pairs with any shape",
                   "the shapes do not match: %s here, and %s in the arguments of `%s`", shape_text(l, batch),
                   shape_text(l, use->batch), use->distribution->name);
    use->batch = use->batch.rank ? use->batch : batch;
}

Use use_read(Lower *l, const AstExpr *call, const AstExpr *first, const AstExpr *bounds) {
    const Distribution *distribution = distribution_find(call->text);
    Use use = {distribution, .span = call->span, .count = distribution_arity(distribution),
               .truncated = bounds};
    for (const AstExpr *argument = first; argument; argument = argument->next) {
        int i = place_argument(l, &use, argument), rank = use.spellings[i]->rank;
        use.arguments[i] = lower_expression(l, argument);
        use.spans[i] = argument->span;
        /* The formulas read a matrix several times. */
        if (rank == 2 && use.arguments[i].shape.rank >= 2 &&
            use.arguments[i].shape.dims[1]->range.upper > IR_UNROLL)
            use.arguments[i] =
                value_reused(l, use.arguments[i], 2 * (double)shape_room(l, use.arguments[i].shape));
        if (use.arguments[i].shape.rank < rank && !(rank == 1 && distribution->rank == 1))
            lower_fail(l, argument->span, NULL, "the argument `%s` of `%s` must be a %s, but this is %s",
                       use.spellings[i]->name, distribution->name, rank == 1 ? "vector" : "matrix",
                       shape_text(l, use.arguments[i].shape));
    }
    for (int i = 0; i < use.count; i++)
        if (!use.spellings[i])
            lower_fail(l, call->span, signature(l, distribution), "`%s` lacks its argument `%s`",
                       distribution->name, distribution->arguments[i].spellings[0].name);
    if (bounds && !distribution->log_cdf)
        lower_fail(l, bounds->span, NULL, "`%s` cannot be truncated", distribution->name);
    for (int i = LOWER_BOUND; i <= UPPER_BOUND; i++, bounds = bounds ? bounds->next : NULL) {
        use.arguments[i] = bounds ? lower_expression(l, bounds)
                                  : value_scalar(ir_constant(l->ir, i == LOWER_BOUND ? -INFINITY : INFINITY));
        use.spans[i] = bounds ? bounds->span : call->span;
    }
    for (int i = 0; i < ARGUMENT_SLOTS; i++)
        if (use.arguments[i].body)
            add_batch(l, &use, shape_slice(use.arguments[i].shape, 0, batch_rank(&use, i)), use.spans[i]);
    return use;
}

static Names *bind_arguments(Lower *l, const Use *use, const Expr *indices, Value *rows) {
    Names *names = library_names(l, NULL);
    for (int i = 0; i < use->count; i++) library_define(l, names, use->spellings[i]->defines);
    for (int i = 0; i < ARGUMENT_SLOTS; i++) {
        if (use->arguments[i].body) rows[i] = value_row(l, use->arguments[i], indices, batch_rank(use, i));
        if (i < use->count) library_bind(l, names, use->spellings[i]->name, rows[i]);
    }
    return names;
}

Shape use_core(Lower *l, const Use *use) {
    const Distribution *distribution = use->distribution;
    if (!distribution->rank) return (Shape){0};
    bool sized = false;
    Expr first[FUNNEL_MAX_RANK];
    Value rows[ARGUMENT_SLOTS];
    for (int i = 0; i < FUNNEL_MAX_RANK; i++) first[i] = l->ir->zero;
    for (int i = 0; i < use->count; i++) sized |= use->spellings[i]->rank && use->arguments[i].shape.rank;
    if (!sized && distribution->rank == 1) return (Shape){.rank = -1};
    Expr size = library_formula(l, bind_arguments(l, use, first, rows), distribution->size, use->span).body;
    if (!ir_is_data(size))
        lower_fail(l, use->span, NULL, "the size of `%s` must be known from the data", distribution->name);
    size = ir_max(l->ir, lower_whole(l, size, use->span, "a size"), l->ir->zero);
    return (Shape){distribution->rank, {size, size}};
}

Shape use_fit(Lower *l, Use *use, Shape x, Span span) {
    int rank = use->distribution->rank;
    Shape core = use_core(l, use);
    if (x.rank < rank ||
        (core.rank >= 0 && !shape_agrees(l, shape_slice(x, x.rank - rank, rank), core, span)))
        lower_fail(l, span, NULL, "`%s` gives %s, but %s is %s", use->distribution->name,
                   core.rank < 0 ? "a vector" : shape_text(l, core), lower_text(l, span), shape_text(l, x));
    for (int i = 0; i < use->count; i++)
        if (use->spellings[i]->rank == 1 && !use->arguments[i].shape.rank)
            use->arguments[i].shape = shape_slice(x, x.rank - 1, 1);
    add_batch(l, use, shape_slice(x, 0, x.rank - rank), span);
    return use->batch;
}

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
    Instance instance = {use, bind_arguments(l, use, indices, rows),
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
    [SUPPORT_SIMPLEX] = {"x >= 0 and Abs(Sum(x) - 1) < 1e-6", "shares that sum to 1"},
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
    l->at.unchecked |= outer.arm != NULL;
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
