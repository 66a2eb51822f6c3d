/* Names, numbers and operators. */
#include "compiler/lower/lower.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORK = 50000000, MAX_NESTING = 1000, LONG_SUM = 32 };

Binding *binding_new(Lower *l, Binding *next, const char *name, Value value) {
    return arena_copy(l->arena, &(Binding){.name = name, .value = value, .next = next}, 1, sizeof(Binding));
}

Binding *binding_find(Binding *bindings, const char *name) {
    while (bindings && (bindings->name[0] != name[0] || strcmp(bindings->name, name) != 0))
        bindings = bindings->next;
    return bindings;
}

void lower_note_rule(Lower *l, double before) {
    if (!l->at.in_library) l->graph->place_sum += l->lengths - before;
}

static Value lower_name(Lower *l, const AstExpr *e) {
    Binding *binding = binding_find(l->at.bindings, e->text);
    if (binding && !binding->value.body) {
        Context outer = l->at;
        l->at.bindings = *binding->home;
        l->at.scope = binding->scope;
        binding->value = lower_any(l, binding->lazy);
        l->at = outer;
    }
    if (binding && binding->loop_end) l->graph->place_sum += binding->loop_end->range.upper;
    if (binding && !l->at.in_library) l->lengths += binding->value.lengths;
    if (binding) return binding->value;
    if (l->at.in_library)
        lower_fail(l, e->span, NULL, "internal error: a built-in formula has no `%s`", e->text);
    Symbol *symbol = symbol_resolve(l, e->text, e->span);
    Value value = symbol_value(l, symbol, 0, e->span);
    check_event(l, symbol, shape_positions(l, value.shape), false, e->span);
    return value;
}

/* A factor that does not vary smoothly makes the product 0 where it is 0, whatever stands to its right. */
static Expr multiply(Lower *l, Expr a, Expr b) {
    Ir *ir = l->ir;
    if (l->fbm && !l->at.in_library) return ir_times0(ir, a, b);
    if (range_is_finite(b->range) || a == b) return ir_mul(ir, a, b);
    if (!ir_is_active(a)) return ir_times0(ir, a, b);
    if (a->op == OP_NEG) return ir_neg(ir, multiply(l, a->in[0], b));
    for (int i = 0; i < 2 && (a->op == OP_MUL || a->op == OP_TIMES0); i++)
        if (!ir_is_active(a->in[i]) && a->in[i]->range.lower <= 0 && a->in[i]->range.upper >= 0)
            return ir_times0(ir, a->in[i], multiply(l, a->in[1 - i], b));
    return ir_mul(ir, a, b);
}

static Expr divide(Lower *l, Expr a, Expr b) {
    Ir *ir = l->ir;
    if (!l->fbm || l->at.in_library) return ir_div(ir, a, b);
    Expr undefined = ir_and(ir, ir_not(ir, a), ir_not(ir, ir_lt(ir, ir->zero, ir_abs(ir, b))));
    return ir_select(ir, undefined, ir->zero, ir_div(ir, a, b));
}

static Expr apply(Lower *l, AstOperator op, Expr a, Expr b) {
    Ir *ir = l->ir;
    static const Op plain[] = {[AST_ADD] = OP_ADD,       [AST_SUBTRACT] = OP_SUB, [AST_POWER] = OP_POW,
                               [AST_EQUAL] = OP_EQ,      [AST_NOT_EQUAL] = OP_NE, [AST_LESS] = OP_LT,
                               [AST_LESS_EQUAL] = OP_LE, [AST_AND] = OP_AND,      [AST_OR] = OP_OR};
    if (op == AST_MULTIPLY || op == AST_JUXTAPOSE) return multiply(l, a, b);
    if (op == AST_DIVIDE) return divide(l, a, b);
    if (op == AST_GREATER || op == AST_GREATER_EQUAL)
        return ir_op(ir, op == AST_GREATER ? OP_LT : OP_LE, b, a, NULL);
    return ir_op(ir, plain[op], a, b, NULL);
}

static int compare_label(const void *text, const void *label) {
    return strcmp(text, *(const char *const *)label);
}

size_t label_code(const Labels *labels, const char *text) {
    const char *const *found = labels->ordered || !labels->count ? NULL
                                                                 : bsearch(text, labels->names, labels->count,
                                                                           sizeof *found, compare_label);
    for (size_t k = 0; labels->ordered && k < labels->count; k++)
        found = strcmp(labels->names[k], text) ? found : &labels->names[k];
    return found ? (size_t)(found - labels->names) + 1 : 0;
}

static Value code_of(Lower *l, const Labels *labels, const AstExpr *text) {
    if (!labels) lower_fail(l, text->span, NULL, "text can only be compared with a text column");
    size_t code = label_code(labels, text->text);
    if (code) return (Value){.body = ir_constant(l->ir, (double)code), .labels = labels};
    const char *nearest = spelling_nearest(text->text, labels->names, labels->count);
    lower_fail(l, text->span, nearest ? arena_format(l->arena, "did you mean \"%s\"?", nearest) : NULL,
               "`%s` has no cell \"%s\"", labels->name, text->text);
}

