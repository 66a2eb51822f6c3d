/* Arrays as expressions over axes. An axis is a variable that is never bound: it is replaced. */
#include "compiler/lower/lower.h"

enum { MAX_CHOICES = 16 };
static const double MAX_ELEMENTS = 1e15;

Value value_scalar(Expr body) {
    return (Value){.body = body};
}

Expr shape_axis(Lower *l, Shape shape, int axis) {
    static const char keys[FUNNEL_MAX_RANK];
    Expr var = map_get(&l->axes, shape.dims[axis], &keys[axis]);
    if (!var) {
        var = ir_counter(l->ir, shape.dims[axis]);
        map_put(&l->axes, shape.dims[axis], &keys[axis], var);
    }
    return var;
}

void shape_axes(Lower *l, Shape shape, Expr *axes) {
    for (int i = 0; i < shape.rank; i++) axes[i] = shape_axis(l, shape, i);
}

Shape shape_of_sizes(Lower *l, int rank, const size_t *dims) {
    Shape shape = {.rank = rank};
    for (int i = 0; i < rank; i++) shape.dims[i] = ir_constant(l->ir, (double)dims[i]);
    return shape;
}

Shape shape_slice(Shape shape, int first, int count) {
    Shape part = {.rank = count};
    for (int i = 0; i < count; i++) part.dims[i] = shape.dims[first + i];
    return part;
}

Shape shape_join(Lower *l, Shape a, Shape b, Span span) {
    if (a.rank + b.rank > FUNNEL_MAX_RANK)
        lower_fail(l, span, NULL, "an array may have at most %d dimensions", FUNNEL_MAX_RANK);
    for (int i = 0; i < b.rank; i++) a.dims[a.rank++] = b.dims[i];
    return a;
}

Expr shape_size(Lower *l, Shape shape) {
    return shape.rank ? ir_combine(l->ir, OP_MUL, shape.dims, shape.rank) : l->ir->one;
}

size_t shape_room(Lower *l, Shape shape) {
    double room = 1;
    for (int i = 0; i < shape.rank; i++) room *= (double)ir_extent(shape_axis(l, shape, i));
    return (size_t)fmin(room, MAX_ELEMENTS);
}

const char *shape_text(Lower *l, Shape shape) {
    const char *text = shape.rank ? "[" : "a scalar";
    for (int i = 0; i < shape.rank; i++) {
        const char *dim =
            ir_is_constant(shape.dims[i]) ? arena_format(l->arena, "%.0f", shape.dims[i]->number) : "varying";
        text = arena_format(l->arena, "%s%s%s", text, dim, i + 1 < shape.rank ? ", " : "]");
    }
    return text;
}

/* Sizes that vary within a loop are compared when the data is checked. */
bool shape_agrees(Lower *l, Shape a, Shape b, Span span) {
    if (a.rank != b.rank) return false;
    for (int i = 0; i < a.rank; i++) {
        Expr equal = a.dims[i] == b.dims[i] ? l->ir->one : ir_eq(l->ir, a.dims[i], b.dims[i]);
        if (equal == l->ir->zero) return false;
        check_require(l, (Shape){0},
                      (Check){.condition = equal,
                              .span = span,
                              .values = {a.dims[i], b.dims[i]},
                              .message = "the sizes do not match: $ and $"});
    }
    return true;
}

Expr shape_position(Lower *l, Shape shape) {
    Expr position = l->ir->zero;
    for (int i = 0; i < shape.rank; i++) {
        if (ir_is(shape.dims[i], 0)) return l->ir->zero;
        Expr axis = shape_axis(l, shape, i);
        position = ir_add(l->ir, ir_scale(l->ir, (double)ir_extent(axis), position), axis);
    }
    return position;
}

Value shape_positions(Lower *l, Shape shape) {
    return (Value){.shape = shape, .body = shape_position(l, shape)};
}

const Scope *shape_loops(Lower *l, Shape shape, const Scope *parent, Expr *indices) {
    for (int i = 0; i < shape.rank; i++) {
        parent = scope_loop(l->ir, parent, shape.dims[i]);
        indices[i] = parent->var;
    }
    return parent;
}

Value value_of_buffer(Lower *l, Buffer *buffer, Shape shape, Expr start) {
    Expr index = ir_add(l->ir, start, shape_position(l, shape));
    return (Value){.shape = shape, .body = buffer->size ? ir_load(l->ir, buffer, index) : l->ir->one};
}

Expr value_at(Lower *l, Value value, const Expr *indices) {
    Expr axes[FUNNEL_MAX_RANK], safe[FUNNEL_MAX_RANK];
    bool same = true;
    for (int i = 0; i < value.shape.rank; i++) {
        axes[i] = shape_axis(l, value.shape, i);
        safe[i] = ir_clamp(l->ir, indices[i], ir_constant(l->ir, (double)ir_extent(axes[i])));
        same &= axes[i] == safe[i];
    }
    return same ? value.body : ir_substitute(l->ir, value.body, axes, safe, value.shape.rank);
}

Value value_row(Lower *l, Value value, const Expr *indices, int count) {
    Value row = {.shape = shape_slice(value.shape, count, value.shape.rank - count),
                 .labels = value.labels,
                 .simplex = value.simplex};
    Expr all[FUNNEL_MAX_RANK] = {0};
    for (int i = 0; i < value.shape.rank; i++)
        all[i] = i < count ? indices[i] : shape_axis(l, row.shape, i - count);
    row.body = value_at(l, value, all);
    return row;
}

