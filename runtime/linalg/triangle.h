/* Reduces a tall matrix A to an upper triangle R with R'R = A'A, by Householder reflections. A may have any
 * rank, and fewer rows than columns. */
#pragma once

#include <stddef.h>

/* In doubles, whatever the number of rows. */
size_t linalg_triangle_scratch_size(size_t columns);

/* Takes `rows` more rows into `r`, which is row-major, `columns` square, and starts as zeros. Column j of the
 * new rows starts at a[j * stride]. */
void linalg_triangle_add(size_t rows, size_t columns, const double *a, size_t stride, double *r,
                         double *scratch);
