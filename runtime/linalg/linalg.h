/* Dense matrix operations and their adjoints, for generated code. Matrices are row-major with no padding,
 * and no output may overlap an input. Sizes may be zero.
 *
 * An adjoint routine takes the adjoint of the result and ADDS to the adjoints of the inputs; pass null for
 * one that is not wanted. Scratch carries nothing from call to call, so one block serves a whole workspace.
 * All routines may run on several threads at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Doubles of scratch that are enough for a factorisation or solve of an n x n matrix with m right sides (0
 * if there are none), and for its adjoint. */
size_t linalg_scratch_size(size_t n, size_t m);

/* l l' = a, with zeros above the diagonal. All of l is NaN unless a is positive definite and symmetric to
 * rounding. The adjoint is symmetric, and ignores l_adjoint above the diagonal. */
void linalg_cholesky(size_t n, const double *a, double *l, double *scratch);
void linalg_cholesky_adjoint(size_t n, const double *l, const double *l_adjoint, double *a_adjoint,
                             double *scratch);

/* l x = b, for n x m matrices x and b. Neither l nor l_adjoint is touched above the diagonal. */
void linalg_solve_lower(size_t n, size_t m, const double *l, const double *b, double *x);
void linalg_solve_lower_adjoint(size_t n, size_t m, const double *l, const double *x, const double *x_adjoint,
                                double *l_adjoint, double *b_adjoint, double *scratch);

/* a x = b, by LU with partial pivoting. All of x is NaN if a is singular. */
void linalg_solve(size_t n, size_t m, const double *a, const double *b, double *x, double *scratch);
void linalg_solve_adjoint(size_t n, size_t m, const double *a, const double *x, const double *x_adjoint,
                          double *a_adjoint, double *b_adjoint, double *scratch);

/* log |det a|; -Inf if a is singular. */
double linalg_log_det(size_t n, const double *a, double *scratch);
void linalg_log_det_adjoint(size_t n, const double *a, double seed, double *a_adjoint, double *scratch);

/* c = a b, where a is n x k and b is k x m. */
void linalg_multiply(size_t n, size_t k, size_t m, const double *a, const double *b, double *c);
void linalg_multiply_adjoint(size_t n, size_t k, size_t m, const double *a, const double *b,
                             const double *c_adjoint, double *a_adjoint, double *b_adjoint);

/* x[t + 1] = offset[t] + slope[t] x[t], for t below n. The adjoint stores in `total` the derivative by each
 * of the n + 1 elements, with what flows through the later ones. */
void linalg_recur(size_t n, const double *offset, const double *slope, double *x);
void linalg_recur_adjoint(size_t n, const double *slope, const double *x_adjoint, double *total);

/* c += a' b, where a is k x n and b is k x m. */
void linalg_add_transposed_product(size_t n, size_t k, size_t m, const double *a, const double *b, double *c);

/* c += a b', where a is n x k and b is m x k. */
void linalg_add_product_transposed(size_t n, size_t k, size_t m, const double *a, const double *b, double *c);
