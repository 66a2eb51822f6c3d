/* Loads and stores. Lanes that lie side by side move as one vector; others move one at a time, in order, so
 * that additions to a repeated index all count. */
#include "compiler/jit/emit.h"

/* From this many passes on, code written out lane by lane saves more time than it takes to compile. */
enum { HOT_PASSES = 96 };

/* Up to this many elements, permuting registers costs less than loading lane by lane. */
enum { MAX_PICKED = 64, MAX_STRIDE = 4 };

/* An array that outgrows the caches is fetched ahead, so that reading overlaps computing. */
enum { LARGE_BUFFER = 1 << 20, PREFETCH_DOUBLES = 2048 };

Llvm emit_address(Emitter *e, const Buffer *buffer, Llvm index) {
    bool is_static = buffer->memory == MEMORY_STATIC;
    Llvm base = is_static ? emit_linked(e, linkage_slot(e->linkage, linkage_data(buffer)))
                          : LLVMGetParam(e->function, buffer->memory);
    if (!is_static && buffer->offset)
        index = LLVMBuildNSWAdd(e->builder, index, emit_int(e, (int64_t)buffer->offset), "");
    return LLVMBuildGEP2(e->builder, buffer->integers ? e->index : e->real, base, &index, 1, "");
}

void emit_zero(Emitter *e, Llvm address, size_t count) {
    LLVMBuildMemSet(e->builder, address, LLVMConstNull(LLVMInt8TypeInContext(e->context)),
                    emit_int(e, (int64_t)(count * sizeof(double))), sizeof(double));
}

static Llvm alignment(Emitter *e) {
    return LLVMConstInt(e->index, sizeof(double), false);
}

static Llvm load_vector(Emitter *e, Llvm address, Llvm mask) {
    LLVMTypeRef type = mask ? LLVMVectorType(e->real, LLVMGetVectorSize(LLVMTypeOf(mask))) : NULL;
    if (mask)
        return emit_intrinsic(e, "llvm.masked.load", (LLVMTypeRef[]){type, e->pointer}, 2,
                              (Llvm[]){address, alignment(e), mask, LLVMConstNull(type)}, 4);
    Llvm load = LLVMBuildLoad2(e->builder, e->vector, address, "");
    LLVMSetAlignment(load, sizeof(double));
    return load;
}

static void store_vector(Emitter *e, Llvm value, Llvm address, Llvm mask) {
    if (mask)
        emit_intrinsic(e, "llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(value), e->pointer}, 2,
                       (Llvm[]){value, address, alignment(e), mask}, 4);
    else
        LLVMSetAlignment(LLVMBuildStore(e->builder, value, address), sizeof(double));
}

static bool is_contiguous(const Operand *index) {
    return index->type == TYPE_INT && index->varies && !index->indices && index->stride == 1;
}

static bool is_strided(const Emitter *e, const Operand *index) {
    return e->has_avx512 && index->type == TYPE_INT && !index->indices && index->stride > 1 &&
           index->stride <= MAX_STRIDE;
}

/* Lane i of the result is the number i * times / over. */
static Llvm lane_numbers(Emitter *e, int64_t count, int64_t times, int64_t over) {
    Llvm lanes[MAX_STRIDE * TILE_ROWS];
    for (int64_t i = 0; i < count; i++)
        lanes[i] = LLVMConstInt(e->index, (uint64_t)(i * times / over), false);
    return LLVMConstVector(lanes, (unsigned)count);
}

static Llvm shuffled(Emitter *e, Llvm vector, Llvm lanes) {
    return LLVMBuildShuffleVector(e->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)), lanes, "");
}

/* Over `stride` vectors, the elements that belong to active lanes. */
static Llvm strided_mask(Emitter *e, int64_t stride) {
    Llvm owners[MAX_STRIDE * TILE_ROWS];
    int64_t count = stride * e->width;
    for (int64_t i = 0; i < count; i++)
        owners[i] = LLVMConstInt(e->index, i % stride ? INT32_MAX : i / stride, false);
    Llvm active = emit_splat(e, LLVMBuildTrunc(e->builder, emit_active_lanes(e), e->index, ""));
    return LLVMBuildICmp(e->builder, LLVMIntSLT, LLVMConstVector(owners, (unsigned)count),
                         shuffled(e, active, lane_numbers(e, count, 0, 1)), "");
}

