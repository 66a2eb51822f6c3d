/* Constants, calls, and the conversions between the forms of a register. */
#include "compiler/jit/emit.h"

#include <string.h>

Llvm emit_int(Emitter *e, int64_t number) {
    return LLVMConstInt(e->integer, (unsigned long long)number, true);
}

Llvm emit_splat(Emitter *e, Llvm scalar) {
    if (LLVMIsConstant(scalar)) {
        Llvm lanes[TILE_ROWS];
        for (int i = 0; i < e->width; i++) lanes[i] = scalar;
        return LLVMConstVector(lanes, e->width);
    }
    Llvm empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), e->width));
    Llvm first = LLVMBuildInsertElement(e->builder, empty, scalar, emit_int(e, 0), "");
    return LLVMBuildShuffleVector(e->builder, first, empty,
                                  LLVMConstNull(LLVMVectorType(LLVMInt32TypeInContext(e->context), e->width)),
                                  "");
}

Llvm emit_number(Emitter *e, double number, Llvm like) {
    Llvm scalar = LLVMConstReal(e->real, number);
    return like && LLVMGetTypeKind(LLVMTypeOf(like)) == LLVMVectorTypeKind ? emit_splat(e, scalar) : scalar;
}

Llvm emit_iota(Emitter *e, LLVMTypeRef element, int64_t stride) {
    Llvm lanes[TILE_ROWS];
    for (int64_t i = 0; i < e->width; i++)
        lanes[i] = element == e->real ? LLVMConstReal(element, (double)(i * stride))
                                      : LLVMConstInt(element, (uint64_t)i * (uint64_t)stride, true);
    return LLVMConstVector(lanes, e->width);
}

Llvm emit_intrinsic(Emitter *e, const char *name, LLVMTypeRef *overloads, int overload_count, Llvm *arguments,
                    int count) {
    Llvm function = LLVMGetIntrinsicDeclaration(e->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                                overloads, overload_count);
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

Llvm emit_math(Emitter *e, const char *name, Llvm a, Llvm b, Llvm c) {
    return emit_intrinsic(e, name, (LLVMTypeRef[]){LLVMTypeOf(a)}, 1, (Llvm[]){a, b, c}, c ? 3 : b ? 2 : 1);
}

Llvm emit_linked(Emitter *e, size_t slot) {
    if (!e->linked[slot]) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
        LLVMPositionBuilderBefore(e->builder, e->entry_end);
        Llvm address = LLVMBuildInBoundsGEP2(e->builder, e->pointer, LLVMGetParam(e->function, MEMORY_STATIC),
                                             (Llvm[]){emit_int(e, (int64_t)slot)}, 1, "");
        e->linked[slot] = LLVMBuildLoad2(e->builder, e->pointer, address, "");
        LLVMPositionBuilderAtEnd(e->builder, here);
    }
    return e->linked[slot];
}

Llvm emit_call(Emitter *e, size_t slot, LLVMTypeRef result, Llvm *arguments, int count) {
    LLVMTypeRef types[4];
    for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
    return LLVMBuildCall2(e->builder, LLVMFunctionType(result, types, count, false), emit_linked(e, slot),
                          arguments, count, "");
}

Llvm emit_masked(Emitter *e, Llvm value, double otherwise) {
    return e->loop.mask
               ? LLVMBuildSelect(e->builder, e->loop.mask, value, emit_number(e, otherwise, value), "")
               : value;
}

static Llvm widened(Emitter *e, Llvm value, const Operand *operand, bool as_vector) {
    return as_vector && !operand->varies ? emit_splat(e, value) : value;
}

Llvm operand_real(Emitter *e, const Operand *operand, bool as_vector) {
    LLVMBuilderRef b = e->builder;
    if (operand->type == TYPE_REAL) return widened(e, operand->value, operand, as_vector);
    if (operand->type == TYPE_BOOL)
        return widened(e,
                       LLVMBuildSelect(b, operand->value, emit_number(e, 1, operand->value),
                                       emit_number(e, 0, operand->value), ""),
                       operand, as_vector);
    if (operand->varies) return LLVMBuildSIToFP(b, operand_indices(e, operand), e->vector, "");
    return widened(e, LLVMBuildSIToFP(b, operand->value, e->real, ""), operand, as_vector);
}

Llvm operand_bool(Emitter *e, const Operand *operand, bool as_vector) {
    if (operand->type == TYPE_BOOL) return widened(e, operand->value, operand, as_vector);
    Llvm real = operand_real(e, operand, as_vector);
    return LLVMBuildFCmp(e->builder, LLVMRealUNE, real, emit_number(e, 0, real), "");
}

Llvm operand_int(Emitter *e, const Operand *operand) {
    return operand->type == TYPE_INT
               ? operand->value
               : LLVMBuildFPToSI(e->builder, operand_real(e, operand, false), e->integer, "");
}

Llvm operand_indices(Emitter *e, const Operand *operand) {
    LLVMBuilderRef b = e->builder;
    if (operand->indices) return operand->indices;
    if (operand->type != TYPE_INT && operand->varies)
        return LLVMBuildFPToSI(b, emit_masked(e, operand_real(e, operand, true), 0), e->index_vector, "");
    Llvm first = emit_splat(e, LLVMBuildTrunc(b, operand_int(e, operand), e->index, ""));
    return operand->stride ? LLVMBuildAdd(b, first, emit_iota(e, e->index, operand->stride), "") : first;
}

Llvm emit_stack_array(Emitter *e, LLVMTypeRef element, size_t count) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderBefore(e->builder, e->entry_end);
    Llvm array = LLVMBuildAlloca(e->builder, LLVMArrayType2(element, count), "");
    /* This aligns the whole frame, and so the vectors that are saved in it. */
    LLVMSetAlignment(array, e->width * sizeof(double));
    LLVMPositionBuilderAtEnd(e->builder, here);
    return array;
}

/* Puts a value in the stack memory that calls share, `place` doubles in, and gives its address. */
Llvm emit_spill(Emitter *e, Llvm value, int64_t place) {
    Llvm address = LLVMBuildInBoundsGEP2(e->builder, e->real, e->spill, (Llvm[]){emit_int(e, place)}, 1, "");
    LLVMSetAlignment(LLVMBuildStore(e->builder, value, address), sizeof(double));
    return address;
}

Llvm emit_active_lanes(Emitter *e) {
    return e->loop.mask ? emit_math(e, "llvm.smin", e->loop.remaining, emit_int(e, e->width), NULL)
                        : emit_int(e, e->width);
}
