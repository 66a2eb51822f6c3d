/* The inner loop of a nest is the one that runs in vectors, so the two change places if that moves less. Data
 * does not count, since it is tabulated for either. */
#include "compiler/passes/passes.h"

/* In the units of op_info, for a vector; the last is for a sum of lanes after each run of the inner loop. */
enum { COST_OF_SHORT_STRIDE = 6, COST_OF_GATHER = 30, COST_OF_FOLD = 12 };
static const double WORTH_BELOW = 0.75;

static double cost_with(const Action *action, ExprList loads, const Scope *inner, const Scope *outer) {
    double each = action->value->cost, once = 0, stride;
    LIST_EACH (load, loads) {
        if (!(*load)->vars || !(*load)->buffer) continue;
        if (!ir_stride((*load)->in[0], inner->var, &stride) || stride < 0 || stride > IR_UNROLL)
            each += COST_OF_GATHER;
        else
            each += stride > 1 ? COST_OF_SHORT_STRIDE : 0;
        once += ir_uses(*load, inner->var) ? 0 : COST_OF_FOLD;
    }
    return outer->limit->number * (ceil(inner->limit->number / TILE_ROWS) * each + once);
}

void pass_interchange(Ir *ir, Program *program) {
    LIST_EACH (action, program->actions) {
        const Scope *inner = action->scope;
        if (!inner || inner->depth != 2 || !scope_is_box(inner) || action->group || !action->value) continue;
        const Scope *outer = inner->parent;
        ExprList loads = {0};
        ir_find_loads(ir, action->value, READS_VARYING, &loads);
        if (!action_is_term(action)) LIST_PUSH(ir->arena, loads, ir_load(ir, action->buffer, action->index));
        if (cost_with(action, loads, outer, inner) >= WORTH_BELOW * cost_with(action, loads, inner, outer))
            continue;
        action->scope = scope_copy(ir, scope_copy(ir, NULL, inner), outer);
    }
}
