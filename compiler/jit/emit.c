/* Control flow: a kernel's loops and guards, and the phis of what they carry. */
#include "compiler/jit/emit.h"

#include <string.h>

/* Instruction selection is quadratic in the size of a block. */
enum { MAX_BLOCK_STEPS = 400 };

/* A long loop of exponentials waits on their latency, unless two vectors are under way at once. */
enum { MIN_PAIRED_PASSES = 800, MIN_PAIRED_VECTORS = 6, MAX_PAIRED_STEPS = 80 };

static void emit_step(Emitter *e, const Step *step);
static void emit_steps(Emitter *e, StepList steps);

LLVMBasicBlockRef emit_block(Emitter *e, const char *name) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

static Llvm continue_in(Emitter *e, LLVMBasicBlockRef block) {
    Llvm branch = LLVMBuildBr(e->builder, block);
    LLVMPositionBuilderAtEnd(e->builder, block);
    return branch;
}

static bool updates_cell(const Step *step) {
    return step->kind >= STEP_STORE && step->kind <= STEP_RAISE && step->buffer->memory == MEMORY_CELL;
}

static bool can_vectorise(StepList steps, Expr var) {
    LIST_EACH (step, steps) {
        if (step->kind == STEP_CALL ||
            (step->scope && (ir_uses(step->scope->limit, var) || !can_vectorise(step->body, var))))
            return false;
    }
    return true;
}

static bool is_vector_loop(const Emitter *e, const Step *step) {
    return step->kind == STEP_LOOP && step->scope->parallel && e->width > 1 && ir_extent(step->node) > 2 &&
           ir_extent(step->node) < INT32_MAX && can_vectorise(step->body, step->node);
}

/* A part of a cell that was reset outside a loop or guard, and is updated within it. */
typedef struct {
    Llvm *part, before, phi;
} Carried;

typedef LIST(Carried) CarriedList;

static void find_carried(Emitter *e, StepList steps, bool in_vector, Map *seen, CarriedList *carried) {
    LIST_EACH (step, steps) {
        find_carried(e, step->body, in_vector || is_vector_loop(e, step), seen, carried);
        Cell *cell = &e->cells[step->cell];
        if (!updates_cell(step) || !cell->live) continue;
        bool is_log = step->kind == STEP_ADD_LOG;
        bool changes[PART_COUNT] = {
            [PART_SCALAR] = !in_vector, [PART_VECTOR] = in_vector, [PART_PRODUCT] = in_vector && is_log};
        for (int part = 0; part < PART_COUNT; part++)
            if (changes[part] && map_add(seen, &cell->parts[part], NULL))
                LIST_PUSH(e->arena, *carried, (Carried){&cell->parts[part], cell->parts[part], NULL});
    }
}

static CarriedList carried_by(Emitter *e, const Step *step, bool in_vector) {
    CarriedList carried = {0};
    find_carried(e, step->body, in_vector, &(Map){.arena = e->arena}, &carried);
    return carried;
}

static Llvm phi_from(Emitter *e, Llvm value, LLVMBasicBlockRef block) {
    Llvm phi = LLVMBuildPhi(e->builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &block, 1);
    return phi;
}

/* Enters a block that runs only if the condition holds, and gives the block that it may be skipped from. */
static LLVMBasicBlockRef begin_if(Emitter *e, Llvm condition, LLVMBasicBlockRef *after) {
    LLVMBasicBlockRef from = LLVMGetInsertBlock(e->builder), then = emit_block(e, "then");
    *after = emit_block(e, "after");
    LLVMBuildCondBr(e->builder, condition, then, *after);
    LLVMPositionBuilderAtEnd(e->builder, then);
    return from;
}

static void end_if(Emitter *e, CarriedList carried, LLVMBasicBlockRef from, LLVMBasicBlockRef after) {
    LLVMBasicBlockRef last = LLVMGetInsertBlock(e->builder);
    LLVMMoveBasicBlockAfter(after, last);
    continue_in(e, after);
    LIST_EACH (item, carried) {
        *item->part = phi_from(e, *item->part, last);
        LLVMAddIncoming(*item->part, &item->before, &from, 1);
    }
}

