/* A recurrence whose step is linear in the element before it is put in the form offset + slope * previous.
 * A long one becomes two loops' worth of independent work and a call that composes the steps in vectors. */
#include "compiler/passes/passes.h"
#include "runtime/linalg/linalg.h"
#include "runtime/simd/kernels.h"

enum { MIN_SHORTENED = 16, MIN_COMPOSED = 40, BUDGET = 40 };

typedef struct {
    Expr constant, slope;
} Line;

/* e = constant + slope * x. False if it is not of that form, or too long to tell. */
static bool as_line(Ir *ir, Expr e, Expr x, Line *line, int *budget) {
    Line a = {0}, b = {ir->zero, ir->zero};
    if (e == x || e->id < x->id || !ir_reads_group(ir, e, x->buffer->group)) {
        *line = e == x ? (Line){ir->zero, ir->one} : (Line){e, ir->zero};
        return true;
    }
    bool is_linear = e->op == OP_ADD || e->op == OP_SUB || e->op == OP_NEG || e->op == OP_MUL;
    if (--*budget < 0 || !is_linear || !as_line(ir, e->in[0], x, &a, budget) ||
        (e->in[1] && !as_line(ir, e->in[1], x, &b, budget)))
        return false;
    if (e->op == OP_NEG) {
        *line = (Line){ir_neg(ir, a.constant), ir_neg(ir, a.slope)};
    } else if (e->op != OP_MUL) {
        *line =
            (Line){ir_op(ir, e->op, a.constant, b.constant, NULL), ir_op(ir, e->op, a.slope, b.slope, NULL)};
    } else {
        Line varying = a.slope == ir->zero ? b : a;
        Expr factor = a.slope == ir->zero ? a.constant : b.constant;
        *line = (Line){varying.constant == ir->zero ? ir->zero : ir_mul(ir, factor, varying.constant),
                       ir_mul(ir, factor, varying.slope)};
        return a.slope == ir->zero || b.slope == ir->zero;
    }
    return true;
}

enum { OFFSET, SLOPE, SERIES, SERIES_OUT, SCRATCH, OPERAND_COUNT };

static void recur_forward(const void *context, double *const *at) {
    linalg_recur(*(const size_t *)context, at[OFFSET], at[SLOPE], at[SERIES]);
}

static void recur_adjoint(const void *context, double *const *at) {
    size_t n = *(const size_t *)context;
    double *const *by = at + OPERAND_COUNT, *total = at[SCRATCH];
    linalg_recur_adjoint(n, at[SLOPE], by[SERIES], total);
    by[SERIES][0] = total[0];
    if (by[OFFSET]) kernels()->axpy(n, 1, total + 1, by[OFFSET]);
    if (by[SLOPE]) kernels()->add_products(n, total + 1, at[SERIES], by[SLOPE]);
}

static const Routine recur = {"recurrence", recur_forward, recur_adjoint, SERIES_OUT, 2};

/* The one element of its own recurrence that the action reads, or null. */
static Expr previous_element(Ir *ir, const Action *action) {
    ExprList loads = action_loads(ir, action);
    Expr previous = NULL;
    LIST_EACH (load, loads) {
        if ((*load)->buffer->group != action->group) continue;
        if (previous) return NULL;
        previous = *load;
    }
    return previous;
}

static bool can_compose(const Action *action, Expr previous, double *start) {
    const Scope *loop = action->scope;
    double written;
    return action->kind == ACTION_STORE && previous->buffer == action->buffer && !loop->parent &&
           scope_is_box(loop) && loop->limit->number >= MIN_COMPOSED &&
           ir_without_offset(previous->in[0], start) == loop->var &&
           ir_without_offset(action->index, &written) == loop->var && written == *start + 1;
}

static void compose(Ir *ir, const Action *action, Line line, double start, ActionList *out) {
    size_t n = (size_t)action->scope->limit->number;
    Call *call = ARENA_NEW(ir->arena, Call, 1);
    *call = (Call){&recur, arena_copy(ir->arena, &n, 1, sizeof n), .count = OPERAND_COUNT};
    const Scope *loop = scope_copy(ir, NULL, action->scope);
    for (int i = OFFSET; i <= SLOPE; i++) {
        Expr value = i == OFFSET ? line.constant : line.slope;
        call->buffers[i] = ir_buffer(ir, i == OFFSET ? "offset" : "slope", MEMORY_WORK, n,
                                     value->reads | READS_VARYING | READS_WORK, value->range);
        LIST_PUSH(ir->arena, *out, action_store(loop, call->buffers[i], loop->var, value));
    }
    call->buffers[SERIES] = call->buffers[SERIES_OUT] = action->buffer;
    call->buffers[SCRATCH] =
        ir_buffer(ir, "scratch", MEMORY_WORK, n + 1, READS_VARYING | READS_WORK, RANGE_ANY);
    for (int i = 0; i < OPERAND_COUNT; i++)
        call->offsets[i] = ir_constant(ir, i == SERIES || i == SERIES_OUT ? start : 0);
    LIST_PUSH(ir->arena, *out, (Action){.kind = ACTION_CALL, .call = call, .group = action->group});
}

void pass_recurrence(Ir *ir, Program *program) {
    ActionList out = {0};
    const Action *actions = program->actions.items;
    for (size_t i = 0; i < program->actions.count; i++) {
        Action action = actions[i];
        bool is_long = action.value && action.group && action.scope && !action.scope->parallel &&
                       scope_volume(action.scope) >= MIN_SHORTENED;
        Expr previous = is_long ? previous_element(ir, &action) : NULL;
        Line line;
        if (previous && as_line(ir, action.value, previous, &line, &(int){BUDGET})) {
            bool is_alone = (!i || actions[i - 1].group != action.group) &&
                            (i + 1 == program->actions.count || actions[i + 1].group != action.group);
            double start;
            if (is_alone && can_compose(&action, previous, &start)) {
                compose(ir, &action, line, start, &out);
                continue;
            }
            action.value = ir_add(ir, line.constant, ir_mul(ir, line.slope, previous));
        }
        LIST_PUSH(ir->arena, out, action);
    }
    program->actions = out;
}
