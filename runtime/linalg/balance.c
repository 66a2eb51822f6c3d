#include "runtime/linalg/blocks.h"
#include "runtime/linalg/linalg.h"
#include "runtime/linalg/spectral.h"

/* With g = r r' and r' c r = v d v', s = b b' where b = r'^-1 v d^(1/4). */
bool linalg_balance(size_t n, double *c, double *g, double *square, double *scratch) {
    double *r = square, *values = scratch;
    linalg_cholesky(n, g, r, scratch);
    linalg_multiply(n, n, n, c, r, g);
    block_fill(n * n, 0, c);
    linalg_add_transposed_product(n, n, n, r, g, c);
    if (!linalg_eigen(n, c, values, values + n) || (n && !(values[0] > 0))) return false;
    for (size_t k = 0; k < n; k++) {
        double weight = sqrt(sqrt(values[k]));
        for (size_t i = 0; i < n; i++) g[i * n + k] = c[k * n + i] * weight;
    }
    MatrixView upper = view_transposed(view_rows(r, n));
    block_solve(n, n, TRIANGLE_UPPER, &upper, g, n);
    block_fill(n * n, 0, c);
    linalg_add_product_transposed(n, n, n, g, g, c);
    return true;
}
