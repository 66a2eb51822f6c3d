/* Scalar and vector loops. */
#include "compiler/jit/emit.h"

static bool can_vectorise(StepList steps, Expr var) {
    LIST_EACH (step, steps) {
        if (step->kind == STEP_CALL ||
            (step->scope && (ir_uses(step->scope->limit, var) || !can_vectorise(step->body, var))))
            return false;
    }
    return true;
}

/* Short loops of changing length, as in a triangular solve, would wait on vectors that were just stored in
 * pieces. */
enum { MAX_RAGGED_SCALAR = 16 };

bool is_vector_loop(const Emitter *e, const Step *step) {
    if (step->kind == STEP_LOOP && step->scope->limit->vars && ir_extent(step->node) <= MAX_RAGGED_SCALAR)
        return false;
    return step->kind == STEP_LOOP && step->scope->parallel && e->width > 1 && ir_extent(step->node) > 2 &&
           ir_extent(step->node) < INT32_MAX && can_vectorise(step->body, step->node);
}

Circuit circuit_open(Emitter *e, Llvm first, CarriedList carried) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    Circuit circuit = {.body = emit_block(e, "loop"), .carried = carried};
    circuit.entering = continue_in(e, circuit.body);
    circuit.counter = phi_from(e, first, before);
    LIST_EACH (item, carried) {
        *item->part = item->phi = phi_from(e, *item->part, before);
    }
    return circuit;
}

Llvm circuit_close(Emitter *e, Circuit circuit, int64_t step, Llvm end) {
    LLVMBuilderRef b = e->builder;
    LLVMBasicBlockRef last = LLVMGetInsertBlock(b), done = emit_block(e, "done");
    if (!end) return continue_in(e, done);
    Llvm next = LLVMBuildNSWAdd(b, circuit.counter, emit_int(e, step), "");
    Llvm goes_on = LLVMBuildICmp(b, step < 0 ? LLVMIntSGT : LLVMIntSLT, next, end, "");
    LLVMBuildCondBr(b, goes_on, circuit.body, done);
    LLVMAddIncoming(circuit.counter, &next, &last, 1);
    LIST_EACH (item, circuit.carried) {
        LLVMAddIncoming(item->phi, item->part, &last, 1);
    }
    LLVMPositionBuilderAtEnd(b, done);
    return next;
}

static void emit_scalar_loop(Emitter *e, const Step *step, Llvm first, Llvm end) {
    LLVMBuilderRef b = e->builder;
    bool reversed = step->scope->reversed;
    first = reversed ? LLVMBuildNSWSub(b, end, emit_int(e, 1), "") : first;
    WindowList windows = windows_find(e, step, first);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(b);
    Circuit circuit = circuit_open(e, first, carried_by(e, step->body, e->loop.step));
    windows_open(e, windows, before);
    set_register(e, step, (Operand){.type = TYPE_INT, .value = circuit.counter});
    emit_steps(e, step->body);
    windows_close(e, windows, circuit.counter);
    circuit_close(e, circuit, reversed ? -1 : 1, reversed ? emit_int(e, -1) : end);
}

void begin_lanes(Emitter *e, Llvm counter, Llvm end) {
    const Step *step = e->loop.step;
    Expr limit = step->scope->limit;
    set_register(e, step, (Operand){.type = TYPE_INT, .varies = true, .value = counter, .stride = 1});
    e->loop.remaining = LLVMBuildNSWSub(e->builder, end, counter, "remaining");
    e->loop.mask = NULL;
    if (ir_is_constant(limit) && fmod(limit->number, e->width) == 0) return;
    Llvm left = emit_splat(e, LLVMBuildTrunc(e->builder, e->loop.remaining, e->index, ""));
    e->loop.mask = LLVMBuildICmp(e->builder, LLVMIntSLT, emit_iota(e, e->index, 1), left, "mask");
}

static void emit_vector_loop(Emitter *e, const Step *step, Llvm first, Llvm end) {
    e->loop.step = step;
    e->loop.inner_passes = 1;
    e->loop.shadows.count = 0;
    if (!emit_in_stages(e, first, end)) {
        Circuit circuit = circuit_open(e, first, carried_by(e, step->body, true));
        e->loop.preheader_end = circuit.entering;
        begin_lanes(e, circuit.counter, end);
        emit_steps(e, step->body);
        circuit_close(e, circuit, e->width, ir_extent(step->node) > (size_t)e->width ? end : NULL);
    }
    emit_fold_shadows(e);
    e->loop.step = NULL;
    e->loop.mask = NULL;
}

void emit_passes(Emitter *e, const Step *step, Llvm first, Llvm end) {
    bool vectorised = !e->loop.step && is_vector_loop(e, step);
    double inner_passes = e->loop.inner_passes, passes = e->passes, extent = (double)ir_extent(step->node);
    e->passes *= vectorised ? ceil(extent / e->width) * e->width : extent;
    e->loop.inner_passes *= extent;
    e->depth++;
    (vectorised ? emit_vector_loop : emit_scalar_loop)(e, step, first, end);
    e->depth--;
    e->loop.inner_passes = inner_passes;
    e->passes = passes;
}

void emit_loop(Emitter *e, const Step *step) {
    if (emit_in_parts(e, step)) return;
    Llvm count = operand_int(e, &e->registers[step->in[0]]);
    if (step->scope->limit->range.lower >= 1) {
        emit_passes(e, step, emit_int(e, 0), count);
        return;
    }
    CarriedList carried = carried_by(e, step->body, e->loop.step || is_vector_loop(e, step));
    LLVMBasicBlockRef after,
        from = begin_if(e, LLVMBuildICmp(e->builder, LLVMIntSGT, count, emit_int(e, 0), ""), &after);
    emit_passes(e, step, emit_int(e, 0), count);
    end_if(e, carried, from, after);
}
