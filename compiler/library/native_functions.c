/* The functions that are computed in C. A call handles one element at a time. */
#include "compiler/library/functions.h"
#include "runtime/special/special.h"

#include <math.h>

#define UNARY(title, function) .name = (title), .arity = 1, .unary = (function), .symbol = #function
#define BINARY(title, function) .name = (title), .arity = 2, .binary = (function), .symbol = #function
#define TERNARY(title, function) .name = (title), .arity = 3, .ternary = (function), .symbol = #function
#define BETWEEN(low, high) .lower = (low), .upper = (high)
#define LOG_PROBABILITY .internal = true, BETWEEN(-INFINITY, 0)

const NativeFunction native_functions[] = {
    {UNARY("Sin", sin), .derivatives = {"Cos(a)"}, BETWEEN(-1, 1), .summary = "Sine of an angle in radians."},
    {UNARY("Cos", cos), .derivatives = {"-Sin(a)"}, BETWEEN(-1, 1), .summary = "Cosine."},
    {UNARY("Tan", tan), .derivatives = {"1 + f^2"}, .summary = "Tangent."},
    {UNARY("Asin", asin), .derivatives = {"1 / Sqrt((1 - a) * (1 + a))"}, BETWEEN(-M_PI_2, M_PI_2),
     .summary = "Inverse sine."},
    {UNARY("Acos", acos), .derivatives = {"-1 / Sqrt((1 - a) * (1 + a))"}, BETWEEN(0, M_PI),
     .summary = "Inverse cosine."},
    {UNARY("Atan", atan), .derivatives = {"1 / (1 + a^2)"}, BETWEEN(-M_PI_2, M_PI_2),
     .summary = "Inverse tangent."},
    {BINARY("Atan2", atan2), .derivatives = {"b / (a^2 + b^2)", "-a / (a^2 + b^2)"}, BETWEEN(-M_PI, M_PI),
     .summary = "The angle, from `-Pi` to `Pi`, of the point with y = `a` and x = `b`."},
    {UNARY("Sinh", sinh), .derivatives = {"Cosh(a)"}, .summary = "Hyperbolic sine."},
    {UNARY("Cosh", cosh), .derivatives = {"Sinh(a)"}, BETWEEN(1, INFINITY), .summary = "Hyperbolic cosine."},
    {UNARY("Log10", log10), .derivatives = {"1 / (Log(10) * a)"}, .summary = "Logarithm to base 10."},
    {UNARY("Round", round), .derivatives = {"0"}, .whole = true,
     .summary = "The nearest whole number; halves go away from zero."},
    {UNARY("Erf", erf), .derivatives = {"2 / Sqrt(Pi) * Exp(-a^2)"}, BETWEEN(-1, 1),
     .summary = "The error function."},
    {UNARY("Erfc", erfc), .derivatives = {"-2 / Sqrt(Pi) * Exp(-a^2)"}, BETWEEN(0, 2),
     .summary = "`1 - Erf(a)`, accurate for large `a`."},
    {UNARY("PhiInv", special_phi_inverse), .derivatives = {"Sqrt(2 * Pi) * Exp(f^2 / 2)"},
     .summary = "The standard normal quantile function."},
    {UNARY("LGamma", special_lgamma), .derivatives = {"Digamma(a)"},
     .summary = "The log of the size of the gamma function."},
    {UNARY("Digamma", special_digamma), .derivatives = {"Trigamma(a)"},
     .summary = "The derivative of `LGamma`."},
    {BINARY("LBeta", special_lbeta), .derivatives = {"-DigammaGap(a, b)", "-DigammaGap(b, a)"},
     .summary = "`LGamma(a) + LGamma(b) - LGamma(a + b)` for positive arguments, without cancellation."},

    /* runtime/special/special.h describes the rest. */
    {UNARY("Trigamma", special_trigamma), .internal = true},
    {BINARY("LogRising", special_log_rising), .internal = true,
     .derivatives = {"DigammaGap(a, b)", "Digamma(a + b)"}},
    {BINARY("DigammaGap", special_digamma_gap), .internal = true},

    {UNARY("LogBessel", special_log_bessel), .internal = true, .derivatives = {"LogBesselByA(a)"}},
    {UNARY("LogBesselByA", special_log_bessel_by_kappa), .internal = true},

    {BINARY("LogGammaCdf", special_log_gamma_cdf), LOG_PROBABILITY,
     .derivatives = {"LogGammaCdfByA(a, b)", "LogGammaCdfByB(a, b)"}},
    {BINARY("LogGammaCdfByA", special_log_gamma_cdf_by_shape), .internal = true},
    {BINARY("LogGammaCdfByB", special_log_gamma_cdf_by_log_x), .internal = true},

    {BINARY("LogGammaCcdf", special_log_gamma_ccdf), LOG_PROBABILITY,
     .derivatives = {"LogGammaCcdfByA(a, b)", "LogGammaCcdfByB(a, b)"}},
    {BINARY("LogGammaCcdfByA", special_log_gamma_ccdf_by_shape), .internal = true},
    {BINARY("LogGammaCcdfByB", special_log_gamma_ccdf_by_log_x), .internal = true},

    {TERNARY("LogBetaCdf", special_log_beta_cdf), LOG_PROBABILITY,
     .derivatives = {"LogBetaCdfByA(a, b, c)", "LogBetaCdfByB(a, b, c)", "LogBetaCdfByC(a, b, c)"}},
    {TERNARY("LogBetaCdfByA", special_log_beta_cdf_by_a), .internal = true},
    {TERNARY("LogBetaCdfByB", special_log_beta_cdf_by_b), .internal = true},
    {TERNARY("LogBetaCdfByC", special_log_beta_cdf_by_logit_x), .internal = true},

    {TERNARY("LogBetaBinomialCdf", special_log_beta_binomial_cdf), LOG_PROBABILITY,
     .derivatives = {"0", "LogBetaBinomialCdfByB(a, b, c)", "LogBetaBinomialCdfByC(a, b, c)"}},
    {TERNARY("LogBetaBinomialCdfByB", special_log_beta_binomial_cdf_by_a), .internal = true},
    {TERNARY("LogBetaBinomialCdfByC", special_log_beta_binomial_cdf_by_b), .internal = true},

    {BINARY("LogSkewNormalCdf", special_log_skew_normal_cdf), LOG_PROBABILITY,
     .derivatives = {"LogSkewNormalCdfByA(a, b)", "LogSkewNormalCdfByB(a, b)"}},
    {BINARY("LogSkewNormalCdfByA", special_log_skew_normal_cdf_by_z), .internal = true},
    {BINARY("LogSkewNormalCdfByB", special_log_skew_normal_cdf_by_shape), .internal = true},

    {BINARY("LogVonMisesCdf", special_log_von_mises_cdf), LOG_PROBABILITY,
     .derivatives = {"LogVonMisesCdfByA(a, b)", "LogVonMisesCdfByB(a, b)"}},
    {BINARY("LogVonMisesCdfByA", special_log_von_mises_cdf_by_angle), .internal = true},
    {BINARY("LogVonMisesCdfByB", special_log_von_mises_cdf_by_kappa), .internal = true},
};

const size_t native_function_count = sizeof native_functions / sizeof *native_functions;
