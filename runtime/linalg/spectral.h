/* Eigenvectors and orthonormal bases. A set of vectors is a row-major matrix with one vector in each ROW. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t linalg_eigen_scratch_size(size_t n); /* in doubles */

/* Replaces the symmetric n x n matrix `a` with its unit eigenvectors, in ascending order of `values`. False
 * if the matrix is not finite. */
bool linalg_eigen(size_t n, double *a, double *values, double *scratch);

/* Pivoted QR. Replaces the leading vectors with an orthonormal basis of the span of all, and returns its
 * size. It leaves out directions whose length is under `tolerance` times that of the longest vector. Needs
 * `count` doubles of scratch. */
size_t linalg_orthonormalize(size_t count, size_t length, double *vectors, double tolerance, double *scratch);

/* Replaces c with the positive definite s for which s g s = c. It spoils g and `square`, which are n x n too,
 * and needs the scratch of linalg_cholesky and of linalg_eigen together. False unless both are positive
 * definite. */
bool linalg_balance(size_t n, double *c, double *g, double *square, double *scratch);
