/* Work on data alone, done by the interpreter while the model is compiled. */
#include "compiler/interp/interp.h"

static const double MAX_OPERATIONS = 1e11;

static double run_on_data(Ir *ir, const Program *program) {
    Kernel *kernel = kernel_schedule(ir, program);
    if (kernel->operations > MAX_OPERATIONS)
        ir_fail(ir, "the work on the data may take %.3g operations, and the limit is %g", kernel->operations,
                MAX_OPERATIONS);
    size_t room = 2 * (size_t)kernel->register_count;
    LIST_EACH (action, program->actions) {
        room += action->visit ? action->visit->count : 0;
    }
    return interp_run(kernel, &(Frame){0}, ARENA_NEW(ir->arena, double, room));
}

double ir_evaluate(Ir *ir, Expr e) {
    return ir_is_constant(e) ? e->number : run_on_data(ir, &(Program){.result = e});
}

void interp_bind(Ir *ir, ActionList actions) {
    if (actions.count) run_on_data(ir, &(Program){.actions = actions});
}

Buffer *interp_tabulate(Ir *ir, const Scope *box, Expr e) {
    Buffer *table = ir_static(ir, "tabulated", (size_t)scope_volume(box));
    Action store = action_store(box, table, scope_position(ir, box), e);
    interp_bind(ir, (ActionList){&store, 1, 1});
    ir_seal(table);
    return table;
}

void interp_visit(Ir *ir, const Scope *scope, Visit visit) {
    Action action = {.kind = ACTION_VISIT, .scope = scope, .visit = &visit};
    interp_bind(ir, (ActionList){&action, 1, 1});
}

static bool widen(void *context, const double *values) {
    range_include(context, values[0]);
    return true;
}

Range interp_range(Ir *ir, const Scope *scope, Expr e) {
    Expr var = e->op == OP_ADD && ir_is_constant(e->in[1]) ? e->in[0] : e;
    if (scope_is_box(scope) && (ir_is_constant(e) || var->op == OP_VAR))
        return scope_volume(scope) > 0 ? e->range : RANGE_EMPTY;
    Range range = RANGE_EMPTY;
    interp_visit(ir, scope, (Visit){widen, &range, &e, 1});
    return range;
}

static bool accumulate(void *context, const double *values) {
    *(long double *)context += values[0];
    return true;
}

double interp_sum(Ir *ir, const Scope *scope, Expr e) {
    if (scope_is_box(scope) && ir_is_constant(e))
        return op_apply(OP_TIMES0, scope_volume(scope), e->number, 0);
    long double sum = 0;
    interp_visit(ir, scope, (Visit){accumulate, &sum, &e, 1});
    return (double)sum;
}
