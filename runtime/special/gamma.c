/* The gamma function's relatives. Each shifts its argument up by the recurrence, then uses Stirling's series
 * (DLMF 5.11.1 and 5.11.2). */
#include "runtime/special/special.h"

#include <math.h>

enum { TERMS = 8 };

/* B(2k) / (2k (2k - 1)), B(2k) / 2k and B(2k), for the Bernoulli numbers B. */
static const double lgamma_series[TERMS] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                                            1. / 1188, -691. / 360360, 1. / 156,  -3617. / 122400};
static const double digamma_series[TERMS] = {1. / 12,  -1. / 120,     1. / 252, -1. / 240,
                                             1. / 132, -691. / 32760, 1. / 12,  -3617. / 8160};
static const double trigamma_series[TERMS] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                              5. / 66, -691. / 2730, 7. / 6,  -3617. / 510};

static double polynomial(const double *series, double u) {
    double value = 0;
    for (int k = TERMS - 1; k >= 0; k--) value = value * u + series[k];
    return value;
}

/* (P(u) - P(v)) / (u - v). */
static double divided_difference(const double *series, double u, double v) {
    double value = 0, difference = 0;
    for (int k = TERMS - 1; k >= 0; k--) {
        difference = difference * v + value;
        value = value * u + series[k];
    }
    return difference;
}

double special_lgamma(double a) {
    int sign;
    return lgamma_r(a, &sign);
}

double special_stirling_remainder(double a) {
    double u = 1 / a;
    return u * polynomial(lgamma_series, u * u);
}

double special_digamma(double a) {
    if (a <= 0) return a == floor(a) ? NAN : special_digamma(1 - a) - M_PI / tan(M_PI * remainder(a, 1));
    double shifted = 0;
    while (a < SPECIAL_STIRLING_FROM) shifted += 1 / a++;
    double u = 1 / a;
    return log(a) - u * (0.5 + u * polynomial(digamma_series, u * u)) - shifted;
}

double special_trigamma(double a) {
    if (a <= 0) {
        double reflected = M_PI / sin(M_PI * remainder(a, 1));
        return reflected * reflected - special_trigamma(1 - a);
    }
    double shifted = 0;
    while (a < SPECIAL_STIRLING_FROM) {
        shifted += 1 / (a * a);
        a++;
    }
    double u = 1 / a;
    return shifted + u * (1 + u * (0.5 + u * polynomial(trigamma_series, u * u)));
}

double special_log_rising(double a, double k) {
    if (!(a > 0 && k >= 0)) return NAN;
    if (k == 0) return 0;
    double shifted = 0;
    if (a < SPECIAL_STIRLING_FROM) {
        /* The products below would overflow, and nothing cancels. */
        if (k > 1e15 * a) return special_lgamma(a + k) - special_lgamma(a);
        double product = 1, excess = 0; /* the product of a + j, and that of a + k + j less it */
        while (a < SPECIAL_STIRLING_FROM) {
            excess = excess * (a + k) + product * k;
            product *= a++;
        }
        shifted = log1p(excess / product);
    }
    double u = 1 / a, v = 1 / (a + k);
    double remainders =
        k * u * v *
        (polynomial(lgamma_series, u * u) + v * (u + v) * divided_difference(lgamma_series, u * u, v * v));
    return (a - 0.5) * log1p(k * u) + k * (log(a + k) - 1) - remainders - shifted;
}

double special_digamma_gap(double a, double k) {
    if (!(a > 0 && k >= 0)) return NAN;
    double shifted = 0;
    while (a < SPECIAL_STIRLING_FROM) {
        shifted += k / (a + k) / a;
        a++;
    }
    double u = 1 / a, v = 1 / (a + k);
    double series =
        polynomial(digamma_series, u * u) + v * v * divided_difference(digamma_series, u * u, v * v);
    return log1p(k * u) + k * u * v * (0.5 + (u + v) * series) + shifted;
}

double special_lbeta(double a, double b) {
    double less = a < b ? a : b, more = a < b ? b : a;
    if (less == 0 && more >= 0) return INFINITY;
    return special_lgamma(less) - special_log_rising(more, less);
}
