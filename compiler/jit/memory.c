/* Loads and stores. Lanes that lie side by side move as one vector; others move one at a time, in order, so
 * that additions to a repeated index all count. */
#include "compiler/jit/emit.h"

Llvm emit_address(Emitter *e, const Buffer *buffer, Llvm index) {
    bool is_static = buffer->memory == MEMORY_STATIC;
    Llvm base = is_static ? emit_linked(e, linkage_slot(e->linkage, linkage_data(buffer)))
                          : LLVMGetParam(e->function, buffer->memory);
    if (!is_static && buffer->offset)
        index = LLVMBuildNSWAdd(e->builder, index, emit_int(e, (int64_t)buffer->offset), "");
    return LLVMBuildGEP2(e->builder, buffer->integers ? LLVMInt32TypeInContext(e->context) : e->real, base,
                         &index, 1, "");
}

void emit_zero(Emitter *e, Llvm address, size_t count) {
    LLVMBuildMemSet(e->builder, address, LLVMConstNull(LLVMInt8TypeInContext(e->context)),
                    emit_int(e, (int64_t)(count * sizeof(double))), sizeof(double));
}

static Llvm alignment(Emitter *e) {
    return LLVMConstInt(LLVMInt32TypeInContext(e->context), sizeof(double), false);
}

static Llvm load_vector(Emitter *e, Llvm address, Llvm mask) {
    if (mask)
        return emit_intrinsic(e, "llvm.masked.load", (LLVMTypeRef[]){e->vector, e->pointer}, 2,
                              (Llvm[]){address, alignment(e), mask, LLVMConstNull(e->vector)}, 4);
    Llvm load = LLVMBuildLoad2(e->builder, e->vector, address, "");
    LLVMSetAlignment(load, sizeof(double));
    return load;
}

static void store_vector(Emitter *e, Llvm value, Llvm address, Llvm mask) {
    if (mask)
        emit_intrinsic(e, "llvm.masked.store", (LLVMTypeRef[]){e->vector, e->pointer}, 2,
                       (Llvm[]){value, address, alignment(e), mask}, 4);
    else
        LLVMSetAlignment(LLVMBuildStore(e->builder, value, address), sizeof(double));
}

static bool is_contiguous(const Operand *index) {
    return index->type == TYPE_INT && index->varies && !index->lanes && index->stride == 1;
}

static Llvm load_scalar(Emitter *e, const Buffer *buffer, Llvm index) {
    Llvm address = emit_address(e, buffer, index);
    if (!buffer->integers) return LLVMBuildLoad2(e->builder, e->real, address, "");
    return LLVMBuildSExt(e->builder,
                         LLVMBuildLoad2(e->builder, LLVMInt32TypeInContext(e->context), address, ""),
                         e->integer, "");
}

Operand emit_load(Emitter *e, const Step *step) {
    const Buffer *buffer = step->buffer;
    const Operand *index = &e->registers[step->in[0]];
    Operand result = {.type = buffer->integers ? TYPE_INT : TYPE_REAL, .varies = index->varies};
    if (!index->varies) {
        result.value = load_scalar(e, buffer, operand_int(e, index, 0));
    } else if (buffer->integers) {
        result.lanes = ARENA_NEW(e->arena, Llvm, e->width);
        /* The padding repeats the last index, so a whole table needs no care at its end. */
        bool whole = index->step == e->loop.step && ir_is(e->loop.step->scope->limit, (double)buffer->size);
        for (int i = 0; i < e->width; i++)
            result.lanes[i] =
                load_scalar(e, buffer,
                            whole ? LLVMBuildNSWAdd(e->builder, index->value, emit_int(e, i), "")
                                  : operand_int(e, index, i));
    } else if (is_contiguous(index)) {
        result.value =
            load_vector(e, emit_address(e, buffer, index->value), buffer->padded ? NULL : e->loop.mask);
    } else {
        result.value = LLVMGetPoison(e->vector);
        for (int i = 0; i < e->width; i++)
            result.value =
                LLVMBuildInsertElement(e->builder, result.value,
                                       load_scalar(e, buffer, operand_int(e, index, i)), emit_int(e, i), "");
    }
    return result;
}

