/* Arithmetic: in integers where an index needs it, and otherwise in doubles or vectors of them. */
#include "compiler/jit/emit.h"

static bool is_small_whole(Range range) {
    return range.whole && !range.wild && range.lower > INT32_MIN && range.upper < INT32_MAX;
}

static bool is_integer(const Operand *operand) {
    return operand->type == TYPE_INT ||
           (ir_is_constant(operand->node) && is_small_whole(operand->node->range));
}

static Llvm whole(Emitter *e, int64_t number, Llvm like) {
    return LLVMTypeOf(like) == e->integer
               ? emit_int(e, number)
               : emit_splat(e, LLVMConstInt(e->index, (unsigned long long)number, true));
}

static Llvm integer_op(Emitter *e, Op op, Llvm a, Llvm b) {
    LLVMBuilderRef builder = e->builder;
    switch (op) {
    case OP_ADD: return LLVMBuildAdd(builder, a, b, "");
    case OP_SUB: return LLVMBuildSub(builder, a, b, "");
    case OP_MUL: return LLVMBuildMul(builder, a, b, "");
    case OP_NEG: return LLVMBuildNeg(builder, a, "");
    case OP_MIN:
    case OP_MAX: return emit_math(e, op == OP_MIN ? "llvm.smin" : "llvm.smax", a, b, NULL);
    case OP_CLAMP:
        return integer_op(e, OP_MAX, integer_op(e, OP_MIN, a, integer_op(e, OP_SUB, b, whole(e, 1, b))),
                          whole(e, 0, b));
    default: {
        Llvm lane = LLVMBuildAnd(builder, a, whole(e, TILE_ROWS - 1, a), "");
        if (e->loop.step && e->width == TILE_ROWS && a == e->registers[e->loop.step->result].value)
            return integer_op(e, OP_MUL, a, b);
        return integer_op(e, OP_ADD, integer_op(e, OP_MUL, integer_op(e, OP_SUB, a, lane), b), lane);
    }
    }
}

/* False if the step is better done in doubles. */
static bool try_integers(Emitter *e, const Step *step, const Operand *a, const Operand *b, Operand *result) {
    Op op = step->node->op;
    bool suits = op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_NEG || op == OP_MIN ||
                 op == OP_MAX || op == OP_CLAMP || op == OP_TILE;
    if (!suits || (op != OP_TILE && (!is_integer(a) || !is_integer(b) || !is_small_whole(step->node->range))))
        return false;
    bool by_lane = a->indices || b->indices || (op == OP_TILE && a->type != TYPE_INT),
         is_sum = op == OP_ADD || op == OP_SUB || op == OP_NEG;
    bool is_affine = is_sum || (op == OP_MUL && ir_is_constant(a->node)) ||
                     (op == OP_TILE && e->loop.step && a->step == e->loop.step);
    result->type = TYPE_INT;
    if (!result->varies || (is_affine && !by_lane)) {
        result->value = integer_op(e, op, operand_int(e, a), operand_int(e, b));
        result->stride = op == OP_ADD                     ? a->stride + b->stride
                         : op == OP_SUB                   ? a->stride - b->stride
                         : op == OP_NEG                   ? -a->stride
                         : op == OP_MUL && result->varies ? (int64_t)a->node->number * b->stride
                                                          : a->stride;
        return true;
    }
    result->indices = integer_op(e, op, operand_indices(e, a), operand_indices(e, b));
    if (op == OP_ADD && ir_is_constant(b->node)) {
        result->table = a->table;
        result->offset = a->offset + (int64_t)b->node->number;
    }
    return true;
}

static Llvm compare(Emitter *e, Op op, const Operand *a, const Operand *b, bool varies) {
    static const LLVMIntPredicate exact[] = {
        [OP_EQ] = LLVMIntEQ, [OP_NE] = LLVMIntNE, [OP_LT] = LLVMIntSLT, [OP_LE] = LLVMIntSLE};
    static const LLVMRealPredicate real[] = {
        [OP_EQ] = LLVMRealOEQ, [OP_NE] = LLVMRealUNE, [OP_LT] = LLVMRealOLT, [OP_LE] = LLVMRealOLE};
    if (op == OP_EQ && a->type == TYPE_BOOL && ir_is(b->node, 0))
        return LLVMBuildNot(e->builder, a->value, "");
    if (is_integer(a) && is_integer(b))
        return varies ? LLVMBuildICmp(e->builder, exact[op], operand_indices(e, a), operand_indices(e, b), "")
                      : LLVMBuildICmp(e->builder, exact[op], operand_int(e, a), operand_int(e, b), "");
    return LLVMBuildFCmp(e->builder, real[op], operand_real(e, a, varies), operand_real(e, b, varies), "");
}

/* Lets a product and a sum become one instruction. Data keeps the rounding that its checks saw. */
static Llvm contracted(Llvm value, Expr node) {
    if (LLVMIsAInstruction(value) && !ir_is_data(node))
        LLVMSetFastMathFlags(value, LLVMFastMathAllowContract);
    return value;
}

