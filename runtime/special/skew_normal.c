/* The skew normal's distribution function, Phi(z) - 2 T(z, shape) for Owen's T. That difference cancels in
 * the light tail, so each case is written with the wedge W = 2 T(h, Inf) - 2 T(h, a) = integral over t > a of
 * exp(-h^2 (1 + t^2) / 2) / (pi (1 + t^2)), where h = |z| and a = |shape|. */
#include "runtime/special/special.h"
#include "runtime/special/tail.h"

typedef struct {
    double log, by_z, by_shape;
} Cdf;

static double wedge_integrand(double s, const double *constants) {
    double h = constants[0], a = constants[1];
    return exp(-h * s * h * (a + s / 2)) / (1 + (a + s) * (a + s));
}

static Cdf skew_normal_cdf(double z, double shape) {
    if (isinf(z)) return (Cdf){z < 0 ? -INFINITY : 0, 0, 0};
    double h = fabs(z), a = fabs(shape), spread = 1 + a * a;
    double integral =
        tail_integral(wedge_integrand, (double[]){h, a}, 1 / (h * h * a + h + 1 / sqrt(spread)));
    double log_edge = -h * h * spread / 2 - log(M_PI), log_wedge = log_edge + log(integral);
    if (z <= 0 && shape >= 0)
        return (Cdf){log_wedge, 1 / (special_log_phi_by_z(-a * h) * integral), -1 / (spread * integral)};

    double twice_phi = erfc(-shape * z * M_SQRT1_2);
    if (z <= 0) { /* 2 Phi(z) - W */
        double hazard = special_log_phi_by_z(z);
        double edge = hazard * exp(-h * a * h * a / 2) * M_2_SQRTPI * M_SQRT1_2; /* over Phi(z) */
        double factor = 2 - edge * integral;
        double log_cdf = special_log_phi(z) + log(factor);
        if (log_cdf > -M_LN2) log_cdf = log1p(-erf(h * M_SQRT1_2) - exp(log_wedge));
        return (Cdf){log_cdf, hazard * twice_phi / factor, -edge / (spread * factor)};
    }
    double wedge = exp(log_wedge);
    double rest = shape < 0 ? wedge : erfc(z * M_SQRT1_2) - wedge;
    double cdf = shape < 0 ? 1 - wedge : erf(z * M_SQRT1_2) + wedge;
    return (Cdf){rest < 0.5 ? log1p(-rest) : log(cdf), exp(-0.5 * (z * z + LOG_TWO_PI)) * twice_phi / cdf,
                 -exp(log_edge) / (spread * cdf)};
}

double special_log_skew_normal_cdf(double z, double shape) {
    return skew_normal_cdf(z, shape).log;
}
double special_log_skew_normal_cdf_by_z(double z, double shape) {
    return skew_normal_cdf(z, shape).by_z;
}
double special_log_skew_normal_cdf_by_shape(double z, double shape) {
    return skew_normal_cdf(z, shape).by_shape;
}
