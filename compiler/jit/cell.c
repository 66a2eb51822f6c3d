/* Accumulators. Lanes are summed only when a cell is read, so a vector sum runs on across outer loops. */
#include "compiler/jit/emit.h"

void cell_reset(Emitter *e, const Step *step) {
    Cell *cell = &e->cells[step->cell];
    *cell = (Cell){.live = true,
                   .per_lane = e->loop.step != NULL,
                   .is_largest = step->start < 0,
                   .of_excesses = step->buffer->of_excesses};
    cell->parts[PART_SCALAR] = emit_number(e, step->start, NULL);
    cell->parts[PART_VECTOR] = emit_splat(e, cell->parts[PART_SCALAR]);
    cell->parts[PART_PRODUCT] = emit_splat(e, emit_number(e, !cell->of_excesses, NULL));
}

static Llvm combine(Emitter *e, const Cell *cell, Llvm total, Llvm value) {
    if (cell->is_largest) return emit_math(e, "llvm.maximum", total, value, NULL);
    if (LLVMIsConstant(total) && LLVMIsNull(total)) return value;
    Llvm sum = LLVMBuildFAdd(e->builder, total, value, "");
    if (LLVMIsAInstruction(sum)) LLVMSetFastMathFlags(sum, LLVMFastMathAllowContract);
    return sum;
}

/* The sum of the logs of some scalars or vectors. */
static Llvm sum_logs(Emitter *e, const Llvm *values, size_t count) {
    int64_t lanes = LLVMTypeOf(values[0]) == e->real ? 1 : e->width, room = (int64_t)3 * TILE_ROWS / lanes,
            filled = 0;
    Llvm sum = emit_number(e, 0, NULL);
    for (size_t i = 0; i < count; i++) {
        emit_spill(e, values[i], lanes * filled++);
        if (filled == room || i + 1 == count) {
            sum = combine(
                e, &(Cell){0}, sum,
                emit_call(e, LINK_SUM_LOGS, e->real, (Llvm[]){e->spill, emit_int(e, lanes * filled)}, 2));
            filled = 0;
        }
    }
    return sum;
}

/* The product keeps its mantissa, and its exponent goes to the sum. Few enough factors from 1 to 2 need no
 * such care; they have cells of their own. */
static void multiply_in(Emitter *e, Cell *cell, Llvm factor, Range range) {
    enum { SAFE_BITS = 1000 };
    Llvm exponent, product = cell->parts[PART_PRODUCT] =
                       LLVMBuildFMul(e->builder, cell->parts[PART_PRODUCT], factor, "");
    cell->used[PART_PRODUCT] = true;
    if (range_is_octave(range) && cell->growth + e->passes / e->width < SAFE_BITS) {
        cell->growth += e->passes / e->width;
        return;
    }
    bool is_normal = !range.wild && range.lower > 1e-300 && range.upper < 1e300;
    cell->parts[PART_PRODUCT] = vector_mantissa(e, product, is_normal, &exponent);
    cell->parts[PART_VECTOR] =
        emit_math(e, "llvm.fmuladd", exponent, emit_number(e, M_LN2, exponent), cell->parts[PART_VECTOR]);
    cell->used[PART_VECTOR] = true;
}