/* The codes that `value`'s cells have under other labels, or 0. */
static Value recode(Lower *l, Value value, const Labels *labels) {
    Buffer *table = ir_static(l->ir, "codes", value.labels->count);
    for (size_t i = 0; i < table->size; i++)
        table->values[i] = (double)label_code(labels, value.labels->names[i]);
    ir_seal(table);
    Expr index = ir_plus(l->ir, value.body, -1);
    value.body =
        value_at(l, value_of_buffer(l, table, shape_of_sizes(l, 1, &table->size), l->ir->zero), &index);
    value.labels = labels;
    return value;
}

static Value binary(Lower *l, const AstExpr *e, Value left) {
    Value pair[2] = {left};
    /* Like an arm of `If`, a factor is not checked where the data makes the one before it 0. */
    Arm factor = {left, l->at.arm};
    if ((e->op == AST_MULTIPLY || e->op == AST_JUXTAPOSE) && left.body && ir_is_data(left.body) &&
        !(left.body->reads & (READS_MISSING | READS_PENDING)) && left.body->range.lower <= 0 &&
        left.body->range.upper >= 0)
        l->at.arm = &factor;
    pair[1] = e->right->kind == AST_STRING ? code_of(l, left.labels, e->right) : lower_any(l, e->right);
    l->at.arm = factor.outer;
    if (e->left->kind == AST_STRING) pair[0] = code_of(l, pair[1].labels, e->left);
    bool is_equality = e->op == AST_EQUAL || e->op == AST_NOT_EQUAL;
    bool is_order = e->op >= AST_LESS && e->op <= AST_GREATER_EQUAL;
    if (is_equality && pair[0].labels && pair[1].labels && pair[0].labels != pair[1].labels)
        pair[1] = recode(l, pair[1], pair[0].labels);
    for (int i = 0; i < 2; i++)
        if (pair[i].labels && !is_equality && !(is_order && pair[i].labels->ordered))
            require_numbers(l, pair[i], (i ? e->right : e->left)->span);
    if (e->op == AST_MATRIX_PRODUCT) return matrix_product(l, pair, 2, e->span);
    const AstExpr *last = e->left;
    while (last->kind == AST_OPERATOR && !last->bracketed && last->op != AST_POWER)
        last = last->right ? last->right : last->left;
    if (e->op == AST_JUXTAPOSE && e->right->bracketed && !l->fbm && !last->bracketed &&
        (last->kind == AST_NAME || last->kind == AST_INDEX) && left.shape.rank &&
        (last == e->left || lower_any(l, last).shape.rank))
        lower_fail(l, e->span, "write `x[j]`, with no space, for an element, or `x * (j)` for a product",
                   "%s is an array, and a bracket follows it with no operator", lower_text(l, last->span));
    Shape shape = values_align(l, pair, 2, e->span);
    return (Value){.shape = shape, .body = apply(l, e->op, pair[0].body, pair[1].body)};
}

static bool is_sum(const AstExpr *e) {
    return e->op == AST_ADD || e->op == AST_SUBTRACT;
}

/* Adds a long run of operands as a balanced tree, which keeps the IR shallow. */
static Value long_sum(Lower *l, Value first, const AstExpr *const *links, size_t count) {
    Value *values = ARENA_NEW(l->arena, Value, count + 1);
    Expr *bodies = ARENA_NEW(l->arena, Expr, count + 1);
    require_numbers(l, first, links[0]->span);
    values[0] = first;
    for (size_t i = 1; i <= count; i++) {
        const AstExpr *link = links[count - i];
        values[i] = lower_expression(l, link->right);
        values[i].body = link->op == AST_ADD ? values[i].body : ir_neg(l->ir, values[i].body);
    }
    Shape shape = values_align(l, values, count + 1, links[0]->span);
    for (size_t i = 0; i <= count; i++) bodies[i] = values[i].body;
    return (Value){.shape = shape, .body = ir_combine(l->ir, OP_ADD, bodies, count + 1)};
}

static bool is_arithmetic(const AstExpr *e) {
    return is_sum(e) || e->op == AST_NEGATE || e->op == AST_MULTIPLY || e->op == AST_JUXTAPOSE ||
           e->op == AST_DIVIDE || e->op == AST_MATRIX_PRODUCT;
}

static Value lower_operator(Lower *l, const AstExpr *e) {
    double before = l->lengths;
    if (!e->right) {
        Value operand = lower_expression(l, e->left);
        operand.body = e->op == AST_NEGATE ? ir_neg(l->ir, operand.body) : ir_not(l->ir, operand.body);
        if (!is_arithmetic(e)) lower_note_rule(l, before);
        return operand;
    }
    LIST(const AstExpr *) chain = {0};
    for (; e->kind == AST_OPERATOR && e->right; e = e->left) LIST_PUSH(l->arena, chain, e);
    Value value = e->kind == AST_STRING ? (Value){0} : lower_any(l, e);
    for (size_t left = chain.count; left > 0;) {
        size_t run = 0;
        while (run < left && is_sum(chain.items[left - 1 - run])) run++;
        run = run >= LONG_SUM && value.body ? run : 1;
        left -= run;
        value = run > 1 ? long_sum(l, value, chain.items + left, run) : binary(l, chain.items[left], value);
        if (!is_arithmetic(chain.items[left])) lower_note_rule(l, before);
    }
    return value;
}

