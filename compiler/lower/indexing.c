/* Elements, slices and gathers, on either side of a statement. */
#include "compiler/lower/lower.h"

#include <string.h>

int target_index_count(const AstExpr *target) {
    int count = 0;
    for (; target->kind == AST_INDEX; target = target->left)
        for (const AstExpr *index = target->arguments; index; index = index->next) count++;
    return count;
}

static void add_index(Lower *l, Selection *selection, Value index, Span span) {
    if (selection->count == FUNNEL_MAX_RANK)
        lower_fail(l, span, NULL, "an array may have at most %d dimensions", FUNNEL_MAX_RANK);
    Expr axes[FUNNEL_MAX_RANK];
    int first = selection->shape.rank, at = selection->count++;
    selection->shape = shape_join(l, selection->shape, index.shape, span);
    shape_axes(l, selection->shape, axes);
    selection->at[at] = value_at(l, index, axes + first);
    selection->spans[at] = span;
    selection->labels[at] = index.labels;
}

static Value read_range(Lower *l, const AstExpr *range, Expr size) {
    Ir *ir = l->ir;
    if (!range->right && !size)
        lower_fail(l, range->span, "write both ends, as in `1:K`", "the end of this range is not known");
    Expr first =
        range->left ? ir_plus(ir, lower_count(l, range->left, "the start of a range"), -1) : ir->zero;
    Expr end = range->right ? lower_count(l, range->right, "the end of a range") : size;
    if (first != ir->zero && !l->at.in_library) l->graph->place_sum += end->range.upper;
    Shape shape = {1, {ir_max(ir, ir_sub(ir, end, first), ir->zero)}};
    return (Value){.shape = shape, .body = ir_add(ir, first, shape_axis(l, shape, 0))};
}

static void read_indices(Lower *l, Selection *selection, const AstExpr *e, const Shape *within) {
    bool has_array = false;
    for (const AstExpr *index = e->arguments; index; index = index->next) {
        if (within && selection->count >= within->rank)
            lower_fail(l, e->span, NULL, "%s is %s%s, so it cannot take %d ind%s",
                       lower_text(l, target_name(e)->span), within->rank ? "of shape " : "",
                       shape_text(l, *within), selection->count + 1, selection->count ? "ices" : "ex");
        if (index->kind == AST_RANGE) {
            add_index(l, selection, read_range(l, index, within ? within->dims[selection->count] : NULL),
                      index->span);
            continue;
        }
        const Binding *counter = index->kind == AST_NAME ? binding_find(l->at.bindings, index->text) : NULL;
        double before = l->lengths;
        Value value = counter && counter->loop_end ? counter->value : lower_any(l, index);
        lower_note_rule(l, before);
        if (value.shape.rank && has_array)
            lower_fail(l, e->span,
                       "for pairs, write `x[a[i], b[i]]` in a loop; for every row of a with every column of "
                       "b, write `x[a][:, b]`",
                       "two arrays of indices could mean pairs or a grid");
        has_array |= value.shape.rank > 0;
        value.body = ir_plus(l->ir, value.body, -1);
        add_index(l, selection, value, index->span);
    }
}

Selection selection_read(Lower *l, const AstExpr *target, const Shape *within) {
    if (target->kind != AST_INDEX) return (Selection){0};
    Selection selection = selection_read(l, target->left, within);
    if (selection.shape.rank)
        lower_fail(l, target->span, "put all the indices in one bracket",
                   "a slice on the left cannot be indexed again");
    read_indices(l, &selection, target, within);
    return selection;
}

void selection_extend(Lower *l, Selection *selection, Shape trailing, Span span) {
    for (int i = 0; i < trailing.rank; i++) {
        Shape one = shape_slice(trailing, i, 1);
        add_index(l, selection, (Value){.shape = one, .body = shape_axis(l, one, 0)}, span);
    }
}

void selection_check(Lower *l, const Selection *selection, Shape within, const char *name) {
    Ir *ir = l->ir;
    for (int i = 0; i < selection->count; i++) {
        Expr at = selection->at[i], size = within.dims[i];
        Expr whole = ir_eq(ir, ir_floor(ir, at), at),
             inside = ir_and(ir, ir_le(ir, ir->zero, at), ir_lt(ir, at, size));
        if (ir_and(ir, whole, inside) == ir->one) continue;
        Check check = {
            .condition = whole,
            .subject = at,
            .span = selection->spans[i],
            .message = arena_format(l->arena, "an index of %s must be a whole number, but this is $", name),
            .values = {ir_plus(ir, at, 1), size}};
        check_require(l, selection->shape, check);
        check.condition = inside;
        check.message = arena_format(l->arena, "the index $ is out of range: %s runs from 1 to $", name);
        check.hint = at->range.lower == -1 ? "arrays count from 1" : l->at.range_hint;
        check_require(l, selection->shape, check);
    }
}

