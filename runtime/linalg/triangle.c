#include "runtime/linalg/triangle.h"

#include "runtime/linalg/householder.h"

#include <string.h>

enum { BLOCK_ROWS = 200 }; /* 25 columns of them stay in the first-level cache */

size_t linalg_triangle_scratch_size(size_t columns) {
    return BLOCK_ROWS * columns;
}

/* Factors r with a block of rows under it. Reflection j involves only row j of r, and the block. */
void linalg_triangle_add(size_t rows, size_t columns, const double *a, size_t stride, double *r,
                         double *scratch) {
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        size_t count = rows - first < BLOCK_ROWS ? rows - first : BLOCK_ROWS;
        for (size_t j = 0; j < columns; j++)
            memcpy(scratch + j * count, a + j * stride + first, count * sizeof *a);
        for (size_t j = 0; j < columns; j++) {
            double *row = r + j * columns, *u = scratch + j * count;
            double tau = householder_make(row + j, count, u);
            if (tau == 0) continue;
            for (size_t k = j + 1; k < columns; k++)
                householder_apply(tau, u, row + k, count, scratch + k * count);
        }
    }
}