static void emit_guard(Emitter *e, const Step *step) {
    CarriedList carried = carried_by(e, step, e->loop.step != NULL);
    LLVMBasicBlockRef after, from = begin_if(e, operand_bool(e, &e->registers[step->in[0]], false), &after);
    e->depth++;
    emit_steps(e, step->body);
    e->depth--;
    end_if(e, carried, from, after);
}

static void set_register(Emitter *e, const Step *step, Operand operand) {
    operand.node = step->node;
    operand.step = step;
    e->registers[step->result] = operand;
}

static int count_writes(StepList steps, const Buffer *buffer) {
    int count = 0;
    LIST_EACH (step, steps) {
        count +=
            step->call ? 2 : (step->kind == STEP_STORE || step->kind == STEP_ADD) && step->buffer == buffer;
        count += count_writes(step->body, buffer);
    }
    return count;
}

/* The write whose value a load reads on the next pass, so that it can stay in a register. */
static const Step *feeding_write(const Step *loop, const Step *load) {
    double read_at, written_at, stride;
    if (load->kind != STEP_LOAD || load->buffer->memory != MEMORY_WORK ||
        ir_without_offset(load->node->in[0], &read_at) != loop->node)
        return NULL;
    stride = loop->scope->reversed ? -1 : 1;
    for (const Step *write = load + 1; write < loop->body.items + loop->body.count; write++)
        if ((write->kind == STEP_STORE || write->kind == STEP_ADD) && write->buffer == load->buffer)
            return ir_without_offset(write->node, &written_at) == loop->node &&
                           written_at == read_at + stride && count_writes(loop->body, load->buffer) == 1
                       ? write
                       : NULL;
    return NULL;
}

typedef struct {
    const Step *load, *write;
    Llvm first;
} Recurrence;

static Llvm lane_mask(Emitter *e, Llvm remaining) {
    Llvm left = emit_splat(e, LLVMBuildTrunc(e->builder, remaining, e->index, ""));
    return LLVMBuildICmp(e->builder, LLVMIntSLT, emit_iota(e, e->index, 1), left, "mask");
}

static void begin_lanes(Emitter *e, const Step *step, Llvm count, Llvm counter, int lanes) {
    Expr limit = step->scope->limit;
    e->loop.step = step;
    e->loop.inner_passes = 1;
    e->loop.shadows.count = 0;
    e->loop.remaining = LLVMBuildNSWSub(e->builder, count, counter, "remaining");
    e->loop.mask =
        ir_is_constant(limit) && fmod(limit->number, lanes) == 0 ? NULL : lane_mask(e, e->loop.remaining);
}

static bool is_worth_pairing(const Emitter *e, const Step *loop) {
    double count = (double)ir_extent(loop->node);
    bool waits = false;
    LIST_EACH (step, loop->body) {
        if (step->scope || step->kind == STEP_RESET ||
            (step->kind == STEP_COMPUTE && (step->node->function || step->node->op == OP_POW)))
            return false;
        waits |= step->kind == STEP_COMPUTE &&
                 (step->node->op == OP_EXP || step->node->op == OP_LOG || step->node->op == OP_LOG1P);
    }
    return waits && count * e->passes >= MIN_PAIRED_PASSES && count >= MIN_PAIRED_VECTORS * e->width &&
           loop->body.count <= MAX_PAIRED_STEPS;
}

