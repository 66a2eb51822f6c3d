/* What the tail probabilities share. */
#pragma once

#include <math.h>

/* The log of a probability, and its derivative by one argument. */
typedef struct {
    double log, slope;
} Tail;

static inline Tail tail_complement(Tail tail) {
    if (tail.log == -INFINITY) return (Tail){0, 0};
    if (tail.log >= 0) return (Tail){-INFINITY, 0};
    double probability = exp(tail.log), rest = -expm1(tail.log);
    return (Tail){probability < 0.5 ? log1p(-probability) : log(rest), -tail.slope * probability / rest};
}

/* The integral over s > 0 of a smooth function that is flat well below s = scale and falls at least as fast
 * as 1 / s^2 in the end. */
double tail_integral(double (*integrand)(double s, const double *constants), const double *constants,
                     double scale);
