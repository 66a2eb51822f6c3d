#include "runtime/linalg/blocks.h"
#include "runtime/linalg/linalg.h"

#include <string.h>

void block_solve(size_t n, size_t m, TriangleKind kind, const MatrixView *t, double *x, size_t pitch) {
    if (!n || !m) return;
    if (n <= KERNEL_TILE && kind == TRIANGLE_UPPER) {
        MatrixView reversed = {view_from(*t, n - 1, n - 1).at, -t->row, -t->column};
        kernels()->solve_tile(n, m, &reversed, false, x + (n - 1) * pitch, -(ptrdiff_t)pitch);
        return;
    }
    if (n <= KERNEL_TILE) {
        kernels()->solve_tile(n, m, t, kind == TRIANGLE_UNIT_LOWER, x, pitch);
        return;
    }
    size_t top = n / 16 * 8, bottom = n - top;
    MatrixView corner = view_from(*t, top, top);
    double *below = x + top * pitch;
    if (kind == TRIANGLE_UPPER) {
        block_solve(bottom, m, kind, &corner, below, pitch);
        block_product(top, bottom, m, -1, view_from(*t, 0, top), view_rows(below, pitch), x, pitch);
        block_solve(top, m, kind, t, x, pitch);
    } else {
        block_solve(top, m, kind, t, x, pitch);
        block_product(bottom, top, m, -1, view_from(*t, top, 0), view_rows(x, pitch), below, pitch);
        block_solve(bottom, m, kind, &corner, below, pitch);
    }
}

size_t linalg_scratch_size(size_t n, size_t m) {
    return n * (2 * n + m + 3 * block_size(n) + 1);
}

void linalg_solve_lower(size_t n, size_t m, const double *l, const double *b, double *x) {
    if (!n || !m) return;
    MatrixView lower = view_rows(l, n);
    memcpy(x, b, n * m * sizeof *x);
    block_solve(n, m, TRIANGLE_LOWER, &lower, x, m);
}

/* With y = l^-T x_adjoint, b gets y and l gets the lower triangle of -y x'. */
void linalg_solve_lower_adjoint(size_t n, size_t m, const double *l, const double *x, const double *x_adjoint,
                                double *l_adjoint, double *b_adjoint, double *scratch) {
    if (block_is_zero(n * m, x_adjoint)) return;
    const Kernels *kernel = kernels();
    MatrixView upper = view_transposed(view_rows(l, n)), x_transposed = view_transposed(view_rows(x, m));
    double *y = scratch, *band = y + n * m;
    memcpy(y, x_adjoint, n * m * sizeof *y);
    block_solve(n, m, TRIANGLE_UPPER, &upper, y, m);
    if (b_adjoint) kernel->axpy(n * m, 1, y, b_adjoint);
    if (!l_adjoint) return;
    if (m == 1) {
        for (size_t i = 0; i < n; i++) kernel->axpy(i + 1, -y[i], x, l_adjoint + i * n);
        return;
    }
    for (size_t first = 0; first < n; first += KERNEL_TILE) {
        size_t rows = block_size(n - first), end = first + rows;
        block_fill(rows * end, 0, band);
        block_product(rows, m, end, 1, view_rows(y + first * m, m), x_transposed, band, end);
        for (size_t i = first; i < end; i++)
            kernel->axpy(i + 1, -1, band + (i - first) * end, l_adjoint + i * n);
    }
}