static Llvm load_scalar(Emitter *e, const Buffer *buffer, Llvm index) {
    Llvm address = emit_address(e, buffer, index);
    if (!buffer->integers) return LLVMBuildLoad2(e->builder, e->real, address, "");
    return LLVMBuildSExt(e->builder, LLVMBuildLoad2(e->builder, e->index, address, ""), e->integer, "");
}

/* A table is padded, so a masked lane too gives a place that exists. */
static Llvm lane_index(Emitter *e, const Operand *index, int lane) {
    LLVMBuilderRef b = e->builder;
    Llvm entry = LLVMBuildLoad2(
        b, e->index, LLVMBuildInBoundsGEP2(b, e->index, index->table, (Llvm[]){emit_int(e, lane)}, 1, ""),
        "");
    entry = LLVMBuildSExt(b, entry, e->integer, "");
    return index->offset ? LLVMBuildNSWAdd(b, entry, emit_int(e, index->offset), "") : entry;
}

/* Chooses among the `count` elements from `first` in registers. Only the places' low bits are read. */
static Llvm pick(Emitter *e, const Buffer *buffer, int64_t first, int64_t count, Llvm places) {
    LLVMBuilderRef b = e->builder;
    if (count > 2 * (int64_t)TILE_ROWS) {
        int64_t half = 2 * (int64_t)TILE_ROWS;
        while (2 * half < count) half *= 2;
        Llvm bit = LLVMBuildAnd(b, places, emit_splat(e, emit_int(e, half)), "");
        Llvm low = pick(e, buffer, first, half, places),
             high = pick(e, buffer, first + half, count - half, places);
        return LLVMBuildSelect(b, LLVMBuildIsNull(b, bit, ""), low, high, "");
    }
    Llvm halves[] = {LLVMGetPoison(e->vector), LLVMConstNull(e->vector)};
    for (int64_t at = 0; at < count; at += TILE_ROWS) {
        Llvm mask = LLVMBuildICmp(b, LLVMIntSLT, emit_iota(e, e->integer, 1),
                                  emit_splat(e, emit_int(e, count - at)), "");
        halves[at != 0] = load_vector(e, emit_address(e, buffer, emit_int(e, first + at)),
                                      count - at < TILE_ROWS ? mask : NULL);
    }
    return vector_pick(e, halves[0], halves[1], places);
}

static Llvm gather(Emitter *e, const Buffer *buffer, const Operand *index) {
    Range range = index->node->range;
    if (e->has_avx512 && !buffer->integers && buffer->size && range.upper - range.lower < MAX_PICKED) {
        Llvm places = LLVMBuildSub(e->builder, operand_indices(e, index),
                                   emit_splat(e, LLVMConstInt(e->index, (uint64_t)range.lower, false)), "");
        return pick(e, buffer, (int64_t)range.lower, (int64_t)(range.upper - range.lower) + 1,
                    LLVMBuildZExt(e->builder, places, LLVMVectorType(e->integer, e->width), ""));
    }
    LLVMTypeRef element = buffer->integers ? e->index : e->real, type = LLVMVectorType(element, e->width);
    Llvm result = LLVMGetPoison(type);
    if (index->table && !buffer->integers && e->passes >= HOT_PASSES) {
        for (int i = 0; i < e->width; i++)
            result = LLVMBuildInsertElement(
                e->builder, result, load_scalar(e, buffer, lane_index(e, index, i)), emit_int(e, i), "");
        return result;
    }
    Llvm places = LLVMBuildGEP2(e->builder, element, emit_address(e, buffer, emit_int(e, 0)),
                                (Llvm[]){operand_indices(e, index)}, 1, "");
    Llvm mask = e->loop.mask ? e->loop.mask
                             : LLVMConstAllOnes(LLVMVectorType(LLVMInt1TypeInContext(e->context), e->width));
    return emit_intrinsic(
        e, "llvm.masked.gather", (LLVMTypeRef[]){type, LLVMTypeOf(places)}, 2,
        (Llvm[]){places, LLVMConstInt(e->index, sizeof(int32_t), false), mask, LLVMConstNull(type)}, 4);
}

static void prefetch(Emitter *e, Llvm address) {
    Llvm ahead = LLVMBuildGEP2(e->builder, e->real, address, (Llvm[]){emit_int(e, PREFETCH_DOUBLES)}, 1, "");
    Llvm for_reading = LLVMConstInt(e->index, 0, false), into_all_caches = LLVMConstInt(e->index, 3, false),
         as_data = LLVMConstInt(e->index, 1, false);
    emit_intrinsic(e, "llvm.prefetch", &e->pointer, 1, (Llvm[]){ahead, for_reading, into_all_caches, as_data},
                   4);
}

