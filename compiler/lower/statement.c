/* Statements: loops, branches, declarations and formulas. */
#include "compiler/lower/lower.h"

static const double MAX_PASSES_OF_LOOP = 2e9;

static void lower_block(Lower *l, const AstStatement *first);

static void lower_for(Lower *l, const AstStatement *statement) {
    Ir *ir = l->ir;
    const Symbol *symbol = symbol_find(l, statement->name);
    if ((symbol && !symbol->implicit) || binding_find(l->at.bindings, statement->name))
        lower_fail(l, statement->name_span, "give the loop another name", "`%s` already has a meaning",
                   statement->name);
    Expr first = lower_count(l, statement->lower, "the start of a loop"),
         last = lower_count(l, statement->upper, "the end of a loop");
    Expr count = ir_max(ir, ir_plus(ir, ir_sub(ir, last, first), 1), ir->zero);
    if (!ir_is_constant(count) && !(count->reads & READS_PENDING))
        count = ir_min(ir, count, ir_constant(ir, fmax(interp_range(ir, l->at.scope, count).upper, 0)));
    if (count->range.upper > MAX_PASSES_OF_LOOP)
        lower_fail(l, statement->upper->span, NULL, "this loop runs %g times, and the limit is %g",
                   count->range.upper, MAX_PASSES_OF_LOOP);
    Context outer = l->at;
    l->at.scope = scope_loop(ir, outer.scope, count);
    l->at.in_loop = true;
    NamedValue named = {arena_format(l->arena, "%s =", statement->name), ir_add(ir, first, l->at.scope->var)};
    map_put(&l->loop_names, l->at.scope->var, NULL, arena_copy(l->arena, &named, 1, sizeof named));
    l->at.bindings = binding_new(l, outer.bindings, statement->name, value_scalar(named.value));
    l->at.bindings->loop_end = last;
    if (first != ir->one) l->graph->place_sum += last->range.upper;
    lower_block(l, statement->body);
    l->at = outer;
}

static void lower_if(Lower *l, const AstStatement *statement) {
    Ir *ir = l->ir;
    Expr condition = ir_ne(ir, lower_data_scalar(l, statement->value, "the condition of `if`"), ir->zero);
    if (ir_is_constant(condition)) {
        lower_block(l, condition == ir->one ? statement->body : statement->otherwise);
        return;
    }
    Context outer = l->at;
    Binding *locals[2];
    for (int i = 0; i < 2; i++) {
        l->at.scope = scope_guard(ir, outer.scope, i ? ir_not(ir, condition) : condition);
        lower_block(l, i ? statement->otherwise : statement->body);
        locals[i] = l->at.bindings;
        l->at = outer;
    }
    /* A name that both branches define lives on. */
    for (const Binding *then = locals[0]; then != outer.bindings; then = then->next) {
        const Binding *otherwise = binding_find(locals[1], then->name);
        if (!otherwise) continue;
        Value pair[2] = {then->value, otherwise->value};
        Shape shape = values_align(l, pair, 2, statement->value->span);
        Value merged = {.shape = shape, .body = ir_select(ir, condition, pair[0].body, pair[1].body)};
        l->at.bindings = binding_new(l, l->at.bindings, then->name, merged);
    }
}

static void lower_parameter(Lower *l, const AstStatement *statement) {
    Symbol *symbol = symbol_find(l, statement->name);
    Extent extent = {0};
    for (const AstExpr *size = statement->target->arguments; size; size = size->next) {
        if (size->kind == AST_RANGE)
            lower_fail(l, size->span, "write the size alone, as in `param b[K]`",
                       "a declaration takes sizes, not ranges");
        double count = ir_evaluate(l->ir, lower_count(l, size, "a size"));
        if (!(count >= 0) || extent.rank == FUNNEL_MAX_RANK)
            lower_fail(l, size->span, NULL, "a parameter has at most %d sizes, and none is negative",
                       FUNNEL_MAX_RANK);
        extent.dims[extent.rank++] = (size_t)count;
    }
    if (extent.rank || !symbol->left_of_tilde) symbol_grow(l, symbol, extent, statement->target->span);
    for (int i = 0; i < 2 && statement->constraint == AST_INTERVAL; i++)
        symbol->declared_bounds[i] = lower_expression(l, i ? statement->upper : statement->lower);
}

static void add_terms(Lower *l, const AstExpr *e, double sign, TermKind kind) {
    Value value = lower_expression(l, e);
    Expr indices[FUNNEL_MAX_RANK];
    const Scope *scope = shape_loops(l, value.shape, l->at.scope, indices);
    Term term = {scope, ir_scale(l->ir, sign, value_at(l, value, indices)), .kind = kind, .span = e->span,
                 .is_observation = kind == TERM_LIKELIHOOD};
    /* A density that is impossible makes the whole so, and the rest of the term stays open to the passes. */
    Expr inner = term.value;
    if (inner->op == OP_SELECT && ir_is(inner->in[2], -INFINITY)) {
        term.valid = inner->in[0];
        term.value = inner->in[1];
    }
    lower_term(l, term);
}

