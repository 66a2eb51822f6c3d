/* The loops of kernels.h that work on sets of log weights, at one vector width. Each lane takes one set. */
#pragma once

#include "runtime/simd/kernels.h"
#include "runtime/simd/lanes.h"

#include <float.h>
#include <math.h>

#define LEAST_EXPONENT (-700.0) /* its exp is a normal number, with room to divide by a set's total */

/* exp(x) for LEAST_EXPONENT <= x <= 709, or NaN: 2^n times the Taylor series at r = x - n log 2. */
KERNEL_INLINE Vec vec_exp(Vec x) {
    static const double series[] = {
        1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
        1. / 720,        1. / 120,       1. / 24,       1. / 6,       1. / 2,      1,          1};
    const double rounder = 0x1.8p52 + 1023, log2_high = 0x1.62e42fee00000p-1,
                 log2_low = 0x1.a39ef35793c76p-33;
    Vec biased = vec_fma(x, vec_splat(M_LOG2E), vec_splat(rounder)), n = biased - rounder;
    Vec r = vec_fma(n, vec_splat(-log2_low), vec_fma(n, vec_splat(-log2_high), x));
    Vec sum = vec_splat(series[0]);
    UNROLLED for (size_t i = 1; i < sizeof series / sizeof *series; i++) {
        sum = vec_fma(sum, r, vec_splat(series[i]));
    }
    return sum * (Vec)((VecBits)biased << 52);
}

/* exp(max(x, least)), but zero if x <= cut. */
KERNEL_INLINE Vec vec_weight(Vec x, double least, double cut) {
    return vec_select((VecMask)(x <= cut), (Vec){0}, vec_exp(vec_max(vec_splat(least), x)));
}

KERNEL void exp_all(size_t n, double *x) {
    for (size_t i = 0; i < n; i += LANES) {
        size_t width = at_most(LANES, n - i);
        vec_store_part(x + i, width, vec_weight(vec_load_part(x + i, width), LEAST_EXPONENT, LEAST_EXPONENT));
    }
}

/* Exponentiates `width` sets from `at` on. Gives the totals, and returns the tops. */
KERNEL_INLINE Vec weigh_sets(double *at, size_t states, size_t pitch, size_t width, double least, double cut,
                             bool divide, Vec *totals) {
    Vec top = vec_load_part(at, width);
    for (size_t k = 1; k < states; k++) top = vec_max(top, vec_load_part(at + k * pitch, width));
    Vec shift = vec_max(vec_splat(-DBL_MAX), top);
    if (states == 2) { /* the larger weight is 1, so one exp serves */
        Vec x = vec_load_part(at, width) - shift, y = vec_load_part(at + pitch, width) - shift;
        Vec small = vec_weight(x + y, least, cut);
        Vec large = vec_select((VecMask)(top == -INFINITY), (Vec){0}, vec_splat(1));
        *totals = small + large;
        if (divide) {
            large /= 1 + small;
            small *= large;
        }
        vec_store_part(at, width, vec_select((VecMask)(x < y), small, large));
        vec_store_part(at + pitch, width, vec_select((VecMask)(x < y), large, small));
        return top;
    }
    Vec total = {0};
    for (size_t k = 0; k < states; k++) {
        Vec weight = vec_weight(vec_load_part(at + k * pitch, width) - shift, least, cut);
        vec_store_part(at + k * pitch, width, weight);
        total += weight;
    }
    if (divide) {
        Vec inverse = 1 / vec_max(vec_splat(1), total);
        for (size_t k = 0; k < states; k++)
            vec_store_part(at + k * pitch, width, inverse * vec_load_part(at + k * pitch, width));
    }
    *totals = total;
    return top;
}

KERNEL_INLINE Vec normalize_sets(Cells cells, size_t i, size_t width, Vec *totals) {
    return weigh_sets(cells.at + i, cells.states, cells.pitch, width, LEAST_EXPONENT, LEAST_EXPONENT, true,
                      totals);
}

