#include "runtime/linalg/blocks.h"
#include "runtime/linalg/spectral.h"

#include <math.h>

/* Gram-Schmidt, longest remainder first. A vector is projected once more when it is chosen, which keeps the
 * basis orthogonal to rounding. */
size_t linalg_orthonormalize(size_t count, size_t length, double *vectors, double tolerance,
                             double *scratch) {
    const Kernels *kernel = kernels();
    double least = 0;
    size_t rank = 0;
    for (; rank < count && rank < length; rank++) {
        size_t best = rank;
        for (size_t i = rank; i < count; i++) {
            scratch[i] = kernel->dot(length, vectors + i * length, vectors + i * length);
            if (scratch[i] > scratch[best]) best = i;
        }
        if (!rank) least = fmax(tolerance, 1e-14) * sqrt(scratch[best]);
        block_swap_rows(length, vectors, rank, best);
        double *chosen = vectors + rank * length;
        for (const double *q = vectors; q < chosen; q += length)
            kernel->axpy(length, -kernel->dot(length, q, chosen), q, chosen);
        double norm = sqrt(kernel->dot(length, chosen, chosen)), inverse = 1 / norm;
        if (!(norm > least)) break;
        for (size_t j = 0; j < length; j++) chosen[j] *= inverse;
        for (double *other = chosen + length; other < vectors + count * length; other += length)
            kernel->axpy(length, -kernel->dot(length, chosen, other), chosen, other);
    }
    return rank;
}
