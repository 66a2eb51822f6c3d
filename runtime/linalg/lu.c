/* General solves and determinants. The adjoints factor the matrix again, so scratch carries no state. */
#include "runtime/linalg/blocks.h"
#include "runtime/linalg/linalg.h"

#include <math.h>
#include <string.h>

enum { PANEL = 16 }; /* columns eliminated one by one, between matrix products */

static size_t pivot_row(size_t n, const double *lu, size_t column) {
    size_t best = column;
    for (size_t i = column + 1; i < n; i++)
        if (fabs(lu[i * n + column]) > fabs(lu[best * n + column])) best = i;
    return best;
}

/* Factors in place, and makes the same row swaps in x, which is n x m. False at a zero pivot. */
static bool factor(size_t n, size_t m, double *lu, double *x) {
    const Kernels *kernel = kernels();
    for (size_t first = 0; first < n; first += PANEL) {
        size_t end = first + PANEL < n ? first + PANEL : n;
        for (size_t j = first; j < end; j++) {
            size_t best = pivot_row(n, lu, j);
            if (lu[best * n + j] == 0) return false;
            block_swap_rows(n, lu, j, best);
            block_swap_rows(m, x, j, best);
            for (size_t i = j + 1; i < n; i++) {
                lu[i * n + j] /= lu[j * n + j];
                kernel->axpy(end - j - 1, -lu[i * n + j], lu + j * n + j + 1, lu + i * n + j + 1);
            }
        }
        if (end == n) break;
        MatrixView tile = view_rows(lu + first * n + first, n);
        double *right = lu + first * n + end;
        block_solve(PANEL, n - end, TRIANGLE_UNIT_LOWER, &tile, right, n);
        block_product(n - end, PANEL, n - end, -1, view_from(tile, PANEL, 0), view_rows(right, n),
                      lu + end * n + end, n);
    }
    return true;
}

static void solve_in_place(size_t n, size_t m, MatrixView a, double *x, double *lu) {
    block_copy(n, n, a, lu, n);
    if (!factor(n, m, lu, x)) {
        block_fill(n * m, NAN, x);
        return;
    }
    MatrixView factors = view_rows(lu, n);
    block_solve(n, m, TRIANGLE_UNIT_LOWER, &factors, x, m);
    block_solve(n, m, TRIANGLE_UPPER, &factors, x, m);
}

void linalg_solve(size_t n, size_t m, const double *a, const double *b, double *x, double *scratch) {
    if (!n || !m) return;
    memcpy(x, b, n * m * sizeof *x);
    solve_in_place(n, m, view_rows(a, n), x, scratch);
}

/* With y = a^-T x_adjoint, b gets y and a gets -y x'. */
void linalg_solve_adjoint(size_t n, size_t m, const double *a, const double *x, const double *x_adjoint,
                          double *a_adjoint, double *b_adjoint, double *scratch) {
    if (block_is_zero(n * m, x_adjoint)) return;
    double *y = scratch;
    memcpy(y, x_adjoint, n * m * sizeof *y);
    solve_in_place(n, m, view_transposed(view_rows(a, n)), y, y + n * m);
    if (b_adjoint) kernels()->axpy(n * m, 1, y, b_adjoint);
    if (a_adjoint)
        block_product(n, m, n, -1, view_rows(y, m), view_transposed(view_rows(x, m)), a_adjoint, n);
}

double linalg_log_det(size_t n, const double *a, double *scratch) {
    block_copy(n, n, view_rows(a, n), scratch, n);
    if (!factor(n, 0, scratch, NULL)) {
        for (size_t i = 0; i < n * n; i++)
            if (isnan(a[i])) return NAN;
        return -INFINITY;
    }
    double sum = 0, product = 1;
    for (size_t i = 0; i < n; i++) {
        double pivot = fabs(scratch[i * n + i]);
        if (isnormal(product * pivot))
            product *= pivot;
        else
            sum += log(pivot);
    }
    return sum + log(product);
}

void linalg_log_det_adjoint(size_t n, const double *a, double seed, double *a_adjoint, double *scratch) {
    if (!a_adjoint || seed == 0) return;
    double *inverse = scratch;
    block_fill(n * n, 0, inverse);
    for (size_t i = 0; i < n; i++) inverse[i * n + i] = 1;
    solve_in_place(n, n, view_transposed(view_rows(a, n)), inverse, inverse + n * n);
    kernels()->axpy(n * n, seed, inverse, a_adjoint);
}
