#include "runtime/linalg/blocks.h"
#include "runtime/linalg/linalg.h"

void linalg_multiply(size_t n, size_t k, size_t m, const double *a, const double *b, double *c) {
    if (m == 1) {
        for (size_t i = 0; i < n; i++) c[i] = kernels()->dot(k, a + i * k, b);
        return;
    }
    block_fill(n * m, 0, c);
    block_product(n, k, m, 1, view_rows(a, k), view_rows(b, m), c, m);
}

void linalg_add_transposed_product(size_t n, size_t k, size_t m, const double *a, const double *b,
                                   double *c) {
    block_product(n, k, m, 1, view_transposed(view_rows(a, n)), view_rows(b, m), c, m);
}

void linalg_add_product_transposed(size_t n, size_t k, size_t m, const double *a, const double *b,
                                   double *c) {
    block_product(n, k, m, 1, view_rows(a, k), view_transposed(view_rows(b, k)), c, m);
}

void linalg_multiply_adjoint(size_t n, size_t k, size_t m, const double *a, const double *b,
                             const double *c_adjoint, double *a_adjoint, double *b_adjoint) {
    if (block_is_zero(n * m, c_adjoint)) return;
    if (m == 1) {
        const Kernels *kernel = kernels();
        for (size_t i = 0; a_adjoint && i < n; i++) kernel->axpy(k, c_adjoint[i], b, a_adjoint + i * k);
        if (b_adjoint) block_product(1, n, k, 1, view_rows(c_adjoint, n), view_rows(a, k), b_adjoint, k);
        return;
    }
    if (a_adjoint) linalg_add_product_transposed(n, m, k, c_adjoint, b, a_adjoint);
    if (b_adjoint) linalg_add_transposed_product(k, n, m, a, c_adjoint, b_adjoint);
}