static Llvm call_function(Emitter *e, Expr node, Llvm *in, bool varies) {
    LLVMBuilderRef b = e->builder;
    size_t slot = linkage_slot(e->linkage, linkage_function(node));
    int arity = node->op == OP_NATIVE || node->op == OP_EXP || node->op == OP_LOG ? node->arity : 3;
    if (!varies) {
        for (int i = node->arity; i < arity; i++) in[i] = LLVMGetUndef(e->real);
        return emit_call(e, slot, e->real, in, arity);
    }
    for (int i = 0; i < node->arity; i++) emit_spill(e, in[i], (int64_t)i * TILE_ROWS);
    emit_call(e, LINK_APPLY_LANES, LLVMVoidTypeInContext(e->context),
              (Llvm[]){emit_linked(e, slot), emit_int(e, arity), emit_active_lanes(e), e->spill}, 4);
    Llvm results = LLVMBuildLoad2(b, e->vector, e->spill, "");
    LLVMSetAlignment(results, sizeof(double));
    return results;
}

/* NaN wins. */
static Llvm extreme(Emitter *e, Expr node, Llvm a, Llvm b) {
    if (ir_is_constant(node->in[1]) && !isnan(node->in[1]->number)) return vector_extreme(e, node->op, b, a);
    Llvm result = vector_extreme(e, node->op, a, b);
    if (ir_is_constant(node->in[0]) && !isnan(node->in[0]->number)) return result;
    return LLVMBuildSelect(e->builder, LLVMBuildFCmp(e->builder, LLVMRealUNO, a, a, ""), a, result, "");
}

/* In a long scalar loop, one lane of the vector code is done sooner than libm, but for the plain logarithm.
 */
static Llvm exp_or_log(Emitter *e, Expr node, Llvm *in, bool varies) {
    enum { MIN_PASSES = 32 };
    if (!varies && (!e->has_avx512 || e->passes < MIN_PASSES || node->op == OP_LOG))
        return call_function(e, node, in, false);
    Llvm x = varies ? in[0] : emit_splat(e, in[0]);
    Range range = node->in[0]->range;
    Llvm result = node->op == OP_LOG     ? vector_log(e, x)
                  : node->op == OP_LOG1P ? vector_log1p(e, x, range)
                                         : vector_exp(e, x, range, node->op == OP_EXPM1);
    return varies ? result : LLVMBuildExtractElement(e->builder, result, emit_int(e, 0), "");
}

static Llvm real_op(Emitter *e, Expr node, Llvm *in, bool varies) {
    LLVMBuilderRef builder = e->builder;
    Llvm a = in[0], b = in[1], zero = emit_number(e, 0, a);
    switch (node->op) {
    case OP_ADD: return contracted(LLVMBuildFAdd(builder, a, b, ""), node);
    case OP_SUB: return contracted(LLVMBuildFSub(builder, a, b, ""), node);
    case OP_MUL: return contracted(LLVMBuildFMul(builder, a, b, ""), node);
    case OP_DIV: return LLVMBuildFDiv(builder, a, b, "");
    case OP_NEG: return LLVMBuildFNeg(builder, a, "");
    case OP_TIMES0:
        return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNE, a, zero, ""),
                               LLVMBuildFMul(builder, a, b, ""), zero, "");
    case OP_MIN:
    case OP_MAX: return extreme(e, node, a, b);
    case OP_SQRT:
    case OP_ABS:
    case OP_FLOOR:
        return emit_math(e,
                         node->op == OP_SQRT  ? "llvm.sqrt"
                         : node->op == OP_ABS ? "llvm.fabs"
                                              : "llvm.floor",
                         a, NULL, NULL);
    case OP_CLAMP: {
        Llvm last = LLVMBuildFSub(builder, b, emit_number(e, 1, b), "");
        a = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOGT, a, last, ""), last, a, "");
        return emit_math(
            e, "llvm.floor",
            LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOGT, a, zero, ""), a, zero, ""), NULL,
            NULL);
    }
    case OP_FREEZE:
    case OP_SLOPE:
    case OP_USUALLY: return a;
    case OP_EXP:
    case OP_EXPM1:
    case OP_LOG:
    case OP_LOG1P: return exp_or_log(e, node, in, varies);
    default: return call_function(e, node, in, varies);
    }
}

Operand emit_compute(Emitter *e, const Step *step) {
    Expr node = step->node;
    Operand result = {.type = TYPE_REAL};
    if (!node->arity) {
        result.value = emit_number(e, node->number, NULL);
        return result;
    }
    const Operand *in[3];
    for (int i = 0; i < 3; i++) {
        in[i] = &e->registers[step->in[i < node->arity ? i : 0]];
        result.varies |= in[i]->varies;
    }
    bool varies = result.varies;
    if (try_integers(e, step, in[0], in[1], &result)) return result;
    result.type = node->op >= OP_EQ && node->op <= OP_OR ? TYPE_BOOL : TYPE_REAL;
    if (node->op == OP_AND || node->op == OP_OR) {
        result.value = LLVMBuildBinOp(e->builder, node->op == OP_AND ? LLVMAnd : LLVMOr,
                                      operand_bool(e, in[0], varies), operand_bool(e, in[1], varies), "");
    } else if (result.type == TYPE_BOOL) {
        result.value = compare(e, node->op, in[0], in[1], varies);
    } else if (node->op == OP_SELECT) {
        result.value = LLVMBuildSelect(e->builder, operand_bool(e, in[0], varies),
                                       operand_real(e, in[1], varies), operand_real(e, in[2], varies), "");
    } else {
        Llvm reals[3] = {0};
        for (int i = 0; i < node->arity; i++) reals[i] = operand_real(e, in[i], varies);
        result.value = real_op(e, node, reals, varies);
    }
    return result;
}
