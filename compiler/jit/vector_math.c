/* Inline vector exp and log. Their polynomials are Chebyshev fits, with errors of 3e-17 and below. */
#include "compiler/jit/emit.h"

#include <float.h>

/* The first has trailing zeros, so that its product with an exponent is exact. */
static const double LN2_HIGH = 0x1.62e42fee00000p-1, LN2_LOW = 0x1.a39ef35793c76p-33;

/* Adding this rounds to a whole number, and leaves it in the low bits. */
static const double ROUNDER = 0x1.8p52;

enum { CURRENT_ROUNDING = 4 };

static Llvm multiply_add(Emitter *e, Llvm a, Llvm b, Llvm c) {
    return emit_math(e, "llvm.fmuladd", a, b, c);
}

static Llvm number(Emitter *e, double value) {
    return emit_splat(e, emit_number(e, value, NULL));
}

static Llvm bits(Emitter *e, int64_t value) {
    return emit_splat(e, emit_int(e, value));
}

static Llvm as_bits(Emitter *e, Llvm x) {
    return LLVMBuildBitCast(e->builder, x, LLVMVectorType(e->integer, e->width), "");
}

static Llvm as_real(Emitter *e, Llvm x) {
    return LLVMBuildBitCast(e->builder, x, e->vector, "");
}

static Llvm where(Emitter *e, Llvm a, LLVMRealPredicate predicate, double b, Llvm then, Llvm otherwise) {
    return LLVMBuildSelect(e->builder, LLVMBuildFCmp(e->builder, predicate, a, number(e, b), ""), then,
                           otherwise, "");
}

/* The even and the odd terms side by side, to halve the latency. */
static Llvm polynomial(Emitter *e, Llvm x, Llvm square, const double *coefficients, int count) {
    Llvm halves[2] = {0};
    for (int i = count; i-- > 0;)
        halves[i % 2] = halves[i % 2] ? multiply_add(e, halves[i % 2], square, number(e, coefficients[i]))
                                      : number(e, coefficients[i]);
    return multiply_add(e, halves[1], x, halves[0]);
}

static Llvm power_of_two(Emitter *e, Llvm k) {
    Llvm biased = as_bits(e, LLVMBuildFAdd(e->builder, k, number(e, ROUNDER + 1023), ""));
    return as_real(e, LLVMBuildShl(e->builder, biased, bits(e, 52), ""));
}

static Llvm rounded_product(Emitter *e, Llvm x, double factor) {
    return LLVMBuildFSub(e->builder, multiply_add(e, x, number(e, factor), number(e, ROUNDER)),
                         number(e, ROUNDER), "");
}

/* On all lanes, in the current rounding mode. */
static Llvm avx512(Emitter *e, const char *name, Llvm x, Llvm second) {
    Llvm arguments[] = {x, second, x, LLVMConstAllOnes(LLVMInt8TypeInContext(e->context)),
                        LLVMConstInt(e->index, CURRENT_ROUNDING, false)};
    if (!second) arguments[1] = x;
    return emit_intrinsic(e, name, NULL, 0, arguments + !second, 5 - !second);
}

/* x 2^k, in two steps where one power would leave the range of a double. */
static Llvm scaled(Emitter *e, Llvm x, Llvm k) {
    LLVMBuilderRef b = e->builder;
    if (e->has_avx512) return avx512(e, "llvm.x86.avx512.mask.scalef.pd.512", x, k);
    Llvm half = rounded_product(e, k, 0.5);
    return LLVMBuildFMul(b, LLVMBuildFMul(b, x, power_of_two(e, half), ""),
                         power_of_two(e, LLVMBuildFSub(b, k, half, "")), "");
}

Llvm vector_extreme(Emitter *e, Op op, Llvm a, Llvm b) {
    if (e->has_avx512 && LLVMTypeOf(a) == e->vector)
        return emit_intrinsic(e, op == OP_MAX ? "llvm.x86.avx512.max.pd.512" : "llvm.x86.avx512.min.pd.512",
                              NULL, 0, (Llvm[]){a, b, LLVMConstInt(e->index, CURRENT_ROUNDING, false)}, 3);
    return LLVMBuildSelect(
        e->builder, LLVMBuildFCmp(e->builder, op == OP_MAX ? LLVMRealOGT : LLVMRealOLT, a, b, ""), a, b, "");
}

Llvm vector_pick(Emitter *e, Llvm low, Llvm high, Llvm places) {
    return emit_intrinsic(e, "llvm.x86.avx512.vpermi2var.pd.512", NULL, 0, (Llvm[]){low, places, high}, 3);
}

static Llvm look_up(Emitter *e, const double table[2 * TILE_ROWS], Llvm places) {
    Llvm entries[2 * TILE_ROWS];
    for (int i = 0; i < 2 * TILE_ROWS; i++) entries[i] = emit_number(e, table[i], NULL);
    return vector_pick(e, LLVMConstVector(entries, TILE_ROWS),
                       LLVMConstVector(entries + TILE_ROWS, TILE_ROWS), places);
}

