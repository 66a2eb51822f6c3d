/* The von Mises distribution's constant and tail. */
#include "runtime/special/special.h"
#include "runtime/special/tail.h"

#include <float.h>
#include <stdbool.h>

#define ASYMPTOTIC_FROM 25.0 /* the least term of the asymptotic series is about exp(-2 kappa) */

/* DLMF 10.25.2 and 10.40.1. */
static Tail log_bessel(double kappa) {
    if (!(kappa >= 0)) return (Tail){NAN, NAN};
    double term = 1, sum = 0, moment = 0;
    if (kappa < ASYMPTOTIC_FROM) {
        for (int k = 1; term > sum * DBL_EPSILON / 8; k++) {
            moment += term * kappa / (2 * k);
            term *= kappa * kappa / (4 * k * k);
            sum += term;
        }
        return (Tail){log1p(sum) - kappa, moment / (1 + sum) - 1};
    }
    for (int k = 1; term > DBL_EPSILON / 64; k++) {
        term *= (2 * k - 1) * (2 * k - 1) / (8 * k * kappa);
        sum += term;
        moment += k * term;
    }
    return (Tail){log1p(sum) - 0.5 * (LOG_TWO_PI + log(kappa)), -(0.5 + moment / (1 + sum)) / kappa};
}

double special_log_bessel(double kappa) {
    return log_bessel(kappa).log;
}
double special_log_bessel_by_kappa(double kappa) {
    return log_bessel(kappa).slope;
}

/* The tail is integrated over w = tan(t / 2) = start + s. This is cos t less its value at the start. */
static double cosine_drop(double s, double start) {
    return -2 * s * (2 * start + s) / (1 + (start + s) * (start + s)) / (1 + start * start);
}

static double mass_integrand(double s, const double *constants) {
    double start = constants[0], kappa = constants[1];
    return exp(kappa * cosine_drop(s, start)) * 2 / (1 + (start + s) * (start + s));
}

static double moment_integrand(double s, const double *constants) {
    return cosine_drop(s, constants[0]) * mass_integrand(s, constants);
}

static Tail lower_tail(double angle, double kappa, bool by_kappa) {
    if (fabs(angle) >= M_PI) return (Tail){angle < 0 ? -INFINITY : 0, 0};
    double start = tan(fabs(angle) / 2), spread = 1 + start * start, constants[] = {start, kappa};
    double scale = spread / (sqrt(spread) + 4 * kappa * start / spread + sqrt(kappa));
    double mass = tail_integral(mass_integrand, constants, scale), drop = cosine_drop(start, 0);
    Tail bessel = log_bessel(kappa);
    Tail tail = {kappa * drop + log(mass) - LOG_TWO_PI - bessel.log, (angle > 0 ? -1 : 1) / mass};
    if (by_kappa) tail.slope = drop + tail_integral(moment_integrand, constants, scale) / mass - bessel.slope;
    return angle > 0 ? tail_complement(tail) : tail;
}

double special_log_von_mises_cdf(double angle, double kappa) {
    return lower_tail(angle, kappa, false).log;
}
double special_log_von_mises_cdf_by_angle(double angle, double kappa) {
    return lower_tail(angle, kappa, false).slope;
}
double special_log_von_mises_cdf_by_kappa(double angle, double kappa) {
    return lower_tail(angle, kappa, true).slope;
}
