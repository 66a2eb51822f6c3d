/* Matrix operations: sums in the IR, or calls for factorisations and large products. */
#include "compiler/lower/lower.h"
#include "runtime/linalg/linalg.h"

#include <string.h>

enum { LARGE_PRODUCT = 12, LONG_ROW = 8 };
static const double MAX_ORDER = 20000;

typedef struct {
    size_t n, k, m;
} Sizes;

/* The operands are the inputs, the result and the scratch, and then the adjoints of the same. */
#define ROUTINE(name, inputs, forward_call, adjoint_call)                \
    static void name##_forward(const void *context, double *const *at) { \
        const Sizes *size = context;                                     \
        forward_call;                                                    \
    }                                                                    \
    static void name##_adjoint(const void *context, double *const *at) { \
        const Sizes *size = context;                                     \
        double *const *by = at + (inputs) + 2;                           \
        adjoint_call;                                                    \
    }                                                                    \
    static const Routine name = {#name, name##_forward, name##_adjoint, inputs, 2}

ROUTINE(cholesky, 1, linalg_cholesky(size->n, at[0], at[1], at[2]),
        linalg_cholesky_adjoint(size->n, at[1], by[1], by[0], at[2]));
ROUTINE(log_det, 1, *at[1] = linalg_log_det(size->n, at[0], at[2]),
        linalg_log_det_adjoint(size->n, at[0], *by[1], by[0], at[2]));
ROUTINE(solve, 2, linalg_solve(size->n, size->m, at[0], at[1], at[2], at[3]),
        linalg_solve_adjoint(size->n, size->m, at[0], at[2], by[2], by[0], by[1], at[3]));
ROUTINE(solve_lower, 2, linalg_solve_lower(size->n, size->m, at[0], at[1], at[2]),
        linalg_solve_lower_adjoint(size->n, size->m, at[0], at[2], by[2], by[0], by[1], at[3]));
ROUTINE(multiply, 2, linalg_multiply(size->n, size->k, size->m, at[0], at[1], at[2]),
        linalg_multiply_adjoint(size->n, size->k, size->m, at[0], at[1], by[2], by[0], by[1]));

static size_t fixed_size(Lower *l, Expr dim, Span span) {
    if (!ir_is_constant(dim))
        lower_fail(l, span, NULL, "the size of this matrix must be the same in every pass of the loop");
    return (size_t)dim->number;
}

typedef struct Result {
    Value inputs[2], value;
    const Scope *scope;
    const struct Result *next;
} Result;

static bool same_value(const Value *a, const Value *b) {
    return a->body == b->body && a->shape.rank == b->shape.rank &&
           !memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof(Expr));
}

/* Whether it is the whole of a stored value, and so needs no copy. */
static bool is_in_place(Lower *l, Value value) {
    const Buffer *buffer = value.body->buffer;
    return buffer && buffer->memory == MEMORY_WORK && map_get(&l->temporaries, buffer, NULL) &&
           value.body->in[0] == shape_position(l, value.shape) && buffer->size == shape_room(l, value.shape);
}

/* Gives the earlier result if the routine has had these inputs. */
static Value call_routine(Lower *l, const Routine *routine, const Value *arguments, Sizes sizes,
                          Shape shape) {
    Ir *ir = l->ir;
    int count = routine->input_count;
    const Result *earlier = map_get(&l->temporaries, routine, arguments[0].body);
    for (const Result *result = earlier; result; result = result->next)
        if (same_value(&result->inputs[0], &arguments[0]) &&
            same_value(&result->inputs[count - 1], &arguments[count - 1]) &&
            scope_common(result->scope, l->at.scope) == result->scope)
            return result->value;
    Result *result = ARENA_NEW(l->arena, Result, 1);
    Value inputs[2];
    for (int i = 0; i < count; i++) inputs[i] = result->inputs[i] = arguments[i];
    Temporary t = temporary_begin(l, inputs, count);
    Call *call = ARENA_NEW(l->arena, Call, 1);
    *call = (Call){routine, arena_copy(l->arena, &sizes, 1, sizeof sizes), .count = count + 2};
    for (int i = 0; i <= count; i++) {
        Shape own = i < count ? inputs[i].shape : shape;
        if (i < count && is_in_place(l, inputs[i])) {
            call->buffers[i] = inputs[i].body->buffer;
            call->offsets[i] = ir->zero;
            continue;
        }

        call->buffers[i] = temporary_buffer(l, &t, routine->name, own);
        call->offsets[i] = ir_scale(ir, (double)shape_room(l, own), t.inner_slot);
        if (i < count) temporary_store(l, &t, call->buffers[i], inputs[i]);
        if (i < count && !ir_is_active(inputs[i].body)) call->buffers[i]->reads &= ~READS_ACTIVE;
    }
    size_t room = routine == &multiply ? 0 : linalg_scratch_size(sizes.n, sizes.m);
    call->buffers[count + 1] = t.reads & READS_VARYING ? ir_buffer(ir, "scratch", MEMORY_WORK, room,
                                                                   READS_VARYING | READS_WORK, RANGE_ANY)
                                                       : ir_static(ir, "scratch", room);
    call->offsets[count + 1] = ir->zero;
    LIST_PUSH(l->arena, t.actions, (Action){.kind = ACTION_CALL, .scope = t.scope, .call = call});
    result->value = temporary_end(l, &t, call->buffers[count], shape);
    map_add(&l->temporaries, call->buffers[count], NULL);
    result->scope = scope_common(t.scope, l->at.scope);
    result->next = earlier;
    map_put(&l->temporaries, routine, arguments[0].body, result);
    return result->value;
}

