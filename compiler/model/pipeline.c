/* Takes an assembly through the passes to a kernel. */
#include "compiler/interp/interp.h"
#include "compiler/model/model.h"

void pipeline_settle(Assembly *a, bool optimise) {
    Ir *ir = &a->model->ir;
    program_order(ir, &a->program);
    if (a->interleaves) pass_interleave(ir, &a->program);
    pass_settle(ir, &a->program, &a->aliases, optimise);
    arena_clear(ir->scratch);
    program_order(ir, &a->program);
}

static void improve(Ir *ir, Program *program) {
    pass_roll(ir, program);
    pass_panels(ir, program);
    pass_interchange(ir, program);
    pass_regroup(ir, program);
    pass_rows(ir, program);
    pass_recurrence(ir, program);
    pass_hoist(ir, program);
    pass_flatten(ir, program);
    program_order(ir, program);
    pass_forward(ir, program);
    program_order(ir, program);
    pass_fuse(ir, program);
}

Kernel *pipeline_run(Assembly *a, bool optimise, bool differentiate) {
    Ir *ir = &a->model->ir;
    Program *program = &a->program;
    pipeline_settle(a, optimise);
    if (optimise) improve(ir, program);
    double start = model_clock();
    if (differentiate) pass_differentiate(ir, program);
    arena_clear(ir->scratch);
    if (optimise) {
        pass_expand(ir, program);
        pass_reuse(ir, program);
        pass_partials(ir, program);
    }
    if (a->last.buffer) LIST_PUSH(ir->arena, program->actions, a->last);
    program_verify(ir, program);
    arena_clear(ir->scratch);
    Kernel *kernel = kernel_schedule(ir, program);
    arena_clear(ir->scratch);
    a->model->seconds.compile += model_clock() - start;
    return kernel;
}

double pipeline_interpret(funnel_model *model, const Kernel *kernel, const double *input, double *output,
                          double *state, double fill) {
    double *work = ARENA_NEW(&model->scratch, double, kernel->work_size);
    for (size_t i = 0; i < kernel->work_size; i++) work[i] = fill;
    return interp_run(kernel, &(Frame){{(double *)input, output, work, state}},
                      ARENA_NEW(&model->scratch, double, 2 * (size_t)kernel->register_count + 64));
}