Value selection_apply(Lower *l, const Selection *selection, Value base) {
    return (Value){
        .shape = selection->shape, .body = value_at(l, base, selection->at), .labels = base.labels};
}

Extent selection_extent(Lower *l, const Selection *selection) {
    Extent extent = {.rank = selection->count};
    Expr indices[FUNNEL_MAX_RANK];
    const Scope *scope = shape_loops(l, selection->shape, l->at.scope, indices);
    for (int i = 0; i < selection->count; i++) {
        Expr at = value_at(l, (Value){.shape = selection->shape, .body = selection->at[i]}, indices);
        if (!ir_is_data(at))
            lower_fail(l, selection->spans[i], NULL, "an index on the left must be known from the data");
        check_no_missing(l, scope, at, selection->spans[i]);
        interp_bind(l->ir, at->reads & READS_PENDING ? l->data_actions : (ActionList){0});
        double last = interp_range(l->ir, scope, at).upper;
        /* An empty loop still leaves a slice its size. */
        for (int axis = 0; axis < selection->shape.rank; axis++)
            if (at == indices[axis] && ir_is_constant(selection->shape.dims[axis]))
                last = selection->shape.dims[axis]->number - 1;
        extent.dims[i] = (size_t)fmin(fmax(last + 1, 0), 1e18);
    }
    return extent;
}

static bool is_gather(const Selection *selection) {
    for (int i = 0; i < selection->count; i++) {
        double stride;
        for (const VarSet *set = selection->at[i]->vars; set; set = set->rest)
            if (!ir_stride(selection->at[i], set->var, &stride)) return true;
    }
    return false;
}

/* Two text columns that index one dimension must give each label the same code. */
static void adopt_labels(Lower *l, Symbol *symbol, int axis, const Labels *labels, Span span) {
    const Labels *known = symbol->labels[axis];
    if (!known) symbol->labels[axis] = labels;
    for (size_t k = 0; known && labels && known != labels && k < known->count && k < labels->count; k++)
        if (strcmp(known->names[k], labels->names[k]) != 0)
            lower_fail(
                l, span, "give both the same list, as in `data a levels (\"x\", \"y\")`",
                "`%s` and `%s` both index `%s`, but element %zu is \"%s\" to one and \"%s\" to the other",
                known->name, labels->name, symbol->name, k + 1, known->names[k], labels->names[k]);
}

Value lower_index(Lower *l, const AstExpr *e) {
    const AstExpr *name = e->left;
    Symbol *symbol = NULL;
    if (name->kind == AST_NAME && !binding_find(l->at.bindings, name->text) && !l->at.in_library)
        symbol = symbol_resolve(l, name->text, name->span);
    int count = target_index_count(e) - target_index_count(name);
    Value base = symbol
                     ? symbol_value(l, symbol, count < FUNNEL_MAX_RANK ? count : FUNNEL_MAX_RANK, name->span)
                     : lower_any(l, name);
    Selection selection = {0};
    read_indices(l, &selection, e, &base.shape);
    if (!l->at.unchecked) selection_check(l, &selection, base.shape, lower_text(l, name->span));
    selection_extend(l, &selection, shape_slice(base.shape, count, base.shape.rank - count), e->span);
    if (symbol) {
        for (int i = 0; i < count; i++) adopt_labels(l, symbol, i, selection.labels[i], selection.spans[i]);
        Value positions = shape_positions(l, base.shape);
        if (symbol->buffer) check_event(l, symbol, selection_apply(l, &selection, positions), false, e->span);
    }
    /* A density that picks one of a row's few outcomes has computed them all already. */
    if (l->at.in_library && base.shape.rank == 1 && selection.count == 1 && !selection.shape.rank &&
        ir_is_data(selection.at[0]) && base.body->cost > 1 && scope_needed(l->at.scope, base.body) &&
        ir_is_constant(base.shape.dims[0]) && base.shape.dims[0]->number <= IR_UNROLL_IN_LOOP)
        return value_scalar(ir_choose(l->ir, base.body, shape_axis(l, base.shape, 0),
                                      ir_clamp(l->ir, selection.at[0], base.shape.dims[0])));
    if (is_gather(&selection) && ir_is_active(base.body))
        base = value_reused(l, base, (double)shape_room(l, selection.shape));
    return selection_apply(l, &selection, base);
}
