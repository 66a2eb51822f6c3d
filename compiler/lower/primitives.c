/* The built-in functions that are made of IR operations. */
#include "compiler/lower/lower.h"

#include <string.h>

Value primitive_elementwise(Lower *l, Op op, Value *arguments, size_t count, Span span) {
    Value result = {.shape = values_align(l, arguments, count, span)};
    Expr *bodies = ARENA_NEW(l->arena, Expr, count);
    for (size_t i = 0; i < count; i++) bodies[i] = arguments[i].body;
    result.body = op_info[op].arity == 2 ? ir_combine(l->ir, op, bodies, count)
                                         : ir_op(l->ir, op, bodies[0], count > 1 ? bodies[1] : NULL,
                                                 count > 2 ? bodies[2] : NULL);
    return result;
}

void require_rank(Lower *l, Value value, int least, int most, const char *wanted, Span span) {
    if (value.shape.rank < least || value.shape.rank > most)
        lower_fail(l, span, NULL, "%s takes %s, but is given %s", lower_text(l, span), wanted,
                   shape_text(l, value.shape));
}

static Value sum(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count, (void)span;
    l->lengths += (double)shape_room(l, arguments[0].shape);
    return value_scalar(value_reduce(l, OP_SUM, arguments[0]));
}

static Value largest(Lower *l, Value *arguments, size_t count, Span span) {
    if (count > 1) return primitive_elementwise(l, OP_MAX, arguments, count, span);
    /* A whole column counts its levels, even those that no row has. */
    const Labels *labels = arguments[0].labels;
    if (labels && ir_is(shape_size(l, arguments[0].shape), (double)labels->column->size))
        return value_scalar(ir_constant(l->ir, (double)labels->count));
    return value_scalar(value_reduce(l, OP_LARGEST, arguments[0]));
}

static Value smallest(Lower *l, Value *arguments, size_t count, Span span) {
    if (count > 1) return primitive_elementwise(l, OP_MIN, arguments, count, span);
    arguments[0].body = ir_neg(l->ir, arguments[0].body);
    return value_scalar(ir_neg(l->ir, value_reduce(l, OP_LARGEST, arguments[0])));
}

static Value log_sum_exp(Lower *l, Value *arguments, size_t count, Span span) {
    Ir *ir = l->ir;
    if (count > 1) return primitive_elementwise(l, OP_LOG_ADD_EXP, arguments, count, span);
    Value terms = arguments[0];
    Expr length = shape_size(l, terms.shape);
    l->lengths += length->range.upper;
    bool is_short = terms.shape.rank == 1 && ir_is_constant(length) && length->number >= 1 &&
                    length->number <= IR_UNROLL_IN_LOOP && scope_needed(l->at.scope, terms.body);
    Expr axis = is_short ? shape_axis(l, terms.shape, 0) : NULL;
    Expr top = ir_finite_part(ir, is_short ? ir_unrolled(ir, OP_MAX, axis, (size_t)length->number, terms.body)
                                           : value_reduce(l, OP_LARGEST, terms));
    terms.body = ir_exp(ir, ir_sub(ir, terms.body, top));
    Expr sum = is_short ? ir_unrolled(ir, OP_ADD, axis, (size_t)length->number, terms.body)
                        : value_reduce(l, OP_SUM, terms);
    return value_scalar(ir_add(ir, top, ir_log(ir, sum)));
}

static Expr running(Lower *l, Op op, Value items, Expr k, Value earlier) {
    Expr item = value_at(l, items, &k), before = ir_plus(l->ir, k, -1);
    return k == l->ir->zero ? item : ir_op(l->ir, op, value_at(l, earlier, &before), item, NULL);
}

static Expr running_sum(Lower *l, const Value *inputs, Expr k, Value earlier) {
    return running(l, OP_ADD, inputs[0], k, earlier);
}

static Expr running_product(Lower *l, const Value *inputs, Expr k, Value earlier) {
    return running(l, OP_MUL, inputs[0], k, earlier);
}