Operand emit_load(Emitter *e, const Step *step) {
    const Buffer *buffer = step->buffer;
    const Operand *index = &e->registers[step->in[0]];
    Operand result = {.type = buffer->integers ? TYPE_INT : TYPE_REAL, .varies = index->varies};
    if (!index->varies) {
        Llvm *kept = window_element(e, step);
        result.value = kept && *kept ? *kept : load_scalar(e, buffer, operand_int(e, index));
    } else if (is_strided(e, index) && !buffer->integers) {
        Llvm spread = load_vector(e, emit_address(e, buffer, index->value), strided_mask(e, index->stride));
        result.value = shuffled(e, spread, lane_numbers(e, e->width, index->stride, 1));
    } else if (!is_contiguous(index)) {
        *(buffer->integers ? &result.indices : &result.value) = gather(e, buffer, index);
    } else if (buffer->integers) {
        result.table = emit_address(e, buffer, index->value);
        result.indices = LLVMBuildLoad2(e->builder, e->index_vector, result.table, "");
        LLVMSetAlignment(result.indices, sizeof(int32_t));
    } else {
        Llvm address = emit_address(e, buffer, index->value);
        if (buffer->size >= LARGE_BUFFER) prefetch(e, address);
        result.value = load_vector(e, address, buffer->padded ? NULL : e->loop.mask);
    }
    return result;
}

static Llvm plus(Emitter *e, Llvm a, Llvm b) {
    Llvm sum = LLVMBuildFAdd(e->builder, a, b, "");
    LLVMSetFastMathFlags(sum, LLVMFastMathAllowContract);
    return sum;
}

static void write_scalar(Emitter *e, const Step *step, Llvm index, Llvm value) {
    Llvm address = emit_address(e, step->buffer, index), *kept = window_element(e, step);
    if (step->kind == STEP_ADD)
        value = plus(e, kept && *kept ? *kept : LLVMBuildLoad2(e->builder, e->real, address, ""), value);
    LLVMBuildStore(e->builder, value, address);
    if (kept) *kept = value;
}

static Llvm work_address(Emitter *e, Llvm index, size_t offset) {
    return emit_address(e, &(Buffer){.memory = e->own_memory, .offset = offset}, index);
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

static void scatter(Emitter *e, const Step *step, const Operand *index, Llvm value) {
    if (step->kind != STEP_ADD || !index->table || e->passes < HOT_PASSES) {
        emit_spill(e, value, 0);
        emit_spill(e, operand_indices(e, index), TILE_ROWS);
        emit_call(e, step->kind == STEP_ADD ? LINK_ADD_LANES : LINK_STORE_LANES,
                  LLVMVoidTypeInContext(e->context),
                  (Llvm[]){emit_address(e, step->buffer, emit_int(e, 0)), emit_active_lanes(e), e->spill}, 3);
        return;
    }
    value = emit_masked(e, value, 0);
    for (int i = 0; i < e->width; i++)
        write_scalar(e, step, lane_index(e, index, i),
                     LLVMBuildExtractElement(e->builder, value, emit_int(e, i), ""));
}

void emit_write(Emitter *e, const Step *step) {
    const Operand *index = &e->registers[step->in[0]];
    Llvm value = operand_real(e, &e->registers[step->in[1]], e->loop.step != NULL);
    if (!e->loop.step) {
        write_scalar(e, step, operand_int(e, index), value);
    } else if (is_contiguous(index) || is_strided(e, index)) {
        Llvm address = emit_address(e, step->buffer, index->value), mask = e->loop.mask;
        if (index->stride > 1) {
            mask = strided_mask(e, index->stride);
            value = shuffled(e, value, lane_numbers(e, index->stride * e->width, 1, index->stride));
        }
        store_vector(e, step->kind == STEP_ADD ? plus(e, load_vector(e, address, mask), value) : value,
                     address, mask);
    } else if (!index->varies && step->kind == STEP_ADD) {
        Range range = step->node->range;
        if (range.upper - range.lower < 4 * e->loop.inner_passes)
            add_to_shadow(e, step, operand_int(e, index), value);
        else
            write_scalar(e, step, operand_int(e, index), emit_lane_sum(e, emit_masked(e, value, 0)));
    } else {
        scatter(e, step, index, value);
    }
}
