/* Densities written by hand, whose answers are known, for testing samplers without the compiler. */
#pragma once

#include "funnel/sample.h"
#include "runtime/density.h"

enum { TARGET_MOST_GROUPS = 64 };

/* A callback density that states its cost, as a compiled one does. */
Density *target_new(size_t dim, funnel_log_density_fn *log_density, void *context, double cost);

/* x[i] has mean centre and standard deviation spread^(i / (dim - 1)), and correlation^|i - j| with x[j]. */
typedef struct {
    size_t dim;
    double centre, spread, correlation;
} Gaussian;

double gaussian_sd(const Gaussian *gaussian, size_t i);
double target_gaussian(void *gaussian, const double *x, double *grad);

/* Neal's funnel as a bare energy: x[0] ~ N(0, 9), and the rest ~ N(0, exp x[0]). The context is the
 * dimension, as a size_t. */
double target_funnel(void *dim, const double *x, double *grad);

/* mu ~ N(0, 5^2), tau ~ HalfCauchy(5), theta[j] ~ N(mu, tau^2), y[j] ~ N(theta[j], error[j]^2). The values
 * are mu, tau and theta, and each theta is a site. */
typedef struct {
    size_t groups;
    double y[TARGET_MOST_GROUPS], error[TARGET_MOST_GROUPS];
    bool drops_jacobian; /* a planted bug */
} Hierarchy;

/* Borrows the hierarchy. */
Density target_hierarchy(const Hierarchy *hierarchy);

/* Fails the test unless the run succeeds. */
funnel_fit *sample_or_fail(const Density *density, funnel_sample_options options);

/* How many Monte Carlo standard errors the mean of f(column) lies from the truth. */
double fit_z(const funnel_fit *fit, size_t column, double (*f)(double value, double argument),
             double argument, double truth);
double moment(double value, double power);
double is_below(double value, double bound);

double fit_least_ess(const funnel_fit *fit);
