/* The symmetric eigenproblem: reflections to tridiagonal form, then implicit QR steps with Wilkinson's shift.
 */
#include "runtime/linalg/blocks.h"
#include "runtime/linalg/householder.h"
#include "runtime/linalg/spectral.h"

#include <float.h>
#include <math.h>

enum { STEPS_PER_VALUE = 30 }; /* two or three are usual */

size_t linalg_eigen_scratch_size(size_t n) {
    return n * n + 3 * n;
}

/* Row k of `a` is left holding reflection k, right of the diagonal. */
static void tridiagonalize(size_t n, double *a, double *diagonal, double *off, double *taus, double *w) {
    const Kernels *kernel = kernels();
    for (size_t k = 0; k + 1 < n; k++) {
        size_t size = n - k - 1;
        double *v = a + k * n + k + 1, *rest = v + n;
        taus[k] = householder_make(v, size - 1, v + 1);
        off[k] = v[0];
        v[0] = 1;
        if (taus[k] == 0) continue;
        block_fill(size, 0, w);
        block_product(1, size, size, taus[k], view_rows(v, size), view_rows(rest, n), w, size);
        kernel->axpy(size, -taus[k] / 2 * kernel->dot(size, w, v), v, w);
        block_product(size, 2, size, -1, (MatrixView){v, 1, w - v}, (MatrixView){w, v - w, 1}, rest, n);
    }
    for (size_t k = 0; k < n; k++) diagonal[k] = a[k * n + k];
}

/* Multiplies the reflections out, so that the rows of `basis` carry the tridiagonal form. */
static void form_basis(size_t n, const double *reflections, const double *taus, double *basis, double *w) {
    block_fill(n * n, 0, basis);
    for (size_t k = n; k-- > 0;) {
        basis[k * n + k] = 1;
        size_t size = n - k - 1;
        if (!size || taus[k] == 0) continue;
        const double *v = reflections + k * n + k + 1;
        double *rest = basis + (k + 1) * n + k + 1;
        block_fill(size, 0, w);
        block_product(size, size, 1, 1, view_rows(rest, n), view_rows(v, 1), w, 1);
        block_product(size, 1, size, -taus[k], view_rows(w, 1), view_rows(v, size), rest, n);
    }
}

static double length_of(double x, double y) {
    double squares = x * x + y * y;
    return squares > 1e-280 && squares < 1e280 ? sqrt(squares) : hypot(x, y);
}

/* Chases one bulge from row `first` to row `last`. */
static void qr_step(size_t n, size_t first, size_t last, double *d, double *e, double *basis) {
    const Kernels *kernel = kernels();
    double half = (d[last - 1] - d[last]) / 2, corner = e[last - 1];
    double shift = d[last] - corner * (corner / (half + copysign(length_of(half, corner), half)));
    double x = d[first] - shift, bulge = e[first];
    for (size_t k = first; k < last; k++) {
        double r = length_of(x, bulge), c = r ? x / r : 1, s = r ? -bulge / r : 0;
        if (k > first) e[k - 1] = r;
        double mixed = s * (d[k] - d[k + 1]) + 2 * c * e[k];
        d[k] -= s * mixed;
        d[k + 1] += s * mixed;
        x = e[k] = c * mixed - e[k];
        if (k + 1 < last) {
            bulge = -s * e[k + 1];
            e[k + 1] *= c;
        }
        kernel->rotate(n, c, s, basis + k * n, basis + (k + 1) * n);
    }
}

static bool diagonalize(size_t n, double *d, double *e, double *basis) {
    double norm = 0;
    for (size_t k = 0; k + 1 < n; k++) norm = fmax(norm, fabs(d[k]) + fabs(e[k]));
    double nothing = norm * DBL_EPSILON * DBL_EPSILON;
    for (size_t last = n - 1, steps = 0; last > 0;) {
        size_t first = last;
        while (first && fabs(e[first - 1]) > DBL_EPSILON * (fabs(d[first - 1]) + fabs(d[first])) + nothing)
            first--;
        if (first == last) {
            last--;
            continue;
        }
        if (++steps > STEPS_PER_VALUE * n) return false;
        qr_step(n, first, last, d, e, basis);
    }
    return true;
}

static void sort_ascending(size_t n, double *values, double *vectors) {
    for (size_t i = 0; i < n; i++) {
        size_t least = i;
        for (size_t j = i + 1; j < n; j++)
            if (values[j] < values[least]) least = j;
        block_swap_rows(1, values, i, least);
        block_swap_rows(n, vectors, i, least);
    }
}

bool linalg_eigen(size_t n, double *a, double *values, double *scratch) {
    if (!n) return true;
    if (!block_is_finite(n * n, a)) return false;
    double *copy = scratch, *off = copy + n * n, *taus = off + n, *work = taus + n;
    block_copy(n, n, view_rows(a, n), copy, n);
    tridiagonalize(n, copy, values, off, taus, work);
    form_basis(n, copy, taus, a, work);
    if (!diagonalize(n, values, off, a)) return false;
    sort_ascending(n, values, a);
    return block_is_finite(n, values);
}
