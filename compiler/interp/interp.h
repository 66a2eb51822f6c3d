/* Runs a kernel step by step: as an engine, and for the work on data that is done once. */
#pragma once

#include "compiler/ir/kernel.h"

/* The memory of one run, by kind. */
typedef struct {
    double *memory[MEMORY_STATIC];
} Frame;

/* `registers` has room for the kernel's register_count, twice over. */
double interp_run(const Kernel *kernel, const Frame *frame, double *registers);

/* Runs actions that touch static buffers only. */
void interp_bind(Ir *ir, ActionList actions);

/* Calls `see` with the values of data at each pass of a scope, until it returns false. */
Buffer *interp_tabulate(Ir *ir, const Scope *box, Expr e); /* by scope_position */
void interp_visit(Ir *ir, const Scope *scope, Visit visit);

/* The range and the sum of data over a scope. */
Range interp_range(Ir *ir, const Scope *scope, Expr e);
double interp_sum(Ir *ir, const Scope *scope, Expr e);
