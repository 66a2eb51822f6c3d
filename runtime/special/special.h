/* Special functions that libm lacks. All are re-entrant and return NaN outside their domains. A name that
 * ends in _by_ARGUMENT is the derivative by that argument; it is 0 where the function is minus infinity. */
#pragma once

#define LOG_TWO_PI 1.8378770664093454836

double special_lgamma(double a); /* log |Gamma(a)|, leaving signgam alone */
double special_digamma(double a);
double special_trigamma(double a);

/* lgamma(a + k) - lgamma(a) and digamma(a + k) - digamma(a) for a > 0 and k >= 0, without cancellation. */
double special_log_rising(double a, double k);
double special_digamma_gap(double a, double k);
double special_lbeta(double a, double b);

/* lgamma(a) - (a - 1/2) log a + a - log(2 pi) / 2, for a >= SPECIAL_STIRLING_FROM. */
enum { SPECIAL_STIRLING_FROM = 10 };
double special_stirling_remainder(double a);

/* Of the standard normal distribution function. */
double special_log_phi(double z);
double special_log_phi_by_z(double z);
double special_phi_inverse(double p);

/* log I0(kappa) - kappa, for kappa >= 0. */
double special_log_bessel(double kappa);
double special_log_bessel_by_kappa(double kappa);

/* The tails of the gamma distribution with rate 1. They take about 10 shape^(1/3) steps at the mean, where
 * they give NaN for shapes over 1e12. */
double special_log_gamma_cdf(double shape, double log_x);
double special_log_gamma_cdf_by_shape(double shape, double log_x);
double special_log_gamma_cdf_by_log_x(double shape, double log_x);
double special_log_gamma_ccdf(double shape, double log_x);
double special_log_gamma_ccdf_by_shape(double shape, double log_x);
double special_log_gamma_ccdf_by_log_x(double shape, double log_x);

/* The upper tail is special_log_beta_cdf(b, a, -logit_x). Cost and limit are as above, in the lesser shape.
 */
double special_log_beta_cdf(double a, double b, double logit_x);
double special_log_beta_cdf_by_a(double a, double b, double logit_x);
double special_log_beta_cdf_by_b(double a, double b, double logit_x);
double special_log_beta_cdf_by_logit_x(double a, double b, double logit_x);

/* log P(X <= k) in n trials, where cell = n (n + 1) / 2 + k and 0 <= k <= n < 1e8. Takes n steps. */
double special_log_beta_binomial_cdf(double cell, double a, double b);
double special_log_beta_binomial_cdf_by_a(double cell, double a, double b);
double special_log_beta_binomial_cdf_by_b(double cell, double a, double b);

/* The upper tail is special_log_skew_normal_cdf(-z, -shape). */
double special_log_skew_normal_cdf(double z, double shape);
double special_log_skew_normal_cdf_by_z(double z, double shape);
double special_log_skew_normal_cdf_by_shape(double z, double shape);

/* For angles from -pi to pi about the mode. */
double special_log_von_mises_cdf(double angle, double kappa);
double special_log_von_mises_cdf_by_angle(double angle, double kappa);
double special_log_von_mises_cdf_by_kappa(double angle, double kappa);