/* Takes one log for all the sets from `first` to `end`; the product of their totals must not overflow. */
KERNEL_INLINE double normalize_together(Cells cells, size_t first, size_t end) {
    Vec tops = {0}, products = vec_splat(1), totals;
    size_t i = first;
    for (; i + LANES <= end; i += LANES) {
        tops += normalize_sets(cells, i, LANES, &totals);
        products *= totals;
    }
    if (i < end) {
        tops += normalize_sets(cells, i, end - i, &totals);
        products *= vec_select(vec_first(end - i), totals, vec_splat(1));
    }
    double all = 1;
    UNROLLED for (size_t lane = 0; lane < LANES; lane++) all *= products[lane];
    return vec_sum(tops) + log(all);
}

KERNEL double normalize(const Cells *cells, double *log_totals) {
    double sum = 0;
    if (log_totals) {
        for (size_t i = 0; i < cells->count; i += LANES) {
            size_t width = at_most(LANES, cells->count - i);
            Vec totals, tops = normalize_sets(*cells, i, width, &totals);
            for (size_t lane = 0; lane < width; lane++) log_totals[i + lane] = tops[lane] + log(totals[lane]);
        }
        return sum;
    }
    size_t bits_per_total = 64 - __builtin_clzll((cells->states - 1) | 1);
    size_t together = (DBL_MAX_EXP - 1) / bits_per_total / LANES * LANES;
    for (size_t i = 0; i < cells->count; i += together)
        sum += normalize_together(*cells, i, at_most(cells->count, i + together));
    return sum;
}

KERNEL double exponentiate(const Cells *all, double least) {
    Cells cells = *all;
    Vec tops = {0}, totals;
    for (size_t i = 0; i < cells.count; i += LANES) {
        size_t width = at_most(LANES, cells.count - i);
        tops += weigh_sets(cells.at + i, cells.states, cells.pitch, width, least, -INFINITY, false, &totals);
        tops += 0 * totals; /* carries a NaN */
    }
    return vec_sum(tops);
}

KERNEL void gather(const Cells *all, const double *source, size_t stride, ptrdiff_t step) {
    Cells cells = *all;
    ptrdiff_t count = cells.count;
    for (size_t k = 0; k < cells.states; k++) {
        const double *from = source + k * stride;
        double *to = cells.at + k * cells.pitch, first = *from;
        ptrdiff_t i = 0;
        if (step == 0)
            for (; i + LANES <= count; i += LANES) vec_store(to + i, vec_load(to + i) + first);
        if (step == 1)
            for (; i + LANES <= count; i += LANES) vec_store(to + i, vec_load(to + i) + vec_load(from + i));
        for (; i < count; i++) to[i] += from[i * step];
    }
}

KERNEL_INLINE double sum_of(size_t n, const double *x) {
    Vec even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 2 * LANES <= n; i += 2 * LANES) {
        even += vec_load(x + i);
        odd += vec_load(x + i + LANES);
    }
    double sum = vec_sum(even + odd);
    for (; i < n; i++) sum += x[i];
    return sum;
}

KERNEL void scatter(const Cells *all, double scale, double *target, size_t stride, ptrdiff_t step) {
    Cells cells = *all;
    ptrdiff_t count = cells.count;
    for (size_t k = 0; k < cells.states; k++) {
        const double *from = cells.at + k * cells.pitch;
        double *to = target + k * stride;
        if (step == 0 && count > 1) {
            *to += scale * sum_of(count, from);
            continue;
        }
        ptrdiff_t i = 0;
        if (step == 1)
            for (; i + LANES <= count; i += LANES)
                vec_store(to + i, vec_fma(vec_splat(scale), vec_load(from + i), vec_load(to + i)));
        for (; i < count; i++) to[i * step] += scale * from[i];
    }
}