static size_t order_of(Lower *l, Value matrix, Span span) {
    Shape shape = matrix.shape;
    if (shape.rank != 2 || !shape_agrees(l, shape_slice(shape, 0, 1), shape_slice(shape, 1, 1), span))
        lower_fail(l, span, NULL, "a square matrix is needed here, but the shape is %s",
                   shape_text(l, shape));
    if (shape.dims[0]->range.upper > MAX_ORDER)
        lower_fail(l, span, NULL, "a matrix of %g rows is too large to factorise; the limit is %g",
                   shape.dims[0]->range.upper, MAX_ORDER);
    return fixed_size(l, shape.dims[0], span);
}

static bool is_at_least(Shape shape, double size) {
    return shape.rank == 2 && ir_is_constant(shape.dims[0]) && ir_is_constant(shape.dims[1]) &&
           shape.dims[0]->number >= size && shape.dims[1]->number >= size;
}

Value matrix_product(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    Shape a = arguments[0].shape, b = arguments[1].shape;
    if (a.rank < 1 || a.rank > 2 || b.rank < 1 || b.rank > 2 ||
        !shape_agrees(l, shape_slice(a, a.rank - 1, 1), shape_slice(b, 0, 1), span))
        lower_fail(
            l, span,
            "`@` takes vectors and matrices, and the last size on its left must be the first on its right",
            "the shapes do not fit a matrix product: %s and %s", shape_text(l, a), shape_text(l, b));
    Shape rows = shape_slice(a, 0, a.rank - 1), columns = shape_slice(b, 1, b.rank - 1);
    Shape shape = shape_join(l, rows, columns, span);
    l->lengths += b.dims[0]->range.upper;
    /* Data can be laid out by columns. A matrix in memory would have to be gathered from its rows. */
    bool has_long_rows =
        b.rank == 1 && is_at_least(a, LONG_ROW) && ir_is_active(arguments[0].body) &&
        !((arguments[0].body->reads | arguments[1].body->reads) & (READS_LABEL | READS_PENDING)) &&
        scope_volume(l->at.scope) == 1 && ir_is_constant(b.dims[0]);
    if (has_long_rows || (is_at_least(a, LARGE_PRODUCT) && is_at_least(b, LARGE_PRODUCT)))
        return call_routine(l, &multiply, arguments,
                            (Sizes){(size_t)a.dims[0]->number, (size_t)a.dims[1]->number,
                                    b.rank == 1 ? 1 : (size_t)b.dims[1]->number},
                            shape);
    double uses = (double)shape_room(l, shape) * b.dims[0]->range.upper;
    Expr axes[FUNNEL_MAX_RANK], k = ir_counter(l->ir, b.dims[0]);
    shape_axes(l, shape, axes);
    Expr left = value_at(l, value_reused(l, arguments[0], uses), rows.rank ? (Expr[]){axes[0], k} : &k);
    Expr right =
        value_at(l, value_reused(l, arguments[1], uses), columns.rank ? (Expr[]){k, axes[rows.rank]} : &k);
    return (Value){.shape = shape,
                   .body = ir_reduce(l->ir, OP_SUM, k, b.dims[0], ir_mul(l->ir, left, right))};
}

Value matrix_transpose(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    Shape given = arguments[0].shape;
    if (given.rank != 2)
        lower_fail(l, span,
                   "a vector needs no transposing: `a @ b` is the dot product, and `Columns(a)` is a matrix",
                   "`Transpose` takes a matrix, but is given %s", shape_text(l, given));
    Shape shape = {2, {given.dims[1], given.dims[0]}};
    return (Value){.shape = shape,
                   .body =
                       value_at(l, arguments[0], (Expr[]){shape_axis(l, shape, 1), shape_axis(l, shape, 0)})};
}

Value matrix_diag(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    Shape given = arguments[0].shape;
    if (given.rank != 1 && given.rank != 2)
        lower_fail(l, span, NULL, "`Diag` takes a vector or a matrix, but is given %s", shape_text(l, given));
    Shape shape = given.rank == 1 ? (Shape){2, {given.dims[0], given.dims[0]}}
                                  : (Shape){1, {ir_min(l->ir, given.dims[0], given.dims[1])}};
    Expr row = shape_axis(l, shape, 0), body = value_at(l, arguments[0], (Expr[]){row, row});
    if (given.rank == 1)
        body = ir_select(l->ir, ir_eq(l->ir, row, shape_axis(l, shape, 1)), body, l->ir->zero);
    return (Value){.shape = shape, .body = body};
}

