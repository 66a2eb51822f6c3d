#include "runtime/linalg/blocks.h"
#include "runtime/linalg/linalg.h"

#include <math.h>
#include <string.h>

/* The most that a[i,j] and a[j,i] may differ, on the scale of a correlation. */
static const double ASYMMETRY = 1e-8;

static bool is_symmetric(size_t n, const double *a) {
    for (size_t i = 1; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            double gap = a[i * n + j] - a[j * n + i];
            if (gap != 0 && !(fabs(gap) <= ASYMMETRY * sqrt(a[i * n + i]) * sqrt(a[j * n + j]))) return false;
        }
    }
    return true;
}

/* Builds l' in `u`, a band of rows at a time, so that the long loops run along rows. */
static bool factor_by_bands(size_t n, const double *a, double *l, double *u) {
    memcpy(u, a, n * n * sizeof *u);
    for (size_t j = 0; j < n; j += KERNEL_TILE) {
        size_t size = block_size(n - j), rest = n - j - size, corner = j * n + j;
        MatrixView above = view_rows(u + j, n), tile = view_rows(l + corner, n);
        block_product(size, j, n - j, -1, view_transposed(above), above, u + corner, n);
        if (!kernels()->cholesky_tile(size, u + corner, l + corner, n)) return false;
        if (!rest) break;
        block_solve(size, rest, TRIANGLE_LOWER, &tile, u + corner + size, n);
        block_copy(rest, size, view_transposed(view_rows(u + corner + size, n)), l + corner + size * n, n);
    }
    return true;
}

void linalg_cholesky(size_t n, const double *a, double *l, double *scratch) {
    block_fill(n * n, 0, l);
    bool definite =
        n <= KERNEL_TILE ? kernels()->cholesky_tile(n, a, l, n) : factor_by_bands(n, a, l, scratch);
    if (!definite || !is_symmetric(n, a)) block_fill(n * n, NAN, l);
}

/* Sets s to l^-T p l^-1, where p is the lower triangle of l' l_adjoint, mirrored. That is twice the symmetric
 * adjoint. l is zero above the diagonal. */
static void tile_adjoint(size_t n, MatrixView l, const double *l_adjoint, size_t pitch, double *s,
                         double *p) {
    MatrixView upper = view_transposed(l);
    block_fill(n * n, 0, s);
    block_fill(n * n, 0, p);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) s[i * n + j] = l_adjoint[i * pitch + j];
    block_product(n, n, n, 1, upper, view_rows(s, n), p, n);
    for (size_t i = 1; i < n; i++)
        for (size_t j = 0; j < i; j++) p[j * n + i] = p[i * n + j];
    block_solve(n, n, TRIANGLE_UPPER, &upper, p, n);
    block_copy(n, n, view_transposed(view_rows(p, n)), s, n);
    block_solve(n, n, TRIANGLE_UPPER, &upper, s, n);
}

/* Undoes one block column of the factorisation, rows and columns j to k. In `w`, it turns the adjoint of l
 * into twice the symmetric adjoint of a. Left of the tile D lies R; below them lie B and C:
 *     D D' = A_D - R R',   C = (A_C - B R') D^-T. */
static void column_adjoint(size_t n, size_t j, size_t k, MatrixView l, double *w, double *scratch) {
    size_t size = k - j, below = n - k;
    double *s = scratch, *p = s + size * size, *c = p + size * size;
    MatrixView r = view_from(l, j, 0), d = view_from(l, j, j), c_transposed = view_rows(c, below);
    if (below) {
        MatrixView upper = view_transposed(d);
        block_copy(size, below, view_transposed(view_rows(w + k * n + j, n)), c, below);
        block_solve(size, below, TRIANGLE_UPPER, &upper, c, below);
        block_copy(below, size, view_transposed(c_transposed), w + k * n + j, n);
        block_product(below, size, j, -1, view_transposed(c_transposed), r, w + k * n, n);
        block_product(size, below, k, -1, c_transposed, view_from(l, k, 0), w + j * n, n);
    }
    tile_adjoint(size, d, w + j * n + j, n, s, p);
    block_product(size, size, j, -1, view_rows(s, size), r, w + j * n, n);
    block_copy(size, size, view_rows(s, size), w + j * n + j, n);
}

void linalg_cholesky_adjoint(size_t n, const double *l, const double *l_adjoint, double *a_adjoint,
                             double *scratch) {
    if (!a_adjoint || block_is_zero(n * n, l_adjoint)) return;
    double *w = scratch;
    if (n <= KERNEL_TILE) {
        tile_adjoint(n, view_rows(l, n), l_adjoint, n, w, w + n * n);
    } else {
        memcpy(w, l_adjoint, n * n * sizeof *w);
        for (size_t k = n; k > 0; k -= block_size(k))
            column_adjoint(n, k - block_size(k), k, view_rows(l, n), w, w + n * n);
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            a_adjoint[i * n + j] += w[i * n + j] / 2;
            a_adjoint[j * n + i] += w[i * n + j] / 2;
        }
        a_adjoint[i * n + i] += w[i * n + i] / 2;
    }
}
