/* The matrix loops of kernels.h at one vector width. */
#pragma once

#include "runtime/simd/kernels.h"
#include "runtime/simd/lanes.h"

#include <math.h>

KERNEL_INLINE double dot_inline(size_t n, const double *x, const double *y) {
    Vec sums[4] = {{0}};
    size_t i = 0;
    for (; i + 4 * LANES <= n; i += 4 * LANES) {
        UNROLLED for (size_t v = 0; v < 4; v++) {
            sums[v] = vec_fma(vec_load(x + i + v * LANES), vec_load(y + i + v * LANES), sums[v]);
        }
    }
    Vec sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; i + LANES <= n; i += LANES) sum = vec_fma(vec_load(x + i), vec_load(y + i), sum);
    if (i < n) sum = vec_fma(vec_load_part(x + i, n - i), vec_load_part(y + i, n - i), sum);
    return vec_sum(sum);
}

KERNEL double dot(size_t n, const double *x, const double *y) {
    return dot_inline(n, x, y);
}

/* Tails are scalar here, since a masked store is slow to read back. */
KERNEL void axpy(size_t n, double a, const double *x, double *y) {
    size_t i = 0;
    for (; i + LANES <= n; i += LANES)
        vec_store(y + i, vec_fma(vec_splat(a), vec_load(x + i), vec_load(y + i)));
    for (; i < n; i++) y[i] += a * x[i];
}

KERNEL void add_products(size_t n, const double *x, const double *y, double *z) {
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        Vec factor = vec_load(x + i), sum = vec_load(z + i);
        vec_store(z + i, vec_select((VecMask)(factor == 0), sum, vec_fma(factor, vec_load(y + i), sum)));
    }
    for (; i < n; i++) z[i] += x[i] == 0 ? 0 : x[i] * y[i];
}

KERNEL void rotate(size_t n, double c, double s, double *x, double *y) {
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        Vec u = vec_load(x + i), v = vec_load(y + i);
        vec_store(x + i, vec_fma(vec_splat(c), u, -s * v));
        vec_store(y + i, vec_fma(vec_splat(c), v, s * u));
    }
    for (; i < n; i++) {
        double u = x[i], v = y[i];
        x[i] = c * u - s * v;
        y[i] = s * u + c * v;
    }
}

/* A product keeps PRODUCT_ROWS x STRIP_VECTORS sums in registers, and sweeps them down a strip of b. */
enum {
    PRODUCT_ROWS = 4,
    STRIP_VECTORS = LANES == 8 ? 4 : 3,
    STRIP_WIDTH = STRIP_VECTORS * LANES,
    STRIP_DEPTH = 128,
};

typedef struct {
    const double *at;
    ptrdiff_t pitch;
    size_t depth, width;
} Strip;

KERNEL_INLINE void product_block(size_t rows, size_t vectors, double scale, MatrixView a, Strip b, double *c,
                                 size_t pitch) {
    size_t last = b.width - (vectors - 1) * LANES;
    Vec sums[PRODUCT_ROWS][STRIP_VECTORS] = {{{0}}};
    for (size_t p = 0; p < b.depth; p++) {
        const double *row = b.at + (ptrdiff_t)p * b.pitch;
        Vec right[STRIP_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            right[v] = v + 1 < vectors ? vec_load(row + v * LANES) : vec_load_part(row + v * LANES, last);
        }
        UNROLLED for (size_t i = 0; i < rows; i++) {
            Vec left = vec_splat(*view_from(a, i, p).at);
            UNROLLED for (size_t v = 0; v < vectors; v++) sums[i][v] = vec_fma(left, right[v], sums[i][v]);
        }
    }
    /* All loads come before the stores, since a load must wait for a masked store that it overlaps. */
    UNROLLED for (size_t i = 0; i < rows; i++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            Vec old = vec_load_part(c + i * pitch + v * LANES, v + 1 < vectors ? LANES : last);
            sums[i][v] = vec_fma(vec_splat(scale), sums[i][v], old);
        }
    }
    UNROLLED for (size_t i = 0; i < rows; i++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            vec_store_part(c + i * pitch + v * LANES, v + 1 < vectors ? LANES : last, sums[i][v]);
        }
    }
}

KERNEL_INLINE void product_rows(size_t n, size_t vectors, double scale, MatrixView a, Strip b, double *c,
                                size_t pitch) {
    size_t i = 0;
    for (; i + PRODUCT_ROWS <= n; i += PRODUCT_ROWS)
        product_block(PRODUCT_ROWS, vectors, scale, view_from(a, i, 0), b, c + i * pitch, pitch);
    for (; i < n; i++) product_block(1, vectors, scale, view_from(a, i, 0), b, c + i * pitch, pitch);
}

KERNEL_INLINE void product_strip(size_t n, double scale, MatrixView a, Strip b, double *c, size_t pitch) {
    switch ((b.width + LANES - 1) / LANES) {
    case 1: product_rows(n, 1, scale, a, b, c, pitch); break;
    case 2: product_rows(n, 2, scale, a, b, c, pitch); break;
    case 3: product_rows(n, 3, scale, a, b, c, pitch); break;
    default: product_rows(n, STRIP_VECTORS, scale, a, b, c, pitch);
    }
}

KERNEL_INLINE Strip pack_strip(MatrixView b, size_t depth, size_t width, double *packed) {
    for (size_t p = 0; p < depth; p++) {
        const double *row = view_from(b, p, 0).at;
        double *out = packed + p * STRIP_WIDTH;
        if (b.column == 1 && width == STRIP_WIDTH)
            memcpy(out, row, STRIP_WIDTH * sizeof *out);
        else
            for (size_t j = 0; j < width; j++) out[j] = row[(ptrdiff_t)j * b.column];
    }
    return (Strip){packed, STRIP_WIDTH, depth, width};
}

