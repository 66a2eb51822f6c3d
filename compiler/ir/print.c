/* A kernel as text, for `--dump ir`. */
#include "compiler/ir/kernel.h"

static void print_compute(const Step *step, Text *out) {
    Expr node = step->node;
    text_add(out, "%%%d = ", step->result);
    if (ir_is_constant(node)) {
        text_add(out, "%.17g", node->number);
        return;
    }
    text_add(out, "%s", node->function ? node->function->native->name : op_info[node->op].text);
    for (int i = 0; i < node->arity; i++) text_add(out, " %%%d", step->in[i]);
}

static void print_place(const Step *step, Text *out) {
    if (step->buffer->memory == MEMORY_CELL)
        text_add(out, "%s.%d", step->buffer->name, step->cell);
    else
        text_add(out, "%s[%%%d]", step->buffer->name, step->in[0]);
}

static void print_call(const Step *step, Text *out) {
    const Call *call = step->call;
    text_add(out, "call %s%s", call->routine->name, call->is_adjoint ? " adjoint" : "");
    for (int i = 0; i < call->count; i++)
        if (call->buffers[i]) text_add(out, " %s[%%%d]", call->buffers[i]->name, step->arguments[i]);
}

static void print_steps(StepList steps, int indent, Text *out) {
    static const char *const updates[] = {
        [STEP_STORE] = "=", [STEP_ADD] = "+=", [STEP_ADD_LOG] = "+= log", [STEP_RAISE] = "max="};
    LIST_EACH (step, steps) {
        text_add(out, "%*s", indent, "");
        switch (step->kind) {
        case STEP_COMPUTE: print_compute(step, out); break;
        case STEP_LOAD:
            text_add(out, "%%%d = ", step->result);
            print_place(step, out);
            break;
        case STEP_LOOP:
            text_add(out, "for %%%d < %%%d%s%s", step->result, step->in[0],
                     step->scope->reversed ? " reversed" : "", step->scope->parallel ? " parallel" : "");
            break;
        case STEP_GUARD: text_add(out, "if %%%d", step->in[0]); break;
        case STEP_RESET:
            print_place(step, out);
            text_add(out, " = %g", step->start);
            break;
        case STEP_STORE:
        case STEP_ADD:
        case STEP_ADD_LOG:
        case STEP_RAISE:
            print_place(step, out);
            text_add(out, " %s %%%d", updates[step->kind], step->in[1]);
            break;
        case STEP_CALL: print_call(step, out); break;
        case STEP_VISIT: text_add(out, "visit"); break;
        }
        text_add(out, "\n");
        print_steps(step->body, indent + 2, out);
    }
}

void kernel_print(const Kernel *kernel, Text *out) {
    LIST_EACH (buffer, kernel->zeroed) {
        text_add(out, "%s[0:%zu] = 0\n", (*buffer)->name, (*buffer)->size);
    }
    print_steps(kernel->steps, 0, out);
    text_add(out, "return %%%d\n", kernel->result);
}