/* Emits each step for one vector and then for the next. */
static void emit_paired(Emitter *e, const Step *loop) {
    Operand *files[] = {e->registers, e->twins};
    Llvm width = emit_int(e, e->width),
         remaining[] = {e->loop.remaining, LLVMBuildNSWSub(e->builder, e->loop.remaining, width, "")};
    Llvm masks[] = {e->loop.mask, e->loop.mask ? lane_mask(e, remaining[1]) : NULL};
    /* The first vector of every pass is full if the last pass reaches into its second. */
    double tail = fmod(loop->scope->limit->number, 2 * e->width);
    masks[0] = ir_is_constant(loop->scope->limit) && tail >= e->width ? NULL : masks[0];
    LIST_EACH (step, loop->body) {
        for (int i = 0; i < 3; i++) files[1][step->in[i]] = files[0][step->in[i]];
    }
    files[1][loop->result] = files[0][loop->result];
    files[1][loop->result].value = LLVMBuildNSWAdd(e->builder, files[0][loop->result].value, width, "");
    LIST_EACH (step, loop->body) {
        for (int copy = 0; copy < 2; copy++) {
            e->registers = files[copy];
            e->loop.mask = masks[copy];
            e->loop.remaining = remaining[copy];
            emit_step(e, step);
        }
    }
    e->registers = files[0];
}

