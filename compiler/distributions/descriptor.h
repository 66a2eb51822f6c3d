/* What the descriptors share: the common kinds of argument, and the list of all of them. */
#pragma once

#include "compiler/distributions/distribution.h"
#include "runtime/random/variates.h"

#include <math.h>

/* In the order of the reference table. */
// clang-format off
#define DISTRIBUTIONS(X) \
    X(normal) \
    X(log_normal) \
    X(half_normal) \
    X(skew_normal) \
    X(student_t) \
    X(cauchy) \
    X(half_cauchy) \
    X(laplace) \
    X(gumbel) \
    X(exponential) \
    X(gamma) \
    X(inv_gamma) \
    X(chi_squared) \
    X(exp_gamma) \
    X(exp_gamma2) \
    X(weibull) \
    X(pareto) \
    X(uniform) \
    X(beta) \
    X(von_mises) \
    X(bernoulli) \
    X(binomial) \
    X(beta_binomial) \
    X(poisson) \
    X(neg_binomial) \
    X(geometric) \
    X(discrete_uniform) \
    X(categorical) \
    X(ordered_logistic) \
    X(multinomial) \
    X(dirichlet) \
    X(multi_normal) \
    X(multi_student_t) \
    X(lkj) \
    X(lkj_cholesky) \
    X(wishart) \
    X(inv_wishart)
// clang-format on

#define DECLARE(name) extern const Distribution distribution_##name;
DISTRIBUTIONS(DECLARE)
#undef DECLARE

/* Defines `draw` for a scalar, from an expression in `rng` and `inputs`. */
#define DRAW_SCALAR(expression)                                                \
    static void draw(Rng *rng, const double *inputs, size_t size, double *x) { \
        (void)size;                                                            \
        *x = (expression);                                                     \
    }

/* The fields of a spelling. */
#define REAL(id) .name = #id
#define POSITIVE(id) .name = #id, .valid = #id " > 0", .requirement = "positive"
#define FINITE_POSITIVE(id) \
    .name = #id, .valid = #id " > 0 and " #id " < Inf", .requirement = "positive and finite"
#define WHOLE_FROM(id, least)                                                                   \
    .name = #id, .valid = #id " >= " #least " and " #id " == Floor(" #id ") and " #id " < Inf", \
    .requirement = "a whole number from " #least " up"
#define COVARIANCE(id) \
    .name = #id, .rank = 2, .valid = "IsCovariance(" #id ")", .requirement = "symmetric and positive definite"

/* An argument with one spelling. */
#define ONLY(...)                      \
    {                                  \
        .spellings = { {__VA_ARGS__} } \
    }

/* Each spelling of the arguments below defines the same names. */

/* sd, prec, log_sd; by_sd says which of the first two is at hand without a root or a square. */
#define NORMAL_SPREAD                                                                                 \
    {                                                                                                 \
        .spellings = {                                                                                \
            {POSITIVE(var),                                                                           \
             .defines = "sd = Sqrt(var); prec = 1 / var; log_sd = 0.5 * Log(var); by_sd = 0"},        \
            {POSITIVE(sd), .defines = "prec = 1 / sd^2; log_sd = Log(sd); by_sd = 1"},                \
            {POSITIVE(prec), .defines = "sd = 1 / Sqrt(prec); log_sd = -0.5 * Log(prec); by_sd = 0"}, \
        }                                                                                             \
    }

/* p, logit, log_p, log_q (of 1 - p); by_logit says which of the first two is at hand. */
#define PROBABILITY                                                                                         \
    {                                                                                                       \
        .spellings = {                                                                                      \
            {.name = "p",                                                                                   \
             .valid = "If(Known(IsLogistic(p)), 1, p >= 0 and p <= 1)",                                     \
             .requirement = "from 0 to 1",                                                                  \
             .defines =                                                                                     \
                 "log_p = Log(p); log_q = Log1p(-p); logit = Logit(p); by_logit = Known(IsLogistic(p))"},   \
            {REAL(logit),                                                                                   \
             .defines =                                                                                     \
                 "p = Logistic(logit); log_p = -Softplus(-logit); log_q = -Softplus(logit); by_logit = 1"}, \
        }                                                                                                   \
    }

/* p, log_p. */
#define PROBABILITIES                                                                                \
    {                                                                                                \
        .spellings = {                                                                               \
            {.name = "p",                                                                            \
             .rank = 1,                                                                              \
             .valid = "p >= 0 and Abs(Sum(p) - 1) < 1e-6",                                           \
             .requirement = "probabilities that sum to 1",                                           \
             .defines = "log_p = Log(p)"},                                                           \
            {REAL(logit), .rank = 1, .defines = "log_p = logit - LogSumExp(logit); p = Exp(log_p)"}, \
        }                                                                                            \
    }

/* mean, log; by_log says which is at hand. */
#define COUNT_MEAN                                                       \
    {                                                                    \
        .spellings = {                                                   \
            {.name = "mean",                                             \
             .valid = "If(Known(IsExp(mean)), 1, mean >= 0)",            \
             .requirement = "zero or more",                              \
             .defines = "log = Log(mean); by_log = Known(IsExp(mean))"}, \
            {REAL(log), .defines = "mean = Exp(log); by_log = 1"},       \
        }                                                                \
    }

/* n, chol, half_log_det (of the covariance), and `factor`, which is chol or, if by_prec, that of prec. */
#define MATRIX_SPREAD                                                                                        \
    {                                                                                                        \
        .spellings = {                                                                                       \
            {COVARIANCE(cov), .defines = "n = Rows(cov); chol = Cholesky(cov); factor = chol; half_log_det " \
                                         "= Sum(Log(Diag(chol))); by_prec = 0"},                             \
            {.name = "chol",                                                                                 \
             .rank = 2,                                                                                      \
             .valid = "IsFactor(chol)",                                                                      \
             .requirement = "lower triangular with a positive diagonal",                                     \
             .defines = "n = Rows(chol); factor = chol; half_log_det = Sum(Log(Diag(chol))); by_prec = 0"},  \
            {COVARIANCE(prec),                                                                               \
             .defines =                                                                                      \
                 "n = Rows(prec); chol = Cholesky(Solve(prec, Identity(n))); factor = Cholesky(prec);"       \
                 "half_log_det = -Sum(Log(Diag(factor))); by_prec = 1"},                                     \
        }                                                                                                    \
    }

/* Defines the squared distance of x from `mean` under a MATRIX_SPREAD. */
#define DISTANCE \
    "distance = Sum(If(by_prec, Transpose(factor) @ (x - mean), SolveLower(factor, x - mean))^2);"

/* Defines z for a family with `loc` and `scale`. */
#define STANDARD "z = (x - loc) / scale;"

/* The tails of a gamma variable with rate 1 whose log is `log_x`. */
#define GAMMA_TAILS(shape, log_x) \
    .log_cdf = "LogGammaCdf(" shape ", " log_x ")", .log_ccdf = "LogGammaCcdf(" shape ", " log_x ")"
