/* Steps that the matrix routines share. They work on parts of larger matrices, whose rows are `pitch` apart.
 */
#pragma once

#include "runtime/simd/kernels.h"

#include <math.h>

typedef enum { TRIANGLE_LOWER, TRIANGLE_UNIT_LOWER, TRIANGLE_UPPER } TriangleKind;

/* c += scale a b, where a is n x k and b is k x m. */
static inline void block_product(size_t n, size_t k, size_t m, double scale, MatrixView a, MatrixView b,
                                 double *c, size_t pitch) {
    if (n && k && m) kernels()->product(n, k, m, scale, &a, &b, c, pitch);
}

/* Replaces x, n x m, with the inverse of that triangle of t times x. */
void block_solve(size_t n, size_t m, TriangleKind kind, const MatrixView *t, double *x, size_t pitch);

static inline void block_copy(size_t n, size_t m, MatrixView from, double *to, size_t pitch) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < m; j++) to[i * pitch + j] = *view_from(from, i, j).at;
}

static inline void block_fill(size_t count, double value, double *x) {
    for (size_t i = 0; i < count; i++) x[i] = value;
}

static inline void block_swap_rows(size_t length, double *x, size_t i, size_t j) {
    if (i == j) return;
    for (size_t k = 0; k < length; k++) {
        double kept = x[i * length + k];
        x[i * length + k] = x[j * length + k];
        x[j * length + k] = kept;
    }
}

static inline bool block_is_finite(size_t count, const double *x) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(x[i])) return false;
    return true;
}

/* A result that nothing used must add nothing to the gradient, even if it is NaN. */
static inline bool block_is_zero(size_t count, const double *x) {
    for (size_t i = 0; i < count; i++)
        if (x[i] != 0) return false;
    return true;
}

static inline size_t block_size(size_t remaining) {
    return remaining < KERNEL_TILE ? remaining : KERNEL_TILE;
}