Value value_over(Lower *l, Shape shape, const Expr *vars, Expr body) {
    Expr axes[FUNNEL_MAX_RANK];
    shape_axes(l, shape, axes);
    return (Value){.shape = shape,
                   .body = shape.rank ? ir_substitute(l->ir, body, vars, axes, shape.rank) : body};
}

Shape values_align(Lower *l, Value *values, size_t count, Span span) {
    Shape shape = {0};
    Expr axes[FUNNEL_MAX_RANK] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!values[i].shape.rank) continue;
        if (!shape.rank) {
            shape = values[i].shape;
            shape_axes(l, shape, axes);
            continue;
        }
        if (!shape_agrees(l, shape, values[i].shape, span))
            lower_fail(l, span,
                       "arrays pair element by element, and only a scalar pairs with any shape; `@` is the "
                       "matrix product",
                       "the shapes do not match: %s and %s", shape_text(l, shape),
                       shape_text(l, values[i].shape));
        values[i].body = value_at(l, values[i], axes);
        values[i].shape = shape;
    }
    return shape;
}

Expr value_reduce(Lower *l, Op op, Value value) {
    Expr vars[FUNNEL_MAX_RANK] = {0};
    for (int i = 0; i < value.shape.rank; i++) vars[i] = ir_counter(l->ir, value.shape.dims[i]);
    Expr result = value_at(l, value, vars);
    for (int i = value.shape.rank; i-- > 0;)
        result = ir_reduce(l->ir, op, vars[i], value.shape.dims[i], result);
    return result;
}

Expr value_all(Lower *l, Value condition) {
    if (!condition.shape.rank) return ir_ne(l->ir, condition.body, l->ir->zero);
    condition.body = ir_not(l->ir, condition.body);
    return ir_not(l->ir, value_reduce(l, OP_SUM, condition));
}

/* bodies[i], where `at` is from starts[i] up to the next start. */
static Expr choose(Ir *ir, Expr at, const Expr *starts, const Expr *bodies, size_t count) {
    if (count == 1) return bodies[0];
    size_t half = count / 2;
    Expr low = choose(ir, at, starts, bodies, half);
    return ir_select(ir, ir_lt(ir, at, starts[half]), low,
                     choose(ir, at, starts + half, bodies + half, count - half));
}

static Value stack_in_buffer(Lower *l, Value *items, size_t count, Shape shape) {
    Ir *ir = l->ir;
    Temporary t = temporary_begin(l, items, count);
    Buffer *buffer = temporary_buffer(l, &t, "vector", shape);
    Expr start = ir_scale(ir, (double)count, t.inner_slot);
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(l->arena, t.actions,
                  action_store(t.scope, buffer, ir_plus(ir, start, (double)i), items[i].body));
    return temporary_end(l, &t, buffer, shape);
}

Value value_stack(Lower *l, const Value *items, size_t count, Span span) {
    Value *copies = arena_copy(l->arena, items, count, sizeof *items);
    Shape inner = values_align(l, copies, count, span);
    Value result = {.shape = shape_join(l, shape_of_sizes(l, 1, &count), inner, span), .body = l->ir->one};
    bool constant = true;
    for (size_t i = 0; i < count; i++) constant &= ir_is_constant(items[i].body);
    if (!inner.rank && count > (constant ? IR_UNROLL : MAX_CHOICES))
        return stack_in_buffer(l, copies, count, result.shape);
    Expr axes[FUNNEL_MAX_RANK] = {0}, *starts = ARENA_NEW(l->arena, Expr, count),
         *bodies = ARENA_NEW(l->arena, Expr, count);
    shape_axes(l, result.shape, axes);
    for (size_t i = 0; i < count; i++) {
        starts[i] = ir_constant(l->ir, (double)i);
        bodies[i] = value_at(l, copies[i], axes + 1);
    }
    if (count) result.body = choose(l->ir, axes[0], starts, bodies, count);
    return result;
}

Value value_concat(Lower *l, const Value *items, size_t count, Span span) {
    Ir *ir = l->ir;
    Shape shape = {.rank = 1, .dims = {ir->zero}};
    Expr axes[FUNNEL_MAX_RANK] = {0}, *starts = ARENA_NEW(l->arena, Expr, count),
         *bodies = ARENA_NEW(l->arena, Expr, count);
    if (items[0].shape.rank > 1)
        shape = shape_join(l, shape, shape_slice(items[0].shape, 1, items[0].shape.rank - 1), span);
    for (size_t i = 0; i < count; i++) {
        Shape own = items[i].shape;
        if (!shape_agrees(l, shape_slice(shape, 1, shape.rank - 1),
                          shape_slice(own, 1, own.rank ? own.rank - 1 : 0), span))
            lower_fail(l, span, "`Concat` joins vectors and scalars, or arrays whose rows have one shape",
                       "the shapes do not match: %s and %s", shape_text(l, items[0].shape),
                       shape_text(l, own));
        starts[i] = shape.dims[0];
        shape.dims[0] = ir_add(ir, shape.dims[0], own.rank ? own.dims[0] : ir->one);
    }
    shape_axes(l, shape, axes);
    Expr at = axes[0];
    for (size_t i = 0; i < count; i++) {
        axes[0] = ir_sub(ir, at, starts[i]);
        bodies[i] = value_at(l, items[i], axes);
    }
    return (Value){.shape = shape, .body = choose(ir, at, starts, bodies, count)};
}