static void emit_loop(Emitter *e, const Step *step) {
    LLVMBuilderRef b = e->builder;
    bool vectorised = !e->loop.step && is_vector_loop(e, step),
         reversed = step->scope->reversed && !vectorised;
    int lanes = !vectorised ? 1 : is_worth_pairing(e, step) ? 2 * e->width : e->width;
    CarriedList carried = carried_by(e, step, vectorised || e->loop.step);
    Llvm count = operand_int(e, &e->registers[step->in[0]]);
    LLVMBasicBlockRef after = NULL, from = NULL;
    if (step->scope->limit->range.lower < 1)
        from = begin_if(e, LLVMBuildICmp(b, LLVMIntSGT, count, emit_int(e, 0), ""), &after);
    Llvm first = reversed ? LLVMBuildNSWSub(b, count, emit_int(e, 1), "") : emit_int(e, 0);
    LIST(Recurrence) recurrences = {0};
    LIST_EACH (load, step->body) {
        const Step *write = step->scope->parallel || e->loop.step ? NULL : feeding_write(step, load);
        if (!write) continue;
        double offset;
        ir_without_offset(load->node->in[0], &offset);
        Llvm address =
            emit_address(e, load->buffer, LLVMBuildNSWAdd(b, first, emit_int(e, (int64_t)offset), ""));
        LIST_PUSH(e->arena, recurrences, (Recurrence){load, write, LLVMBuildLoad2(b, e->real, address, "")});
    }

    LLVMBasicBlockRef before = LLVMGetInsertBlock(b),
                      body = emit_block(e, vectorised ? "vector_loop" : "loop");
    Llvm entering = continue_in(e, body), counter = phi_from(e, first, before);
    LIST_EACH (item, carried) {
        *item->part = item->phi = phi_from(e, item->before, before);
    }
    LIST_EACH (recurrence, recurrences) {
        set_register(e, recurrence->load, (Operand){.value = phi_from(e, recurrence->first, before)});
    }
    set_register(e, step,
                 (Operand){.type = TYPE_INT, .varies = vectorised, .value = counter, .stride = vectorised});
    double outer_passes = e->loop.inner_passes, passes = e->passes;
    e->passes *= ceil((double)ir_extent(step->node) / lanes) * lanes;
    e->loop.inner_passes *= (double)ir_extent(step->node);
    if (vectorised) {
        e->loop.preheader_end = entering;
        begin_lanes(e, step, count, counter, lanes);
    }
    e->depth++;
    if (lanes > e->width)
        emit_paired(e, step);
    else
        emit_steps(e, step->body);
    e->depth--;
    e->loop.inner_passes = outer_passes;
    e->passes = passes;

    Llvm next = LLVMBuildNSWAdd(b, counter, emit_int(e, reversed ? -1 : lanes), "");
    LLVMBasicBlockRef last = LLVMGetInsertBlock(b), done = emit_block(e, "done");
    /* A loop of one pass needs no way back, and LLVM folds its phis. */
    bool once = vectorised && ir_extent(step->node) <= (size_t)e->width;
    if (once) {
        LLVMBuildBr(b, done);
    } else {
        LLVMBuildCondBr(b,
                        reversed ? LLVMBuildICmp(b, LLVMIntSGE, next, emit_int(e, 0), "")
                                 : LLVMBuildICmp(b, LLVMIntSLT, next, count, ""),
                        body, done);
        LLVMAddIncoming(counter, &next, &last, 1);
        LIST_EACH (item, carried) {
            LLVMAddIncoming(item->phi, item->part, &last, 1);
        }
    }
    LIST_EACH (recurrence, recurrences) {
        LLVMAddIncoming(e->registers[recurrence->load->result].value,
                        (Llvm[]){map_get(&e->written, recurrence->write, NULL)}, &last, 1);
    }
    LLVMPositionBuilderAtEnd(b, done);
    if (vectorised) {
        emit_fold_shadows(e);
        e->loop.step = NULL;
        e->loop.mask = NULL;
    }
    if (from) end_if(e, carried, from, after);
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

static void emit_step(Emitter *e, const Step *step) {
    switch (step->kind) {
    case STEP_COMPUTE: set_register(e, step, emit_compute(e, step)); break;
    case STEP_LOAD:
        if (!e->registers[step->result].step)
            set_register(e, step,
                         step->buffer->memory == MEMORY_CELL ? cell_total(e, step) : emit_load(e, step));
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
            map_put(&e->written, step, NULL, emit_write(e, step));
        break;
    case STEP_CALL: emit_routine(e, step); break;
    case STEP_VISIT: break;
    }
}

static void emit_steps(Emitter *e, StepList steps) {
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

size_t emit_kernel(Emitter *e, const char *name, const Kernel *kernel, const Linkage *linkage) {
    static const char *const parameters[] = {"input", "output", "work", "state", "table"};
    e->real = LLVMDoubleTypeInContext(e->context);
    e->integer = LLVMInt64TypeInContext(e->context);
    e->pointer = LLVMPointerTypeInContext(e->context, 0);
    e->vector = LLVMVectorType(e->real, e->width);
    e->index = LLVMInt32TypeInContext(e->context);
    e->index_vector = LLVMVectorType(e->index, e->width);
    e->passes = 1;
    e->linkage = linkage;
    e->linked = ARENA_NEW(e->arena, Llvm, linkage->table.count);
    e->registers = ARENA_NEW(e->arena, Operand, kernel->register_count);
    e->twins = ARENA_NEW(e->arena, Operand, kernel->register_count);
    e->cells = ARENA_NEW(e->arena, Cell, kernel->register_count);
    e->written = (Map){.arena = e->arena};
    e->work_size = kernel->work_size;
    LLVMTypeRef types[] = {e->pointer, e->pointer, e->pointer, e->pointer, e->pointer};
    e->function =
        LLVMAddFunction(e->module, name, LLVMFunctionType(e->real, types, MEMORY_STATIC + 1, false));
    add_attribute(e, LLVMAttributeFunctionIndex, "nounwind");
    for (int i = 0; i <= MEMORY_STATIC; i++) {
        LLVMSetValueName2(LLVMGetParam(e->function, i), parameters[i], strlen(parameters[i]));
        add_attribute(e, i + 1, "noalias");
    }
    LLVMPositionBuilderAtEnd(e->builder, emit_block(e, "entry"));
    e->spill = LLVMBuildAlloca(e->builder, LLVMArrayType2(e->real, (uint64_t)3 * TILE_ROWS), "spill");
    /* This aligns the whole frame, and so the vectors that are saved in it. */
    LLVMSetAlignment(e->spill, e->width * sizeof(double));
    e->entry_end = continue_in(e, emit_block(e, "start"));
    LIST_EACH (buffer, kernel->zeroed) {
        emit_zero(e, emit_address(e, *buffer, emit_int(e, 0)), (*buffer)->size);
    }
    emit_steps(e, kernel->steps);
    LLVMBuildRet(e->builder, operand_real(e, &e->registers[kernel->result], false));
    return e->work_size;
}
