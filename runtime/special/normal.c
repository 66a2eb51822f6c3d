/* The standard normal distribution function on the log scale, and its inverse. */
#include "runtime/special/special.h"

#include <math.h>

#define FAR_TAIL (-20.0) /* from here down, MILLS_TERMS terms reach full precision */
enum { MILLS_TERMS = 12, NEWTON_STEPS = 4 };

static double log_density(double z) {
    return -0.5 * (z * z + LOG_TWO_PI);
}

double special_log_phi_by_z(double z) {
    if (z > FAR_TAIL) return 2 * exp(log_density(z)) / erfc(-z * M_SQRT1_2);
    double fraction = -z; /* Laplace's continued fraction, DLMF 7.9.1 */
    for (int k = MILLS_TERMS; k > 0; k--) fraction = k / fraction - z;
    return fraction;
}

double special_log_phi(double z) {
    if (z > 0) return log1p(-0.5 * erfc(z * M_SQRT1_2));
    if (z > FAR_TAIL) return log(0.5 * erfc(-z * M_SQRT1_2));
    return log_density(z) - log(special_log_phi_by_z(z));
}

double special_phi_inverse(double p) {
    if (p > 0.5) return -special_phi_inverse(1 - p);
    if (p == 0.5) return 0;
    if (p == 0) return -INFINITY;
    /* Newton's method from Abramowitz and Stegun 26.2.23, whose error is under 4.5e-4. */
    double log_p = log(p), t = sqrt(-2 * log_p);
    double z =
        (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        if (p > 0.25)
            z -= (0.5 * erf(z * M_SQRT1_2) - (p - 0.5)) / exp(log_density(z));
        else
            z -= (special_log_phi(z) - log_p) / special_log_phi_by_z(z);
    }
    return z;
}