static Value cumulative_sum(Lower *l, Value *arguments, size_t count, Span span) {
    require_rank(l, arguments[0], 1, 1, "a vector", span);
    return lower_scan(l, arguments, count, arguments[0].shape.dims[0], running_sum);
}

static Value product(Lower *l, Value *arguments, size_t count, Span span) {
    Ir *ir = l->ir;
    Value items = arguments[0];
    if (!items.shape.rank) return items;
    Expr length = items.shape.dims[0], last = ir_plus(ir, length, -1);
    const Scope *outer = l->at.scope;
    l->at.scope = scope_loop(ir, outer, length);
    Value row = value_row(l, items, &l->at.scope->var, 1);
    items =
        value_over(l, shape_slice(items.shape, 0, 1), &l->at.scope->var, product(l, &row, count, span).body);
    l->at.scope = outer;
    Expr total = value_at(l, lower_scan(l, &items, 1, length, running_product), &last);
    return value_scalar(ir_select(ir, ir_lt(ir, ir->zero, length), total, ir->one));
}

static Value vector(Lower *l, Value *arguments, size_t count, Span span) {
    return value_stack(l, arguments, count, span);
}

static Value concat(Lower *l, Value *arguments, size_t count, Span span) {
    return value_concat(l, arguments, count, span);
}

static Value indices(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    Shape shape = {1, {ir_max(l->ir, lower_whole(l, arguments[0].body, span, "a size"), l->ir->zero)}};
    return (Value){.shape = shape, .body = ir_plus(l->ir, shape_axis(l, shape, 0), 1)};
}

static Value known(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count, (void)span;
    Expr condition = arguments[0].body;
    if (condition->vars && !ir_is_data(condition) && arguments[0].shape.rank)
        condition = value_all(l, arguments[0]);
    return value_scalar(ir_op(l->ir, OP_KNOWN, condition, NULL, NULL));
}

static Value is_logistic(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count, (void)span;
    return value_scalar(ir_constant(l->ir, arguments[0].body->op == OP_LOGISTIC));
}

static Value is_exp(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count, (void)span;
    return value_scalar(ir_constant(l->ir, arguments[0].body->op == OP_EXP));
}

static Value form_size(Lower *l, const AstExpr *call) {
    bool unchecked = l->at.unchecked;
    l->at.unchecked = true;
    double before = l->lengths;
    Value array = lower_any(l, call->arguments);
    l->at.unchecked = unchecked;
    int axis = !strcmp(call->text, "Cols");
    if (strcmp(call->text, "Length") != 0)
        require_rank(l, array, axis + 1, FUNNEL_MAX_RANK, "a matrix", call->span);
    Expr length = array.shape.rank ? array.shape.dims[axis] : l->ir->one;
    l->lengths = before + length->range.upper;
    return value_scalar(length);
}

static Value form_fill(Lower *l, const AstExpr *call) {
    Value item = lower_expression(l, call->arguments);
    Shape outer = {0};
    for (const AstExpr *size = call->arguments->next; size; size = size->next) {
        Expr count = lower_count(l, size, "a size");
        check_require(l, (Shape){0},
                      (Check){.condition = ir_le(l->ir, l->ir->zero, count),
                              .span = size->span,
                              .message = "a size cannot be negative, but this is $",
                              .values = {count}});
        outer = shape_join(l, outer, (Shape){1, {ir_max(l->ir, count, l->ir->zero)}}, call->span);
    }
    Expr axes[FUNNEL_MAX_RANK];
    Shape shape = shape_join(l, outer, item.shape, call->span);
    shape_axes(l, shape, axes);
    return (Value){.shape = shape, .body = value_at(l, item, axes + outer.rank)};
}

