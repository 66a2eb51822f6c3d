/* Scalar draws. */
#include "runtime/random/variates.h"

#include <float.h>
#include <math.h>

enum { FEW_EVENTS = 16 }; /* up to here, counting events one by one is quicker than splitting them */

double variate_positive(double x) {
    return x < DBL_MIN ? DBL_MIN : x > DBL_MAX ? DBL_MAX : x;
}

double variate_cauchy(Rng *rng) {
    return tan(M_PI * (rng_uniform(rng) - 0.5));
}

/* Marsaglia and Tsang (2000), for shapes from 1 up. */
static double large_gamma(Rng *rng, double shape) {
    if (!isfinite(shape)) return shape;
    double d = shape - 1. / 3, c = 1 / (3 * sqrt(d));
    for (;;) {
        double z = rng_normal(rng), t = c * z;
        if (t <= -1) continue;
        double growth = t * (3 + t * (3 + t)), u = rng_uniform(rng);
        if (u < 1 - 0.0331 * z * z * z * z || log(u) < z * z / 2 + d * (3 * log1p(t) - growth))
            return d * (1 + t) * (1 + t) * (1 + t);
    }
}

double variate_log_gamma(Rng *rng, double shape) {
    if (shape >= 1) return log(large_gamma(rng, shape));
    double boosted = log(large_gamma(rng, shape + 1));
    return boosted - rng_exponential(rng) / shape;
}

double variate_gamma(Rng *rng, double shape, double rate) {
    return variate_positive(shape >= 1 ? large_gamma(rng, shape) / rate
                                       : exp(variate_log_gamma(rng, shape) - log(rate)));
}

double variate_beta(Rng *rng, double a, double b) {
    double log_a = variate_log_gamma(rng, a), logit = log_a - variate_log_gamma(rng, b);
    double odds = exp(-fabs(logit)), lesser = odds / (1 + odds);
    return logit > 0 ? 1 - fmax(lesser, DBL_EPSILON / 2) : variate_positive(lesser);
}

double variate_student_scale(Rng *rng, double df) {
    return 1 / sqrt(variate_gamma(rng, df / 2, df / 2));
}

/* Rejection from a wrapped Cauchy, as in Best and Fisher (1979), in a form that subtracts nothing. With
 * y = 2 kappa sin^2(angle / 2) the densities have the ratio (1 + 2y) exp(-y), which peaks at y = 1/2. */
double variate_von_mises(Rng *rng, double kappa) {
    for (;;) {
        double tangent = variate_cauchy(rng) / sqrt(1 + 4 * kappa);
        double y = 2 * kappa * tangent * tangent / (1 + tangent * tangent);
        if (!(rng_uniform(rng) > (0.5 + y) * exp(0.5 - y))) return 2 * atan(tangent);
    }
}

/* Halves the trials by drawing their median uniform (Devroye 1986, X.4.3). */
double variate_binomial(Rng *rng, double n, double p) {
    if (!isfinite(n) || isnan(p)) return NAN;
    if (p > 0.5) return n - variate_binomial(rng, n, 1 - p);
    double count = 0;
    while (n > FEW_EVENTS) {
        double rank = ceil(n / 2), below = large_gamma(rng, rank);
        double median = below / (below + large_gamma(rng, n + 1 - rank));
        if (median < p) {
            count += rank;
            n -= rank;
            p = (p - median) / (1 - median);
        } else {
            n = rank - 1;
            p /= median;
        }
    }
    for (int trial = 0; trial < n; trial++) count += rng_uniform(rng) < p;
    return count;
}

/* By inversion. The search ends where rounding could have left it a remainder. */
static double few_events(Rng *rng, double mean) {
    double left = rng_uniform(rng), chance = exp(-mean), count = 0;
    while (left > chance && chance > 0x1p-60) {
        left -= chance;
        chance *= mean / ++count;
    }
    return count;
}

/* Skips most of the events by drawing the time of a late one (Ahrens and Dieter 1974). */
double variate_poisson(Rng *rng, double mean) {
    if (!isfinite(mean)) return mean;
    double count = 0;
    while (mean > FEW_EVENTS) {
        double rank = floor(0.875 * mean), time = large_gamma(rng, rank);
        if (time >= mean) return count + variate_binomial(rng, rank - 1, mean / time);
        count += rank;
        mean -= time;
    }
    return count + few_events(rng, mean);
}

size_t variate_category(Rng *rng, size_t count, const double *weights) {
    double total = 0;
    for (size_t k = 0; k < count; k++) total += weights[k];
    double target = total * rng_uniform(rng), passed = weights[0];
    size_t k = 0;
    while (passed < target && k + 1 < count) passed += weights[++k];
    return k;
}
