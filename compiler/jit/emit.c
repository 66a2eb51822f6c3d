/* A kernel's function, its steps and guards, and the phis of what a guard or loop carries. */
#include "compiler/jit/emit.h"

#include <string.h>

/* Instruction selection is quadratic in the size of a block. */
enum { MAX_BLOCK_STEPS = 400 };

LLVMBasicBlockRef emit_block(Emitter *e, const char *name) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

Llvm continue_in(Emitter *e, LLVMBasicBlockRef block) {
    Llvm branch = LLVMBuildBr(e->builder, block);
    LLVMPositionBuilderAtEnd(e->builder, block);
    return branch;
}

bool updates_cell(const Step *step) {
    return step_writes(step) && step->buffer->memory == MEMORY_CELL;
}

static void find_carried(Emitter *e, StepList steps, bool in_vector, Map *seen, CarriedList *carried) {
    LIST_EACH (step, steps) {
        find_carried(e, step->body, in_vector || is_vector_loop(e, step), seen, carried);
        Cell *cell = &e->cells[step->cell];
        if (!updates_cell(step) || !cell->live) continue;
        bool is_log = step->kind == STEP_ADD_LOG;
        bool changes[PART_COUNT] = {
            [PART_SCALAR] = !e->loop.step, [PART_VECTOR] = in_vector, [PART_PRODUCT] = in_vector && is_log};
        for (int part = 0; part < PART_COUNT; part++)
            if (changes[part] && map_add(seen, &cell->parts[part], NULL))
                LIST_PUSH(e->arena, *carried, (Carried){&cell->parts[part], cell->parts[part], NULL});
    }
}

CarriedList carried_by(Emitter *e, StepList steps, bool in_vector) {
    CarriedList carried = {0};
    find_carried(e, steps, in_vector, &(Map){.arena = e->arena}, &carried);
    return carried;
}

Llvm phi_from(Emitter *e, Llvm value, LLVMBasicBlockRef block) {
    Llvm phi = LLVMBuildPhi(e->builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &block, 1);
    return phi;
}

/* Enters a block that runs only if the condition holds, and gives the block that it may be skipped from. */
LLVMBasicBlockRef begin_if(Emitter *e, Llvm condition, LLVMBasicBlockRef *after) {
    LLVMBasicBlockRef from = LLVMGetInsertBlock(e->builder), then = emit_block(e, "then");
    *after = emit_block(e, "after");
    LLVMBuildCondBr(e->builder, condition, then, *after);
    LLVMPositionBuilderAtEnd(e->builder, then);
    return from;
}

void end_if(Emitter *e, CarriedList carried, LLVMBasicBlockRef from, LLVMBasicBlockRef after) {
    LLVMBasicBlockRef last = LLVMGetInsertBlock(e->builder);
    LLVMMoveBasicBlockAfter(after, last);
    continue_in(e, after);
    LIST_EACH (item, carried) {
        *item->part = phi_from(e, *item->part, last);
        LLVMAddIncoming(*item->part, &item->before, &from, 1);
    }
}

static void emit_guard(Emitter *e, const Step *step) {
    CarriedList carried = carried_by(e, step->body, e->loop.step != NULL);
    LLVMBasicBlockRef after, from = begin_if(e, operand_bool(e, &e->registers[step->in[0]], false), &after);
    e->depth++;
    emit_steps(e, step->body);
    e->depth--;
    end_if(e, carried, from, after);
}

void set_register(Emitter *e, const Step *step, Operand operand) {
    operand.node = step->node;
    operand.step = step;
    e->registers[step->result] = operand;
}

static void emit_routine(Emitter *e, const Step *step) {
    const Call *call = step->call;
    for (int i = 0; i < call->count; i++) {
        Llvm operand = call->buffers[i] ? emit_address(e, call->buffers[i],
                                                       operand_int(e, &e->registers[step->arguments[i]]))
                                        : LLVMConstNull(e->pointer);
        emit_spill(e, operand, i);
    }
    emit_call(e, linkage_slot(e->linkage, call->is_adjoint ? call->routine->adjoint : call->routine->forward),
              LLVMVoidTypeInContext(e->context),
              (Llvm[]){emit_linked(e, linkage_slot(e->linkage, call->context)), e->spill}, 2);
}