static Llvm less_multiple(Emitter *e, Llvm x, Llvm k) {
    return multiply_add(e, k, number(e, -LN2_LOW), multiply_add(e, k, number(e, -LN2_HIGH), x));
}

/* With k a multiple of 1/16, exp(x) = 2^floor(k) 2^(k - floor(k)) exp(r), and the middle factor is in a
 * table. */
static Llvm exp_by_table(Emitter *e, Llvm x) {
    static const double powers[] = {0x1p+0,
                                    0x1.0b5586cf9890fp+0,
                                    0x1.172b83c7d517bp+0,
                                    0x1.2387a6e756238p+0,
                                    0x1.306fe0a31b715p+0,
                                    0x1.3dea64c123422p+0,
                                    0x1.4bfdad5362a27p+0,
                                    0x1.5ab07dd485429p+0,
                                    0x1.6a09e667f3bcdp+0,
                                    0x1.7a11473eb0187p+0,
                                    0x1.8ace5422aa0dbp+0,
                                    0x1.9c49182a3f09p+0,
                                    0x1.ae89f995ad3adp+0,
                                    0x1.c199bdd85529cp+0,
                                    0x1.d5818dcfba487p+0,
                                    0x1.ea4afa2a490dap+0};
    static const double relative_errors[] = {
        0,           8.1893e-17,  -2.7939e-17, 7.8266e-17, 3.3485e-17, 3.7509e-17, 1.9573e-17, 5.6865e-17,
        -6.8358e-17, -2.3591e-17, 5.1548e-17,  1.5341e-17, 4.8752e-17, 1.6855e-17, 1.7901e-17, -5.5451e-17};
    static const double series[] = {0.5, 0x1.55555554dd388p-3, 0x1.555555551946fp-5, 0x1.11120b03cd855p-7,
                                    0x1.6c17bb5ebddb4p-10};
    LLVMBuilderRef b = e->builder;
    Llvm shifted = multiply_add(e, x, number(e, M_LOG2E), number(e, ROUNDER / 16)),
         places = as_bits(e, shifted);
    Llvm k = LLVMBuildFSub(b, shifted, number(e, ROUNDER / 16), ""), r = less_multiple(e, x, k);
    Llvm square = LLVMBuildFMul(b, r, r, ""), power = look_up(e, powers, places);
    Llvm excess = multiply_add(e, square, polynomial(e, r, square, series, sizeof series / sizeof *series),
                               LLVMBuildFAdd(b, r, look_up(e, relative_errors, places), ""));
    return scaled(e, multiply_add(e, excess, power, power), k);
}

Llvm vector_exp(Emitter *e, Llvm x, Range range, bool minus_one) {
    /* (exp(r) - 1 - r) / r^2, for |r| up to log(2) / 2 */
    static const double series[] = {0x1.0000000000001p-1,  0x1.5555555555556p-3,  0x1.5555555553d37p-5,
                                    0x1.11111111109a6p-7,  0x1.6c16c1789d1d7p-10, 0x1.a01a01a7cebcdp-13,
                                    0x1.a019b8ca26fcfp-16, 0x1.71de0d85293b8p-19, 0x1.2891d4ffbb0f9p-22,
                                    0x1.af390ba7e6f47p-26};
    LLVMBuilderRef b = e->builder;
    x = vector_extreme(e, OP_MAX, number(e, -746), x);
    if (range.upper > 0) x = vector_extreme(e, OP_MIN, number(e, 710), x);
    if (e->has_avx512 && !minus_one) return exp_by_table(e, x);
    Llvm k = rounded_product(e, x, M_LOG2E), r = less_multiple(e, x, k);
    Llvm square = LLVMBuildFMul(b, r, r, "");
    Llvm excess =
        multiply_add(e, square, polynomial(e, r, square, series, sizeof series / sizeof *series), r);
    Llvm result = scaled(e, LLVMBuildFAdd(b, excess, number(e, 1), ""), k);
    return minus_one ? where(e, k, LLVMRealOEQ, 0, excess, LLVMBuildFSub(b, result, number(e, 1), ""))
                     : result;
}

/* x = mantissa 2^exponent, with the mantissa from 1 to 2. For any x, the log of the one plus log(2) times the
 * other is log(x). */