Value matrix_identity(Lower *l, Value *arguments, size_t count, Span span) {
    if (arguments[0].shape.rank || !ir_is_data(arguments[0].body) || arguments[0].body->range.upper < 0)
        lower_fail(l, span, NULL, "`Identity` takes a size that is known from the data");
    Value ones = {
        .shape = {1, {ir_max(l->ir, lower_whole(l, arguments[0].body, span, "a size"), l->ir->zero)}},
        .body = l->ir->one};
    return matrix_diag(l, &ones, count, span);
}

Value matrix_cholesky(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    return call_routine(l, &cholesky, arguments, (Sizes){.n = order_of(l, arguments[0], span)},
                        arguments[0].shape);
}

Value matrix_log_det(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    return call_routine(l, &log_det, arguments, (Sizes){.n = order_of(l, arguments[0], span)}, (Shape){0});
}

static Sizes system_sizes(Lower *l, const Value *arguments, Span span) {
    size_t n = order_of(l, arguments[0], span);
    Shape b = arguments[1].shape;
    if (b.rank < 1 || b.rank > 2 ||
        !shape_agrees(l, shape_slice(arguments[0].shape, 0, 1), shape_slice(b, 0, 1), span))
        lower_fail(l, span, NULL, "the shapes do not match: a matrix of %s and %s",
                   shape_text(l, arguments[0].shape), shape_text(l, b));
    fixed_size(l, b.dims[0], span);
    return (Sizes){.n = n, .m = b.rank == 2 ? fixed_size(l, b.dims[1], span) : 1};
}

Value matrix_solve(Lower *l, Value *arguments, size_t count, Span span) {
    (void)count;
    return call_routine(l, &solve, arguments, system_sizes(l, arguments, span), arguments[1].shape);
}

Expr matrix_row_below(Lower *l, Value matrix, Expr row, Value vector) {
    Expr k = ir_counter(l->ir, row);
    return ir_reduce(l->ir, OP_SUM, k, row,
                     ir_mul(l->ir, value_at(l, matrix, (Expr[]){row, k}), value_at(l, vector, &k)));
}

static Expr substitute_forward(Lower *l, const Value *inputs, Expr k, Value earlier) {
    Expr rest = ir_sub(l->ir, value_at(l, inputs[1], &k), matrix_row_below(l, inputs[0], k, earlier));
    return ir_div(l->ir, rest, value_at(l, inputs[0], (Expr[]){k, k}));
}

Value matrix_solve_lower(Lower *l, Value *arguments, size_t count, Span span) {
    Sizes sizes = system_sizes(l, arguments, span);
    Value factor = arguments[0];
    bool is_shared =
        2 * (double)sizes.n * scope_volume(temporary_begin(l, &factor, 1).scope) <= scope_volume(l->at.scope);
    /* With the inverse at hand, the passes of the loop need no recurrence and can run side by side. */
    if (arguments[1].shape.rank == 1 && sizes.n > IR_UNROLL && is_shared) {
        Value order = value_scalar(arguments[0].shape.dims[0]);
        Value inverse =
            matrix_solve_lower(l, (Value[]){arguments[0], matrix_identity(l, &order, 1, span)}, 2, span);
        Expr row = shape_axis(l, arguments[1].shape, 0), k = ir_counter(l->ir, order.body);
        Expr product = ir_mul(l->ir, value_at(l, inverse, (Expr[]){row, k}), value_at(l, arguments[1], &k));
        return (Value){.shape = arguments[1].shape,
                       .body = ir_reduce(l->ir, OP_SUM, k, ir_plus(l->ir, row, 1), product)};
    }
    /* A call within a loop would copy the matrix at each pass. */
    if (arguments[1].shape.rank == 1 && (sizes.n <= IR_UNROLL || scope_volume(l->at.scope) > 1)) {
        if (sizes.n > IR_UNROLL) arguments[0] = value_reused(l, arguments[0], (double)(sizes.n * sizes.n));
        return lower_scan(l, arguments, count, arguments[0].shape.dims[0], substitute_forward);
    }
    return call_routine(l, &solve_lower, arguments, sizes, arguments[1].shape);
}

Value matrix_columns(Lower *l, Value *arguments, size_t count, Span span) {
    Value *rows = ARENA_NEW(l->arena, Value, count);
    Shape height = {0};
    for (size_t i = 0; i < count && !height.rank; i++)
        height = shape_slice(arguments[i].shape, 0, arguments[i].shape.rank > 0);
    if (!height.rank)
        lower_fail(l, span, NULL, "`Columns` needs at least one vector, to give the number of rows");
    for (size_t i = 0; i < count; i++) {
        Value item = arguments[i];
        item.shape = item.shape.rank ? item.shape : height;
        rows[i] = item.shape.rank == 1 ? value_stack(l, &item, 1, span) : matrix_transpose(l, &item, 1, span);
        if (!shape_agrees(l, height, shape_slice(item.shape, 0, 1), span))
            lower_fail(l, span, NULL, "the columns differ in length: %s and %s", shape_text(l, height),
                       shape_text(l, item.shape));
    }
    Value stacked = value_concat(l, rows, count, span);
    return matrix_transpose(l, &stacked, 1, span);
}
