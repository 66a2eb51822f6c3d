/* Exact draws from the standard distributions, at any size of argument. A continuous draw that would round to
 * an edge of its support is moved to the nearest double inside. Matrices are row-major. */
#pragma once

#include "runtime/random/rng.h"

double variate_cauchy(Rng *rng);
double variate_log_gamma(Rng *rng, double shape); /* the log of a draw with rate 1; never underflows */
double variate_gamma(Rng *rng, double shape, double rate);
double variate_beta(Rng *rng, double a, double b);
double variate_student_scale(Rng *rng, double df); /* turns a normal draw into one of Student's t */
double variate_von_mises(Rng *rng, double kappa);  /* about 0 */
double variate_positive(double x);                 /* the nearest positive, finite, normal double */

double variate_binomial(Rng *rng, double n, double p);
double variate_poisson(Rng *rng, double mean);
size_t variate_category(Rng *rng, size_t count, const double *weights); /* counts from 0 */

/* mean + scale * factor * e, for a lower triangular factor and standard normal e. */
void variate_multi_normal(Rng *rng, size_t size, const double *mean, const double *factor, double scale,
                          double *x);
void variate_lkj_factor(Rng *rng, size_t size, double eta, double *factor);
void variate_lkj(Rng *rng, size_t size, double eta, double *x);

/* `factor` is the Cholesky factor of the scale matrix. */
void variate_wishart(Rng *rng, size_t size, double df, const double *factor, double *x);
void variate_inverse_wishart(Rng *rng, size_t size, double df, const double *factor, double *x);
