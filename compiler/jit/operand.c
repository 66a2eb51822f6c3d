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
    for (int i = 0; i < e->width; i++)
        lanes[i] =
            element == e->real ? LLVMConstReal(element, (double)(i * stride)) : emit_int(e, i * stride);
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
    if (!operand->lanes) {
        Llvm first = LLVMBuildSIToFP(b, operand->value, e->real, "");
        return operand->varies
                   ? LLVMBuildFAdd(b, emit_splat(e, first), emit_iota(e, e->real, operand->stride), "")
                   : widened(e, first, operand, as_vector);
    }
    Llvm vector = LLVMGetPoison(e->vector);
    for (int i = 0; i < e->width; i++)
        vector = LLVMBuildInsertElement(b, vector, LLVMBuildSIToFP(b, operand->lanes[i], e->real, ""),
                                        emit_int(e, i), "");
    return vector;
}

Llvm operand_bool(Emitter *e, const Operand *operand, bool as_vector) {
    if (operand->type == TYPE_BOOL) return widened(e, operand->value, operand, as_vector);
    Llvm real = operand_real(e, operand, as_vector);
    return LLVMBuildFCmp(e->builder, LLVMRealUNE, real, emit_number(e, 0, real), "");
}

Llvm operand_int(Emitter *e, const Operand *operand, int lane) {
    LLVMBuilderRef b = e->builder;
    if (operand->type == TYPE_INT && operand->lanes) return operand->lanes[lane];
    if (operand->type == TYPE_INT)
        return !operand->varies || !lane
                   ? operand->value
                   : LLVMBuildAdd(b, operand->value,
                                  LLVMBuildMul(b, e->loop.lane_steps[lane], emit_int(e, operand->stride), ""),
                                  "");
    Llvm real = operand_real(e, operand, false);
    if (operand->varies)
        real = LLVMBuildExtractElement(b, emit_masked(e, real, operand->node->range.lower), emit_int(e, lane),
                                       "");
    return LLVMBuildFPToSI(b, real, e->integer, "");
}
