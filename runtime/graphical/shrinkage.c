/* The priors of the graphical lasso and the graphical horseshoe on one element. */
#include "runtime/graphical/integral.h"

#include <float.h>
#include <math.h>

static double laplace_log_density(double x) {
    return -fabs(x) - M_LN2;
}

/* The precision is inverse Gaussian with mean 1 / |x| and shape 1. This is Michael, Schucany and Haas's
 * method, in terms of the variance, so that x may be 0. */
static double laplace_precision(Rng *rng, double x, double precision) {
    (void)precision;
    double z = rng_normal(rng), half = z * z / 2, size = fabs(x);
    double variance = size + half + sqrt(half * (half + 2 * size));
    return rng_uniform(rng) * (variance + size) <= variance ? 1 / variance : variance / (x * x);
}

const Shrinkage laplace_shrinkage = {laplace_log_density, laplace_precision};

/* The integral of exp(-t) / (t + x^2 / 2) over t > 0, over sqrt(2 pi^3). The trapezoid rule in log t is exact
 * to rounding at this step. */
static double horseshoe_log_density(double x) {
    static const double STEP = 0.25, LAST = 4, MARGIN = 37;
    double u = fmax(x * x / 2, DBL_MIN), sum = 0;
    for (int i = 0, count = (int)((LAST + MARGIN - fmin(log(u), 0)) / STEP); i < count; i++) {
        double t = exp(LAST - i * STEP);
        sum += exp(-t) * t / (t + u);
    }
    return log(sum * STEP / sqrt(2 * M_PI * M_PI * M_PI));
}

/* Makalic and Schmidt's auxiliary variable makes both conditionals exponential. */
static double horseshoe_precision(Rng *rng, double x, double precision) {
    double auxiliary = rng_exponential(rng) / (1 + precision);
    return rng_exponential(rng) / (auxiliary + x * x / 2);
}

const Shrinkage horseshoe_shrinkage = {horseshoe_log_density, horseshoe_precision};