/* `D(x, ..)` on data is a likelihood. */
static bool try_observation(Lower *l, const AstExpr *e) {
    const Distribution *distribution = e->kind == AST_CALL ? distribution_find(e->text) : NULL;
    int count = 0;
    for (const AstExpr *argument = e->arguments; argument; argument = argument->next) count++;
    if (!distribution || !e->arguments || count != distribution_arity(distribution) + 1) return false;
    const AstExpr *name = target_name(e->arguments);
    const Symbol *symbol = name->kind == AST_NAME ? symbol_find(l, name->text) : NULL;
    Value x = lower_any(l, e->arguments);
    if (!ir_is_data(x.body) || (symbol && symbol->imputed)) return false;
    lower_observation(l, x, e->arguments->span, use_read(l, e, e->arguments->next, NULL));
    return true;
}

/* In FBM's reading, a `~` is a prior only if that changes nothing: the first, and on the whole real line. */
static bool is_plain_prior(Lower *l, const AstExpr *tilde) {
    const Distribution *distribution = distribution_find(tilde->right->text);
    if (tilde->left->kind != AST_NAME || tilde->arguments || distribution->support != SUPPORT_REAL ||
        distribution->lower || distribution->upper)
        return false;
    const Symbol *symbol = symbol_resolve(l, tilde->left->text, tilde->left->span);
    return symbol->kind == SYMBOL_PARAMETER && !symbol->covers.count &&
           !use_read(l, tilde->right, tilde->right->arguments, NULL).batch.rank;
}

static bool holds_tilde(const AstExpr *e) {
    for (; e->kind == AST_OPERATOR && e->op == AST_ADD; e = e->left)
        if (holds_tilde(e->right)) return true;
    return e->kind == AST_TILDE;
}

/* `sign` is the formula's within the energy. */
static void lower_formula(Lower *l, const AstExpr *e, double sign) {
    LIST(const AstExpr *) links = {0};
    for (; e->kind == AST_OPERATOR && (e->op == AST_ADD || e->op == AST_SUBTRACT) &&
           (!e->bracketed || holds_tilde(e));
         e = e->left)
        LIST_PUSH(l->arena, links, e);
    if (e->kind == AST_TILDE && sign > 0 && (!l->fbm || is_plain_prior(l, e)))
        lower_tilde(l, e);
    else if (l->fbm || sign < 0 || !try_observation(l, e)) {
        if (suspect_holds(l, e->span))
            lower_fail(l, e->span, "write `loglik` or `logprior`, and minus the energy",
                       "in `suspect`, it is not clear whether this term is likelihood or prior");
        add_terms(l, e, -sign, TERM_ENERGY);
    }
    for (size_t i = links.count; i-- > 0;)
        lower_formula(l, links.items[i]->right, links.items[i]->op == AST_ADD ? sign : -sign);
}

static void lower_statement(Lower *l, const AstStatement *statement) {
    switch (statement->kind) {
    case AST_FORMULA: lower_formula(l, statement->value, 1); break;
    case AST_PARAM: lower_parameter(l, statement); break;
    case AST_DEFINE: lower_definition(l, statement); break;
    case AST_REPORT: symbol_resolve(l, statement->name, statement->name_span)->reported = true; break;
    case AST_FOR: lower_for(l, statement); break;
    case AST_IF: lower_if(l, statement); break;
    case AST_SUSPECT: suspect_lower(l, statement); break;
    case AST_LOGLIK:
    case AST_LOGPRIOR:
        add_terms(l, statement->value, 1, statement->kind == AST_LOGLIK ? TERM_LIKELIHOOD : TERM_ENERGY);
        break;
    case AST_DATA:
    case AST_FUNCTION: break;
    }
}

/* A mistake ends its statement only, since it may come from a shape that a later one gives. */
static void try_statement(Lower *l, const AstStatement *statement) {
    jmp_buf recover, *outer = l->recover;
    Context context = l->at;
    l->recover = &recover;
    l->guessed = false;
    l->at.site = statement->span;
    if (setjmp(recover))
        l->at = context;
    else
        lower_statement(l, statement);
    l->recover = outer;
}

static void lower_block(Lower *l, const AstStatement *first) {
    for (; first; first = first->next) try_statement(l, first);
}

void lower_statements(Lower *l, const AstStatement *first) {
    for (; first; first = first->next) {
        try_statement(l, first);
        definitions_close(l, first);
    }
}