/* The product is held less 1, so small values keep their digits. Past 2^120 that 1 is lost in any case. */
static void multiply_in_excess(Emitter *e, Cell *cell, Llvm value) {
    enum { KEPT_BITS = 60 };
    LLVMBuilderRef b = e->builder;
    Llvm exponent, factor = LLVMBuildFAdd(b, value, emit_number(e, 1, value), "");
    Llvm excess = emit_math(e, "llvm.fmuladd", cell->parts[PART_PRODUCT], factor, value);
    Llvm is_large = LLVMBuildFCmp(b, LLVMRealOGT, excess, emit_number(e, ldexp(1, 2 * KEPT_BITS), value), "");
    Llvm scaled = LLVMBuildFMul(b, vector_mantissa(e, excess, e->has_avx512, &exponent),
                                emit_number(e, ldexp(1, KEPT_BITS), value), "");
    Llvm sum = emit_math(e, "llvm.fmuladd", LLVMBuildFSub(b, exponent, emit_number(e, KEPT_BITS, value), ""),
                         emit_number(e, M_LN2, value), cell->parts[PART_VECTOR]);
    cell->parts[PART_PRODUCT] = LLVMBuildSelect(b, is_large, scaled, excess, "");
    cell->parts[PART_VECTOR] = LLVMBuildSelect(b, is_large, sum, cell->parts[PART_VECTOR], "");
    cell->used[PART_PRODUCT] = cell->used[PART_VECTOR] = true;
}

static Llvm sum_log1ps(Emitter *e, Llvm values) {
    Llvm count = emit_int(e, LLVMTypeOf(values) == e->real ? 1 : e->width);
    return emit_call(e, LINK_SUM_LOG1PS, e->real, (Llvm[]){emit_spill(e, values, 0), count}, 2);
}

void cell_update(Emitter *e, const Step *step) {
    Cell *cell = &e->cells[step->cell];
    const Operand *operand = &e->registers[step->in[1]];
    Llvm value = operand_real(e, operand, e->loop.step != NULL);
    if (cell->of_excesses && e->loop.step) {
        multiply_in_excess(e, cell, emit_masked(e, value, 0));
    } else if (cell->of_excesses) {
        cell->parts[PART_SCALAR] = combine(e, cell, cell->parts[PART_SCALAR], sum_log1ps(e, value));
    } else if (step->kind == STEP_ADD_LOG && e->loop.step) {
        multiply_in(e, cell, emit_masked(e, value, 1), operand->node->range);
    } else if (step->kind == STEP_ADD_LOG && !e->depth) {
        LIST_PUSH(e->arena, cell->lone_logs, value);
    } else if (!e->loop.step) {
        cell->parts[PART_SCALAR] = combine(e, cell, cell->parts[PART_SCALAR],
                                           step->kind == STEP_ADD_LOG ? sum_logs(e, &value, 1) : value);
    } else {
        Llvm old = cell->parts[PART_VECTOR], updated = combine(e, cell, old, value);
        cell->parts[PART_VECTOR] = e->loop.mask && !cell->per_lane
                                       ? LLVMBuildSelect(e->builder, e->loop.mask, updated, old, "")
                                       : updated;
        cell->used[PART_VECTOR] = true;
    }
}

Llvm emit_lane_sum(Emitter *e, Llvm vector) {
    Llvm sum = emit_intrinsic(e, "llvm.vector.reduce.fadd", &e->vector, 1,
                              (Llvm[]){emit_number(e, -0.0, NULL), vector}, 2);
    LLVMSetFastMathFlags(sum, LLVMFastMathAllowReassoc);
    return sum;
}

Operand cell_total(Emitter *e, const Step *step) {
    const Cell *cell = &e->cells[step->cell];
    Llvm total = cell->parts[PART_SCALAR], vector = cell->parts[PART_VECTOR];
    if (cell->per_lane) return (Operand){.type = TYPE_REAL, .varies = true, .value = vector};
    if (cell->used[PART_VECTOR])
        total = combine(e, cell, total,
                        cell->is_largest ? emit_math(e, "llvm.vector.reduce.fmaximum", vector, NULL, NULL)
                                         : emit_lane_sum(e, vector));
    if (cell->used[PART_PRODUCT])
        total = combine(e, cell, total,
                        cell->of_excesses ? sum_log1ps(e, cell->parts[PART_PRODUCT])
                                          : sum_logs(e, &cell->parts[PART_PRODUCT], 1));
    if (cell->lone_logs.count)
        total = combine(e, cell, total, sum_logs(e, cell->lone_logs.items, cell->lone_logs.count));
    return (Operand){.type = TYPE_REAL, .value = total};
}