Llvm vector_mantissa(Emitter *e, Llvm x, bool is_normal, Llvm *exponent) {
    enum { NAN_IF_NEGATIVE = 8 };
    const int64_t one = 0x3FF0000000000000, fraction = 0x000FFFFFFFFFFFFF;
    LLVMBuilderRef b = e->builder;
    if (e->has_avx512) {
        *exponent = avx512(e, "llvm.x86.avx512.mask.getexp.pd.512", x, NULL);
        Llvm signless = is_normal ? x : LLVMBuildFAdd(b, x, number(e, 0), "");
        return avx512(e, "llvm.x86.avx512.mask.getmant.pd.512", signless,
                      LLVMConstInt(e->index, NAN_IF_NEGATIVE, false));
    }
    Llvm normal = x, bias = number(e, 0x1p52 + 1023);
    if (!is_normal) {
        normal = where(e, x, LLVMRealOLT, DBL_MIN, LLVMBuildFMul(b, x, number(e, 0x1p54), ""), x);
        bias = where(e, x, LLVMRealOLT, DBL_MIN, number(e, 0x1p52 + 1023 + 54), bias);
    }
    Llvm field = LLVMBuildOr(b, LLVMBuildLShr(b, as_bits(e, normal), bits(e, 52), ""),
                             as_bits(e, number(e, 0x1p52)), "");
    *exponent = LLVMBuildFSub(b, as_real(e, field), bias, "");
    if (!is_normal)
        *exponent = where(e, x, LLVMRealOGT, 0, where(e, x, LLVMRealOLT, INFINITY, *exponent, x),
                          where(e, x, LLVMRealOEQ, 0, number(e, -INFINITY), number(e, NAN)));
    return as_real(
        e, LLVMBuildOr(b, LLVMBuildAnd(b, as_bits(e, normal), bits(e, fraction), ""), bits(e, one), ""));
}

Llvm vector_log(Emitter *e, Llvm x) {
    /* (log((1 + s) / (1 - s)) / s - 2) / s^2, in powers of s^2 */
    static const double series[] = {0x1.5555555555558p-1, 0x1.9999999995273p-2, 0x1.2492492dfd86cp-2,
                                    0x1.c71c62d5e53e0p-3, 0x1.7462b91b8df65p-3, 0x1.39fdcceb4bb45p-3,
                                    0x1.2b5f68a50d903p-3};
    LLVMBuilderRef b = e->builder;
    /* x = 2^k (1 + f), with 1 + f within a factor of the root of 2 from 1 */
    Llvm k, mantissa = vector_mantissa(e, x, false, &k);
    k = where(e, mantissa, LLVMRealOGT, M_SQRT2, LLVMBuildFAdd(b, k, number(e, 1), ""), k);
    mantissa =
        where(e, mantissa, LLVMRealOGT, M_SQRT2, LLVMBuildFMul(b, mantissa, number(e, 0.5), ""), mantissa);
    Llvm f = LLVMBuildFSub(b, mantissa, number(e, 1), "");
    Llvm s = LLVMBuildFDiv(b, f, LLVMBuildFAdd(b, f, number(e, 2), ""), ""), z = LLVMBuildFMul(b, s, s, "");
    Llvm half_square = LLVMBuildFMul(b, LLVMBuildFMul(b, f, number(e, 0.5), ""), f, "");
    Llvm tail = multiply_add(
        e, z, polynomial(e, z, LLVMBuildFMul(b, z, z, ""), series, sizeof series / sizeof *series),
        half_square);
    Llvm small = LLVMBuildFSub(b, multiply_add(e, s, tail, LLVMBuildFMul(b, k, number(e, LN2_LOW), "")),
                               half_square, "");
    return multiply_add(e, k, number(e, LN2_HIGH), LLVMBuildFAdd(b, small, f, ""));
}

/* 2 atanh(s), with s = x / (2 + x), for x from 0 to 1. */
static Llvm log1p_of_fraction(Emitter *e, Llvm x) {
    static const double series[] = {0x1.5555555555555p-1, 0x1.999999999a3ddp-2, 0x1.24924923d44c6p-2,
                                    0x1.c71c727143318p-3, 0x1.745cf0b0e03bdp-3, 0x1.3b18b294bebf9p-3,
                                    0x1.10ac75dc602b1p-3, 0x1.eb905e8575054p-4, 0x1.687a6e7c95176p-4,
                                    0x1.4b0a26c5f2aefp-3};
    LLVMBuilderRef b = e->builder;
    Llvm s = LLVMBuildFDiv(b, x, LLVMBuildFAdd(b, x, number(e, 2), ""), ""), z = LLVMBuildFMul(b, s, s, "");
    Llvm tail = polynomial(e, z, LLVMBuildFMul(b, z, z, ""), series, sizeof series / sizeof *series);
    return multiply_add(e, s, multiply_add(e, z, tail, LLVMBuildFNeg(b, x, "")), x);
}

/* The log of the rounded 1 + x, and the first-order term of what the rounding lost. */
Llvm vector_log1p(Emitter *e, Llvm x, Range range) {
    if (range.lower >= 0 && range.upper <= 1) return log1p_of_fraction(e, x);
    LLVMBuilderRef b = e->builder;
    Llvm sum = LLVMBuildFAdd(b, x, number(e, 1), "");
    Llvm lost = LLVMBuildFDiv(b, LLVMBuildFSub(b, x, LLVMBuildFSub(b, sum, number(e, 1), ""), ""), sum, "");
    return LLVMBuildFAdd(b, vector_log(e, sum), where(e, lost, LLVMRealOLT, 1, lost, number(e, 0)), "");
}
