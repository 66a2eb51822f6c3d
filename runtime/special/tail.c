#include "runtime/special/tail.h"

#include <float.h>

/* The trapezoid rule in u, where s = scale exp(u - exp(-u)) (Takahasi and Mori 1974). For a Gaussian, the
 * worst case, the error is about exp(-pi^2 / (2 STEP)). */
#define STEP 0.1
enum { FIRST_NODE = -37, LAST_NODE = 7000 };

double tail_integral(double (*integrand)(double s, const double *constants), const double *constants,
                     double scale) {
    double sum = 0;
    for (int node = FIRST_NODE; node < LAST_NODE; node++) {
        double decay = exp(-node * STEP), s = exp(node * STEP - decay);
        double term = integrand(scale * s, constants) * s * (1 + decay);
        sum += term;
        if (node > 0 && !(fabs(term) > fabs(sum) * DBL_EPSILON / 64)) break;
    }
    return sum * scale * STEP;
}