KERNEL void product_by_strips(size_t n, size_t k, size_t m, double scale, const MatrixView *a,
                              const MatrixView *b, double *c, size_t pitch) {
    _Alignas(64) double packed[STRIP_DEPTH * STRIP_WIDTH];
    bool worth_packing = b->column != 1 || (n >= 4 * PRODUCT_ROWS && k * m > STRIP_DEPTH * STRIP_WIDTH);
    for (size_t p = 0; p < k; p += STRIP_DEPTH) {
        for (size_t j = 0; j < m; j += STRIP_WIDTH) {
            MatrixView part = view_from(*b, p, j);
            Strip strip = {part.at, part.row, at_most(STRIP_DEPTH, k - p), at_most(STRIP_WIDTH, m - j)};
            if (worth_packing) strip = pack_strip(part, strip.depth, strip.width, packed);
            product_strip(n, scale, view_from(*a, 0, p), strip, c + j, pitch);
        }
    }
}

KERNEL void product(size_t n, size_t k, size_t m, double scale, const MatrixView *a, const MatrixView *b,
                    double *c, size_t pitch) {
    bool thin = m == 1 || n == 1 || (k >= 4 * LANES && (m < LANES || n < PRODUCT_ROWS));
    if (thin && k > 1 && a->column == 1 && b->row == 1) {
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < m; j++)
                c[i * pitch + j] += scale * dot_inline(k, view_from(*a, i, 0).at, view_from(*b, 0, j).at);
    } else if (m == 1 && pitch == 1 && a->row == 1) {
        MatrixView left = view_transposed(*b), right = view_transposed(*a);
        product_by_strips(1, k, n, scale, &left, &right, c, n);
    } else {
        product_by_strips(n, k, m, scale, a, b, c, pitch);
    }
}

KERNEL_INLINE void solve_column(size_t n, MatrixView l, const double *inverses, double *x, ptrdiff_t pitch) {
    double solved[KERNEL_TILE];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++) {
        double rest = x[i * pitch];
        for (ptrdiff_t k = 0; k < i; k++) rest -= *view_from(l, i, k).at * solved[k];
        x[i * pitch] = solved[i] = rest * inverses[i];
    }
}

KERNEL_INLINE void solve_strip(size_t n, size_t vectors, size_t width, MatrixView l, const double *inverses,
                               double *x, ptrdiff_t pitch) {
    size_t last = width - (vectors - 1) * LANES;
    Vec solved[KERNEL_TILE][STRIP_VECTORS];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++) {
        Vec rest[STRIP_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            rest[v] = vec_load_part(x + i * pitch + v * LANES, v + 1 < vectors ? LANES : last);
        }
        for (ptrdiff_t k = 0; k < i; k++) {
            Vec weight = -vec_splat(*view_from(l, i, k).at);
            UNROLLED for (size_t v = 0; v < vectors; v++) rest[v] = vec_fma(weight, solved[k][v], rest[v]);
        }
        UNROLLED for (size_t v = 0; v < vectors; v++) solved[i][v] = rest[v] * inverses[i];
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)n; i++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            vec_store_part(x + i * pitch + v * LANES, v + 1 < vectors ? LANES : last, solved[i][v]);
        }
    }
}

KERNEL void solve_tile(size_t n, size_t m, const MatrixView *l, bool unit_diagonal, double *x,
                       ptrdiff_t pitch) {
    double inverses[KERNEL_TILE];
    for (size_t i = 0; i < n; i++) inverses[i] = unit_diagonal ? 1 : 1 / *view_from(*l, i, i).at;
    if (m == 1) {
        solve_column(n, *l, inverses, x, pitch);
        return;
    }
    for (size_t j = 0; j < m; j += STRIP_WIDTH) {
        size_t width = at_most(STRIP_WIDTH, m - j);
        switch ((width + LANES - 1) / LANES) {
        case 1: solve_strip(n, 1, width, *l, inverses, x + j, pitch); break;
        case 2: solve_strip(n, 2, width, *l, inverses, x + j, pitch); break;
        case 3: solve_strip(n, 3, width, *l, inverses, x + j, pitch); break;
        default: solve_strip(n, STRIP_VECTORS, width, *l, inverses, x + j, pitch);
        }
    }
}

/* Factors a = U' D U first, which keeps the square roots off the chain of dependent steps. Lanes left of the
 * diagonal hold numbers that nothing uses. */
KERNEL bool cholesky_tile(size_t n, const double *a, double *l, size_t pitch) {
    _Alignas(64) double u[KERNEL_TILE][KERNEL_TILE], du[KERNEL_TILE][KERNEL_TILE];
    for (size_t j = 0; j < n; j++) {
        size_t first = j / LANES * LANES;
        double pivot = a[j * pitch + j];
        for (size_t k = 0; k < j; k++) pivot -= u[k][j] * du[k][j];
        if (!(pivot > 0 && pivot < INFINITY)) return false;
        double inverse = 1 / pivot;
        for (size_t i = first; i < n; i += LANES) {
            Vec rest = vec_load_part(a + j * pitch + i, at_most(LANES, n - i));
            for (size_t k = 0; k < j; k++) rest = vec_fma(-vec_splat(u[k][j]), vec_load(du[k] + i), rest);
            vec_store(du[j] + i, rest);
            vec_store(u[j] + i, rest * inverse);
        }
        l[j * pitch + j] = sqrt(pivot);
    }
    for (size_t i = 1; i < n; i++)
        for (size_t j = 0; j < i; j++) l[i * pitch + j] = u[j][i] * l[j * pitch + j];
    return true;
}
