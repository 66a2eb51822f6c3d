/* Limits at the edges of supports and of arguments' ranges, and truncation. Each case is an expression in one
 * parameter `a`, whose value and slope are known in closed form. */
#include "runtime/support/text.h"
#include "tests/compiler/distributions/probe.h"
#include "tests/support/suite.h"

#include <math.h>

#define ANY NAN
#define LOG_3 1.0986122886681096914
#define IMPOSSIBLE -INFINITY, ANY

static const struct {
    const char *statement;
    double a, value, slope;
} edges[] = {
    /* x at an edge of its support. */
    {"loglik LogPdf(0, Gamma(1, a))", 2, M_LN2, 0.5},
    {"loglik LogPdf(0, Gamma(a, 1))", 2, IMPOSSIBLE},
    {"loglik LogPdf(0, Gamma(a, 1))", 1e6, IMPOSSIBLE},
    {"loglik LogPdf(0, Gamma(a, 1))", 0.5, INFINITY, ANY},
    {"loglik LogPdf(a, Gamma(1, 2))", 0, M_LN2, -2},
    {"loglik LogPdf(a, ChiSquared(2))", 0, -M_LN2, -0.5},
    {"loglik LogPdf(a, Exponential(2))", 0, M_LN2, -2},
    {"loglik LogPdf(0, Weibull(1, a))", 2, -M_LN2, -0.5},
    {"loglik LogPdf(a, Weibull(2, 1))", 0, IMPOSSIBLE},
    {"loglik LogPdf(a, InvGamma(2, 1))", 0, IMPOSSIBLE},
    {"loglik LogPdf(a, LogNormal(0, 1))", 0, IMPOSSIBLE},
    {"loglik LogPdf(0, Beta(1, a))", 3, LOG_3, 1. / 3},
    {"loglik LogPdf(1, Beta(a, 1))", 3, LOG_3, 1. / 3},
    {"loglik LogPdf(a, Beta(2, 2))", 1, IMPOSSIBLE},
    {"loglik LogPdf(a, Uniform(0, 2))", 2, -M_LN2, 0},
    {"loglik LogPdf(1, Pareto(1, a))", 2, M_LN2, 0.5},
    {"loglik LogPdf(Vector(0, 1), Dirichlet(Vector(1, a)))", 3, LOG_3, 1. / 3},
    {"loglik LogPdf(a + 2 * Pi, VonMises(0, 0))", 1, -1.8378770664093453, 0},

    /* x outside it. */
    {"loglik LogPdf(a, Exponential(1))", -1, IMPOSSIBLE},
    {"loglik LogPdf(a, Uniform(0, 1))", 1.5, IMPOSSIBLE},
    {"loglik LogPdf(a, Poisson(1))", 1.5, IMPOSSIBLE},
    {"loglik LogPdf(1, Pareto(a, 1))", 2, IMPOSSIBLE},
    {"loglik LogPdf(Vector(1, a), Multinomial(3, Vector(0.5, 0.5)))", 1, IMPOSSIBLE},

    /* An argument at an edge of its range. */
    {"loglik LogPdf(0, Bernoulli(a))", 0, 0, -1},
    {"loglik LogPdf(1, Bernoulli(a))", 1, 0, 1},
    {"loglik LogPdf(1, Bernoulli(a))", 0, IMPOSSIBLE},
    {"loglik LogPdf(0, Binomial(5, a))", 0, 0, -5},
    {"loglik LogPdf(5, Binomial(5, a))", 1, 0, 5},
    {"loglik LogPdf(2, Binomial(5, a))", 1, IMPOSSIBLE},
    {"loglik LogPdf(0, Binomial(0, a))", 0.3, 0, 0},
    {"loglik LogPdf(5, Binomial(5, logit=a))", 1e300, 0, 0},
    {"loglik LogPdf(0, BetaBinomial(0, a, 1))", 2, 0, 0},
    {"loglik LogPdf(0, Poisson(a))", 0, 0, -1},
    {"loglik LogPdf(1, Poisson(a))", 0, IMPOSSIBLE},
    {"loglik LogPdf(0, NegBinomial(a, 2))", 0, 0, -1},
    {"loglik LogPdf(0, NegBinomial(0, a))", 2, 0, 0},
    {"loglik LogPdf(0, Geometric(a))", 1, 0, 1},
    {"loglik LogPdf(1, Categorical(Vector(a, 1 - a)))", 1, 0, 1},
    {"loglik LogPdf(Vector(2, 0), Multinomial(2, Vector(a, 1 - a)))", 1, 0, 2},

    /* An argument outside it. */
    {"loglik LogPdf(0, Normal(0, sd=a))", -1, IMPOSSIBLE},
    {"loglik LogPdf(0, Normal(0, a))", 0, IMPOSSIBLE},
    {"loglik LogPdf(1, Gamma(a, 1))", -0.5, IMPOSSIBLE},
    {"loglik LogPdf(1, Bernoulli(a))", 1.5, IMPOSSIBLE},
    {"loglik LogPdf(0, Poisson(a))", -1, IMPOSSIBLE},
    {"loglik LogPdf(1, Categorical(Vector(a, a)))", 0.7, IMPOSSIBLE},
    {"loglik LogPdf(1, OrderedLogistic(0, Vector(0, a)))", -1, IMPOSSIBLE},
    {"loglik LogPdf(Vector(0, 0), MultiNormal(Vector(0, 0), Identity(2) + a))", -0.6, IMPOSSIBLE},
    {"loglik LogPdf(Vector(0, 0), MultiNormal(Vector(0, 0), Columns(Vector(1, 0), Vector(a, 1))))", 0.5,
     IMPOSSIBLE},
    {"loglik LogPdf(Vector(0, 0), MultiNormal(Vector(0, 0), chol=Columns(Vector(1, 0), Vector(a, 1))))", 0.5,
     IMPOSSIBLE},

    /* Tails at and past the edges. */
    {"loglik LogCcdf(0, Weibull(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(0, Gamma(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(0, InvGamma(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(0, LogNormal(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(0, Beta(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(-1, Exponential(a))", 0.5, 0, 0},
    {"loglik LogCdf(0, Exponential(a))", 0.5, IMPOSSIBLE},
    {"loglik LogCdf(1, Beta(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(1, Beta(a, a))", 0.5, IMPOSSIBLE},
    {"loglik LogCdf(Inf, Normal(a, a))", 0.5, 0, 0},
    {"loglik LogCcdf(-Inf, StudentT(a, a, a))", 0.5, 0, 0},
    {"loglik LogCdf(5, Binomial(5, a))", 0.5, 0, 0},
    {"loglik LogCdf(0.7, Poisson(a))", 2, -2, -1},
    {"loglik LogCdf(3, Poisson(a))", 0, 0, ANY},
    {"loglik LogCdf(3, OrderedLogistic(a, Vector(0, 1)))", 2, 0, 0},

    /* Truncation, far out too. The normal's figures are from mpmath. */
    {"y = 3; y ~ Exponential(a) in (2, Inf)", 2, M_LN2 - 2, -0.5},
    {"y = 1001; y ~ Exponential(a) in (1000, 2000)", 2, M_LN2 - 2, -0.5},
    {"y = 1; y ~ Weibull(1, a) in (0, Inf)", 1, -1, 0},
    {"y = 1; y ~ Gamma(1, a) in (0, 1)", M_LN2, -0.36651292058166433, 1 / M_LN2 - 2},
    {"y = 0.25; y ~ Uniform(0, a) in (0, 0.5)", 3, M_LN2, 0},
    {"y = 0; y ~ Cauchy(a, 1) in (-1, 1)", 0, -0.45158270528945486, 0},
    {"y = 50; y ~ Normal(a, 1) in (50, 51)", 0, 3.912422606215229, -0.01998403190564},
    {"y = -50; y ~ Normal(a, 1) in (-51, -50)", 0, 3.912422606215229, 0.01998403190564},
    {"y = 1; y ~ Poisson(a) in (1, Inf)", M_LN2, -0.36651292058166433, 1 / M_LN2 - 2},
};

static bool is_close(double got, double expected) {
    return isnan(expected) || got == expected || fabs(got - expected) < 1e-11;
}

START_TEST(edges_give_their_limits) {
    Text text = {0};
    text_add(&text, "param a\n%s", edges[_i].statement);
    for (funnel_engine engine = FUNNEL_ENGINE_JIT; engine <= FUNNEL_ENGINE_INTERP; engine++) {
        Probe probe = probe_new(text.chars, NULL, engine, FUNNEL_MODEL_SCALE);
        double slope, value = funnel_log_density_gradient(probe.evaluator, &edges[_i].a, &slope);
        ck_assert_msg(is_close(value, edges[_i].value) && is_close(slope, edges[_i].slope),
                      "%s at %g, engine %d: value %.15g, slope %.15g", edges[_i].statement, edges[_i].a,
                      engine, value, slope);
        probe_free(probe);
    }
    text_clear(&text);
}
END_TEST

SUITE(distribution_edges) {
    tcase_add_loop_test(tests, edges_give_their_limits, 0, sizeof edges / sizeof *edges);
}
