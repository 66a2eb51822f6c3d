/* A program in the order in which it runs: what the interpreter and the JIT both consume. Each expression
 * is computed once, outside every loop that does not change it. */
#pragma once

#include "compiler/ir/program.h"

typedef enum {
    STEP_COMPUTE, /* `node`, from `in` */
    STEP_LOAD,    /* buffer[in 0] */
    STEP_LOOP,    /* `body`, in 0 times; its result is the counter */
    STEP_GUARD,   /* `body`, if in 0 */
    STEP_RESET,   /* a cell, to `start` */
    STEP_STORE,   /* buffer[in 0] = in 1 */
    STEP_ADD,
    STEP_ADD_LOG,
    STEP_RAISE, /* a cell, to in 1 if that is larger */
    STEP_CALL,
    STEP_VISIT,
} StepKind;

typedef struct Step Step;
typedef LIST(Step) StepList;

/* Results, operands and cells are numbers of registers. */
struct Step {
    StepKind kind;
    int result, in[3], cell;
    Expr node; /* the result, or the index that is written */
    const Buffer *buffer;
    double start;
    const Scope *scope;
    StepList body;
    const Call *call;
    const Visit *visit;
    const int *arguments; /* of a call or visit */
};

static inline bool step_writes(const Step *step) {
    return step->kind >= STEP_STORE && step->kind <= STEP_RAISE;
}

/* How many of `in` it reads. */
static inline int step_arity(const Step *step) {
    if (step->kind == STEP_COMPUTE) return step->node->arity;
    return step_writes(step) ? 2 : step->kind == STEP_LOAD || step->scope;
}

typedef struct {
    StepList steps;
    BufferList zeroed; /* at the start */
    int register_count, result;
    size_t work_size;
    double operations; /* about how many steps a run takes */
} Kernel;

Kernel *kernel_schedule(Ir *ir, const Program *program);
double kernel_nanoseconds(const Kernel *kernel); /* a rough guess at the compiled code's time */
void kernel_print(const Kernel *kernel, Text *out);
