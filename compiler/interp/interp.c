#include "compiler/interp/interp.h"

#include <string.h>

typedef struct {
    const Frame *frame;
    double *registers, *gathered;
} Machine;

static inline double *base_of(const Machine *machine, const Buffer *buffer) {
    return buffer->memory == MEMORY_STATIC ? buffer->values
                                           : machine->frame->memory[buffer->memory] + buffer->offset;
}

/* Null if out of bounds, which happens only before the checks on a model's data have passed. */
static inline double *element_of(const Machine *machine, const Step *step) {
    if (step->buffer->memory == MEMORY_CELL) return &machine->registers[step->cell];
    double index = machine->registers[step->in[0]];
    return index >= 0 && index < (double)(int64_t)step->buffer->size
               ? base_of(machine, step->buffer) + (int64_t)index
               : NULL;
}

static inline double compute(const Step *step, const double *registers) {
    Expr node = step->node;
    double a = registers[step->in[0]], b = registers[step->in[1]], c = registers[step->in[2]];
    switch (node->op) {
#define X(name, text, arity, is_step, cost, value) \
    case OP_##name: return value;
        IR_SCALAR_OPS(X)
#undef X
    case OP_NATIVE: return function_apply(node->function->native, a, b, c);
    default: return node->number;
    }
}

static inline double load(const Machine *machine, const Step *step) {
    if (step->buffer->integers) return step->buffer->integers[(int64_t)machine->registers[step->in[0]]];
    const double *element = element_of(machine, step);
    return element ? *element : NAN;
}

static inline void update(const Machine *machine, const Step *step) {
    double *element = element_of(machine, step), value = machine->registers[step->in[1]];
    if (element)
        *element = step->kind == STEP_STORE ? value
                   : step->kind == STEP_ADD ? *element + value
                   : step->kind == STEP_RAISE
                       ? scalar_max(*element, value)
                       : *element + (step->buffer->of_excesses ? log1p(value) : log(value));
}

static void call_routine(const Machine *machine, const Step *step) {
    const Call *call = step->call;
    double *operands[CALL_MAX_OPERANDS] = {0};
    for (int i = 0; i < call->count; i++)
        if (call->buffers[i])
            operands[i] =
                base_of(machine, call->buffers[i]) + (int64_t)machine->registers[step->arguments[i]];
    (call->is_adjoint ? call->routine->adjoint : call->routine->forward)(call->context, operands);
}

static bool visit(const Machine *machine, const Step *step) {
    for (size_t i = 0; i < step->visit->count; i++)
        machine->gathered[i] = machine->registers[step->arguments[i]];
    return step->visit->see(step->visit->context, machine->gathered);
}

static bool run(const Machine *machine, StepList steps) {
    double *registers = machine->registers;
    LIST_EACH (step, steps) {
        switch (step->kind) {
        case STEP_COMPUTE: registers[step->result] = compute(step, registers); break;
        case STEP_LOAD: registers[step->result] = load(machine, step); break;
        case STEP_LOOP: {
            double limit = registers[step->in[0]];
            int64_t count = limit > 0 ? (int64_t)fmin(limit, (double)ir_extent(step->node)) : 0;
            for (int64_t i = 0; i < count; i++) {
                registers[step->result] = (double)(step->scope->reversed ? count - 1 - i : i);
                if (!run(machine, step->body)) return false;
            }
            break;
        }
        case STEP_GUARD:
            if (registers[step->in[0]] != 0 && !run(machine, step->body)) return false;
            break;
        case STEP_RESET: registers[step->cell] = step->start; break;
        case STEP_STORE:
        case STEP_ADD:
        case STEP_ADD_LOG:
        case STEP_RAISE: update(machine, step); break;
        case STEP_CALL: call_routine(machine, step); break;
        case STEP_VISIT:
            if (!visit(machine, step)) return false;
            break;
        }
    }
    return true;
}

double interp_run(const Kernel *kernel, const Frame *frame, double *registers) {
    Machine machine = {frame, registers, registers + kernel->register_count};
    LIST_EACH (buffer, kernel->zeroed) {
        if ((*buffer)->size) memset(base_of(&machine, *buffer), 0, (*buffer)->size * sizeof(double));
    }
    run(&machine, kernel->steps);
    return registers[kernel->result];
}