static Llvm plus(Emitter *e, Llvm a, Llvm b) {
    Llvm sum = LLVMBuildFAdd(e->builder, a, b, "");
    LLVMSetFastMathFlags(sum, LLVMFastMathAllowContract);
    return sum;
}

static Llvm write_scalar(Emitter *e, const Step *step, Llvm index, Llvm value) {
    Llvm address = emit_address(e, step->buffer, index);
    if (step->kind == STEP_ADD) value = plus(e, LLVMBuildLoad2(e->builder, e->real, address, ""), value);
    LLVMBuildStore(e->builder, value, address);
    return value;
}

static Llvm work_address(Emitter *e, Llvm index, size_t offset) {
    return emit_address(e, &(Buffer){.memory = MEMORY_WORK, .offset = offset}, index);
}

static void add_to_shadow(Emitter *e, const Step *step, Llvm index, Llvm value) {
    Range range = step->node->range;
    Shadow shadow = {step->buffer, (size_t)range.lower, (size_t)(range.upper - range.lower) + 1,
                     e->work_size};
    e->work_size += shadow.count * TILE_ROWS;
    LIST_PUSH(e->arena, e->loop.shadows, shadow);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderBefore(e->builder, e->loop.preheader_end);
    emit_zero(e, work_address(e, emit_int(e, 0), shadow.offset), shadow.count * e->width);
    LLVMPositionBuilderAtEnd(e->builder, here);
    index = LLVMBuildNSWSub(e->builder, index, emit_int(e, (int64_t)shadow.first), "");
    Llvm address =
        work_address(e, LLVMBuildNSWMul(e->builder, index, emit_int(e, e->width), ""), shadow.offset);
    store_vector(e, plus(e, load_vector(e, address, NULL), emit_masked(e, value, 0)), address, NULL);
}

void emit_fold_shadows(Emitter *e) {
    LIST_EACH (shadow, e->loop.shadows) {
        Llvm arguments[] = {emit_address(e, shadow->buffer, emit_int(e, (int64_t)shadow->first)),
                            work_address(e, emit_int(e, 0), shadow->offset),
                            emit_int(e, (int64_t)shadow->count), emit_int(e, e->width)};
        emit_call(e, LINK_FOLD_LANES, LLVMVoidTypeInContext(e->context), arguments, 4);
    }
}

Llvm emit_write(Emitter *e, const Step *step) {
    const Operand *index = &e->registers[step->in[0]];
    Llvm value = operand_real(e, &e->registers[step->in[1]], e->loop.step != NULL);
    if (!e->loop.step) return write_scalar(e, step, operand_int(e, index, 0), value);
    if (is_contiguous(index)) {
        Llvm address = emit_address(e, step->buffer, index->value);
        store_vector(e,
                     step->kind == STEP_ADD ? plus(e, load_vector(e, address, e->loop.mask), value) : value,
                     address, e->loop.mask);
    } else if (!index->varies && step->kind == STEP_ADD) {
        Range range = step->node->range;
        if (range.upper - range.lower < 4 * e->loop.inner_passes)
            add_to_shadow(e, step, operand_int(e, index, 0), value);
        else
            write_scalar(e, step, operand_int(e, index, 0), emit_lane_sum(e, emit_masked(e, value, 0)));
    } else {
        /* A masked lane adds 0, or is stored where the first lane then overwrites it. */
        value = step->kind == STEP_ADD ? emit_masked(e, value, 0) : value;
        for (int i = e->width; i-- > 0;) {
            Llvm place = operand_int(e, index, i),
                 lane = LLVMBuildExtractElement(e->builder, value, emit_int(e, i), "");
            if (step->kind == STEP_STORE && e->loop.mask && index->varies && i) {
                Llvm active = LLVMBuildICmp(e->builder, LLVMIntSLT, emit_int(e, i), e->loop.remaining, "");
                place = LLVMBuildSelect(e->builder, active, place, operand_int(e, index, 0), "");
            }
            write_scalar(e, step, place, lane);
        }
    }
    return NULL;
}
