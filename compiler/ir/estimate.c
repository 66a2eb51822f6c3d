/* A kernel's cost from its steps alone, so that choices made by it are the same on every run. */
#include "compiler/ir/kernel.h"

/* Measured on one AVX-512 core: an operation of cost 1, and a routine's work per element of its input. */
static const double UNIT_NANOSECONDS = 0.15, ROUTINE_NANOSECONDS = 2;

static double step_units(const Step *step, bool in_vector) {
    double stride;
    if (step->kind == STEP_COMPUTE && step->node->op < OP_CONSTANT)
        return op_info[step->node->op].cost * (in_vector && step->node->op == OP_POW ? TILE_ROWS : 1);
    if (step->kind == STEP_COMPUTE)
        return step->node->function ? op_info[OP_POW].cost * (in_vector ? TILE_ROWS : 1) : 0;
    Expr index = step->kind == STEP_LOAD && step->node->op == OP_LOAD ? step->node->in[0] : step->node;
    bool scattered =
        in_vector && step->buffer && index && index->vars && !ir_stride(index, index->vars->var, &stride);
    return scattered ? 2 * TILE_ROWS : 1;
}

static double steps_nanoseconds(StepList steps, bool in_vector) {
    double total = 0;
    LIST_EACH (step, steps) {
        if (step->kind == STEP_LOOP) {
            bool vectorised = step->scope->parallel && !in_vector;
            double passes = (double)ir_extent(step->node);
            total += (vectorised ? ceil(passes / TILE_ROWS) : passes) *
                     steps_nanoseconds(step->body, in_vector || vectorised);
        } else if (step->call) {
            double slice = (double)step->call->buffers[0]->size - step->call->offsets[0]->range.upper;
            total += ROUTINE_NANOSECONDS * slice;
        } else {
            total +=
                UNIT_NANOSECONDS * step_units(step, in_vector) + steps_nanoseconds(step->body, in_vector);
        }
    }
    return total;
}

double kernel_nanoseconds(const Kernel *kernel) {
    return steps_nanoseconds(kernel->steps, false);
}
