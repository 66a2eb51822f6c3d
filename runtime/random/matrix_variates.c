/* Draws of vectors and matrices. Each is built in its result, with no other memory. */
#include "runtime/random/variates.h"

#include <math.h>

static double dot(size_t count, const double *a, const double *b) {
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += a[k] * b[k];
    return sum;
}

static double chi(Rng *rng, double df) {
    return sqrt(variate_gamma(rng, df / 2, 0.5));
}

/* Replaces a lower triangle L with L L'. */
static void multiply_out(size_t size, double *x) {
    for (size_t i = size; i-- > 0;)
        for (size_t j = i + 1; j-- > 0;)
            x[j * size + i] = x[i * size + j] = dot(j + 1, x + i * size, x + j * size);
}

void variate_multi_normal(Rng *rng, size_t size, const double *mean, const double *factor, double scale,
                          double *x) {
    rng_normals(rng, size, x);
    for (size_t i = size; i-- > 0;) x[i] = mean[i] + scale * dot(i + 1, factor + i * size, x);
}

/* The rows are independent directions: the onion method of Lewandowski, Kurowicka and Joe (2009). */
void variate_lkj_factor(Rng *rng, size_t size, double eta, double *factor) {
    for (size_t i = 0; i < size; i++) {
        double *row = factor + i * size;
        rng_normals(rng, i, row);
        row[i] = i ? chi(rng, 2 * eta + (double)(size - 1 - i)) : 1;
        double length = sqrt(dot(i + 1, row, row));
        for (size_t j = 0; j < size; j++) row[j] = j <= i ? row[j] / length : 0;
    }
}

void variate_lkj(Rng *rng, size_t size, double eta, double *x) {
    variate_lkj_factor(rng, size, eta, x);
    multiply_out(size, x);
    for (size_t i = 0; i < size; i++) x[i * size + i] = 1;
}

/* Bartlett's decomposition: the draw's factor is `factor` times a lower triangle A of independent numbers.
 * Column j of A borrows row j of the upper triangle. */
void variate_wishart(Rng *rng, size_t size, double df, const double *factor, double *x) {
    for (size_t j = 0; j < size; j++) {
        double diagonal = chi(rng, df - (double)j), *column = x + j * size + j + 1;
        rng_normals(rng, size - j - 1, column);
        for (size_t i = j; i < size; i++)
            x[i * size + j] = factor[i * size + j] * diagonal + dot(i - j, factor + i * size + j + 1, column);
    }
    multiply_out(size, x);
}

/* The same with the inverse of A, whose degrees of freedom run the other way. */
void variate_inverse_wishart(Rng *rng, size_t size, double df, const double *factor, double *x) {
    for (size_t j = size; j-- > 0;) {
        double diagonal = chi(rng, df - (double)(size - 1 - j)), *column = x + j * size + j + 1;
        rng_normals(rng, size - j - 1, column);
        for (size_t i = j; i < size; i++)
            x[i * size + j] = (factor[i * size + j] - dot(i - j, x + i * size + j + 1, column)) / diagonal;
    }
    multiply_out(size, x);
}
