#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_poisson(rng, inputs[0] * variate_gamma(rng, inputs[1], inputs[1])))

const Distribution distribution_neg_binomial = {
    .name = "NegBinomial",
    .summary = "A count with the variance `mean + mean^2 / phi`.",
    .example = "4, 2",
    .arguments = {COUNT_MEAN, ONLY(FINITE_POSITIVE(phi), .defines = "odds = log - Log(phi)")},
    .support = SUPPORT_WHOLE,
    .lower = "0",
    .log_density = "spread = If(by_log, Softplus(odds), Log1p(mean / phi));"
                   "small = QuickLogRising(phi, x) - LGamma(x + 1) + Times0(x, odds) - (x + phi) * spread;"
                   "large = If(Moderate(phi), -QuickLBeta(phi, x + 1) - Log(x + phi) - x * Softplus(-odds) - "
                   "phi * spread,"
                   " LargeBinomial(x, phi, odds) - Log1p(x / phi));"
                   "If(Moderate(x), small, large)",
    .log_cdf = "LogBetaCdf(phi, x + 1, -odds)",
    .log_ccdf = "LogBetaCdf(x + 1, phi, odds)",
    .draw_inputs = {"mean", "phi"},
    .draw = draw,
};