static Value form_if(Lower *l, const AstExpr *call) {
    const AstExpr *arms[2] = {call->arguments->next, call->arguments->next->next};
    Value parts[3];
    double before = l->lengths;
    parts[0] = lower_expression(l, call->arguments);
    lower_note_rule(l, before);
    bool decided = ir_is_constant(parts[0].body) && !parts[0].shape.rank;
    if (decided && (l->at.in_library || !l->at.scope))
        return lower_expression(l, arms[parts[0].body == l->ir->zero]);
    Arm arm = {parts[0], l->at.arm};
    l->at.arm = &arm;
    parts[1] = lower_expression(l, arms[0]);
    arm.condition.body = ir_not(l->ir, parts[0].body);
    parts[2] = lower_expression(l, arms[1]);
    l->at.arm = arm.outer;
    Shape shape = values_align(l, parts, 3, call->span);
    return (Value){.shape = shape, .body = ir_select(l->ir, parts[0].body, parts[1].body, parts[2].body)};
}

static Value form_quantity(Lower *l, const AstExpr *call) {
    const AstExpr *law = call->arguments->next;
    if (law->kind != AST_CALL || !distribution_find(law->text))
        lower_fail(l, law->span, arena_format(l->arena, "write `%s(x, Normal(0, 1))`", call->text),
                   "the second argument of `%s` must be a distribution", call->text);
    Quantity quantity = !strcmp(call->text, "LogPdf")   ? QUANTITY_DENSITY
                        : !strcmp(call->text, "LogCdf") ? QUANTITY_CDF
                                                        : QUANTITY_CCDF;
    return lower_quantity(l, quantity, call->arguments, use_read(l, law, law->arguments, NULL));
}

const Primitive primitives[] = {
    {"Exp", 1, .op = OP_EXP},
    {"Log", 1, .op = OP_LOG},
    {"Log1p", 1, .op = OP_LOG1P},
    {"Expm1", 1, .op = OP_EXPM1},
    {"Sqrt", 1, .op = OP_SQRT},
    {"Abs", 1, .op = OP_ABS},
    {"Floor", 1, .op = OP_FLOOR},
    {"Logistic", 1, .op = OP_LOGISTIC},
    {"Logit", 1, .op = OP_LOGIT},
    {"Softplus", 1, .op = OP_SOFTPLUS},
    {"Times0", 2, .op = OP_TIMES0, .internal = true},
    {"WithSlope", 3, .op = OP_SLOPE, .internal = true},
    {"Usually", 1, .op = OP_USUALLY, .internal = true},
    {"Min", -1, .function = smallest},
    {"Max", -1, .function = largest, .takes_text = true},
    {"LogSumExp", -1, .function = log_sum_exp},
    {"Sum", 1, .function = sum},
    {"Prod", 1, .function = product},
    {"CumSum", 1, .function = cumulative_sum},
    {"Vector", -1, .function = vector},
    {"Concat", -1, .function = concat},
    {"Transpose", 1, .function = matrix_transpose},
    {"Diag", 1, .function = matrix_diag},
    {"Identity", 1, .function = matrix_identity},
    {"Cholesky", 1, .function = matrix_cholesky},
    {"Solve", 2, .function = matrix_solve},
    {"LogDet", 1, .function = matrix_log_det},
    {"Columns", -1, .function = matrix_columns},
    {"SolveLower", 2, .function = matrix_solve_lower, .internal = true},
    {"Indices", 1, .function = indices, .internal = true},
    {"Known", 1, .function = known, .internal = true},
    {"IsLogistic", 1, .function = is_logistic, .internal = true},
    {"IsExp", 1, .function = is_exp, .internal = true},
    {"Length", 1, .form = form_size},
    {"Rows", 1, .form = form_size},
    {"Cols", 1, .form = form_size},
    {"Fill", -1, .form = form_fill},
    {"If", 3, .form = form_if},
    {"LogPdf", 2, .form = form_quantity},
    {"LogCdf", 2, .form = form_quantity},
    {"LogCcdf", 2, .form = form_quantity},
};

const size_t primitive_count = sizeof primitives / sizeof *primitives;