static Value lower_tilde_value(Lower *l, const AstExpr *e) {
    if (!l->fbm)
        lower_fail(l, e->span,
                   "define the left side first, as in `r = Log(y)` and then `r ~ ..`; for the density as a "
                   "number, use `LogPdf(x, D(..))`; or run with --fbm",
                   "a `~` must be a whole term, with only `+` between it and others");
    Value value = lower_quantity(l, QUANTITY_DENSITY, e->left,
                                 use_read(l, e->right, e->right->arguments, e->arguments));
    value.body = ir_neg(l->ir, value.body);
    return value;
}

static Value lower_kind(Lower *l, const AstExpr *e) {
    switch (e->kind) {
    case AST_NUMBER: return value_scalar(ir_constant(l->ir, e->number));
    case AST_NAME: return lower_name(l, e);
    case AST_OPERATOR: return lower_operator(l, e);
    case AST_CALL: return lower_call(l, e);
    case AST_INDEX: return lower_index(l, e);
    case AST_TILDE: return lower_tilde_value(l, e);
    case AST_STRING: return code_of(l, NULL, e);
    case AST_RANGE: break;
    }
    lower_fail(l, e->span, NULL, "a range belongs in an index");
}

Value lower_any(Lower *l, const AstExpr *e) {
    if (++l->work > MAX_WORK)
        ir_fail(l->ir, "%s: error: the model's functions expand to more than %d operations",
                source_name(l->source), MAX_WORK);
    if (++l->at.depth > MAX_NESTING)
        lower_fail(l, e->span, NULL, "expressions and functions nest more than %d deep", MAX_NESTING);
    Span site = l->at.site;
    l->at.site = l->at.in_library ? site : e->span;
    double before = l->lengths;
    Value value = lower_kind(l, e);
    value.lengths = l->lengths - before;
    l->at.site = site;
    l->at.depth--;
    return value;
}

Value lower_expression(Lower *l, const AstExpr *e) {
    Value value = lower_any(l, e);
    require_numbers(l, value, e->span);
    return value;
}

Expr lower_data_scalar(Lower *l, const AstExpr *e, const char *what) {
    double before = l->lengths;
    Value value = lower_expression(l, e);
    /* A plain length is how a loop or a slice takes every row. */
    if (!ir_is(value.body, value.lengths)) lower_note_rule(l, before);
    l->lengths = before;
    if (value.shape.rank)
        lower_fail(l, e->span, NULL, "%s must be one number, but %s has the shape %s", what,
                   lower_text(l, e->span), shape_text(l, value.shape));
    if (!ir_is_data(value.body))
        lower_fail(l, e->span, "`If(c, a, b)` chooses between values by a condition on parameters",
                   "%s must be known from the data, but %s depends on an unknown", what,
                   lower_text(l, e->span));
    if (l->at.in_library || !(value.body->reads & READS_PENDING) || value.body->vars) {
        check_no_missing(l, l->at.scope, value.body, e->span);
        return value.body;
    }
    interp_bind(l->ir, l->data_actions);
    return ir_constant(l->ir, ir_evaluate(l->ir, value.body));
}

/* Checks that data is whole, and gives it a range that says so. */
Expr lower_whole(Lower *l, Expr e, Span span, const char *what) {
    static const double LARGEST = 1e15;
    Ir *ir = l->ir;
    if (e->range.whole && !e->range.wild && e->range.lower >= -LARGEST && e->range.upper <= LARGEST) return e;
    Expr whole =
        ir_and(ir, ir_eq(ir, ir_floor(ir, e), e), ir_le(ir, ir_abs(ir, e), ir_constant(ir, LARGEST)));
    const char *message = arena_format(l->arena, "%s must be a whole number of at most 15 digits", what);
    if (ir_is_constant(e))
        lower_fail(l, span, NULL, "%s, but %s is %.15g", message, lower_text(l, span), e->number);
    check_require(
        l, (Shape){0},
        (Check){.condition = whole,
                .subject = e,
                .span = span,
                .values = {e},
                .message = arena_format(l->arena, "%s, but %s is $", message, lower_text(l, span))});
    interp_bind(ir, e->reads & READS_PENDING ? l->data_actions : (ActionList){0});
    Range range = interp_range(ir, l->at.scope, e);
    double lowest = floor(fmin(fmax(range.lower, -LARGEST), 0)),
           highest = floor(fmax(fmin(range.upper, LARGEST), 0));
    return ir_plus(ir, ir_clamp(ir, ir_plus(ir, e, -lowest), ir_constant(ir, highest - lowest + 1)), lowest);
}

Expr lower_count(Lower *l, const AstExpr *e, const char *what) {
    return lower_whole(l, lower_data_scalar(l, e, what), e->span, what);
}
