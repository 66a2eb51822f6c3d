/* A distribution with its arguments: their names and shapes. */
#include "compiler/lower/lower.h"

#include <string.h>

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

Names *use_bind(Lower *l, const Use *use, const Expr *indices, Value *rows) {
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
    Expr size = library_formula(l, use_bind(l, use, first, rows), distribution->size, use->span).body;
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