void emit_step(Emitter *e, const Step *step) {
    switch (step->kind) {
    case STEP_COMPUTE: set_register(e, step, emit_compute(e, step)); break;
    case STEP_LOAD:

        set_register(e, step, step->buffer->memory == MEMORY_CELL ? cell_total(e, step) : emit_load(e, step));
        break;
    case STEP_LOOP: emit_loop(e, step); break;
    case STEP_GUARD: emit_guard(e, step); break;
    case STEP_RESET: cell_reset(e, step); break;
    case STEP_STORE:
    case STEP_ADD:
    case STEP_ADD_LOG:
    case STEP_RAISE:
        if (updates_cell(step))
            cell_update(e, step);
        else
            emit_write(e, step);
        break;
    case STEP_CALL: emit_routine(e, step); break;
    case STEP_VISIT: break;
    }
}

void emit_steps(Emitter *e, StepList steps) {
    for (size_t i = 0; i < steps.count; i++) {
        if (i % MAX_BLOCK_STEPS == MAX_BLOCK_STEPS - 1 && !e->loop.step) {
            /* A block with one way in would be merged back, so this one has a second that is never taken. */
            LLVMBasicBlockRef after,
                from = begin_if(e, LLVMBuildIsNull(e->builder, LLVMGetParam(e->function, MEMORY_STATIC), ""),
                                &after);
            emit_intrinsic(e, "llvm.debugtrap", NULL, 0, NULL, 0);
            end_if(e, (CarriedList){0}, from, after);
        }
        emit_step(e, &steps.items[i]);
    }
}

static void add_attribute(Emitter *e, LLVMAttributeIndex index, const char *name) {
    LLVMAddAttributeAtIndex(
        e->function, index,
        LLVMCreateEnumAttribute(e->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0));
}

void begin_function(Emitter *e, const char *name, LLVMTypeRef type) {
    static const char *const parameters[] = {"input", "output", "work", "state", "table"};
    e->linked = ARENA_NEW(e->arena, Llvm, e->linkage->table.count);
    e->registers = ARENA_NEW(e->arena, Operand, e->register_count);
    e->cells = ARENA_NEW(e->arena, Cell, e->register_count);
    e->windows = (Map){.arena = e->arena};
    memset(&e->handovers, 0, sizeof e->handovers);
    memset(&e->loop, 0, sizeof e->loop);
    e->function = LLVMAddFunction(e->module, name, type);
    add_attribute(e, LLVMAttributeFunctionIndex, "nounwind");
    for (int i = 0; i <= MEMORY_STATIC; i++) {
        LLVMSetValueName2(LLVMGetParam(e->function, i), parameters[i], strlen(parameters[i]));
        add_attribute(e, i + 1, "noalias");
    }
    LLVMPositionBuilderAtEnd(e->builder, emit_block(e, "entry"));
    e->entry_end = continue_in(e, emit_block(e, "start"));
    e->spill = emit_stack_array(e, e->real, (size_t)3 * TILE_ROWS);
}

size_t emit_kernel(Emitter *e, const char *name, const Kernel *kernel, const Linkage *linkage) {

    e->real = LLVMDoubleTypeInContext(e->context);
    e->integer = LLVMInt64TypeInContext(e->context);
    e->pointer = LLVMPointerTypeInContext(e->context, 0);
    e->vector = LLVMVectorType(e->real, e->width);
    e->index = LLVMInt32TypeInContext(e->context);
    e->index_vector = LLVMVectorType(e->index, e->width);
    e->passes = 1;
    e->linkage = linkage;
    e->register_count = kernel->register_count;
    e->own_memory = MEMORY_WORK;
    e->work_size = kernel->work_size;
    LLVMTypeRef types[] = {e->pointer, e->pointer, e->pointer, e->pointer, e->pointer};
    begin_function(e, name, LLVMFunctionType(e->real, types, MEMORY_STATIC + 1, false));
    LIST_EACH (buffer, kernel->zeroed) {
        emit_zero(e, emit_address(e, *buffer, emit_int(e, 0)), (*buffer)->size);
    }
    emit_steps(e, kernel->steps);
    LLVMBuildRet(e->builder, operand_real(e, &e->registers[kernel->result], false));
    return e->work_size;
}
