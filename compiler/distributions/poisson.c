#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_poisson(rng, inputs[0]))

const Distribution distribution_poisson = {
    .name = "Poisson",
    .summary = "A count whose variance is its mean.",
    .example = "3.5",
    .arguments = {COUNT_MEAN},
    .support = SUPPORT_WHOLE,
    .lower = "0",
    .log_density = "If(Moderate(x), Times0(x, log) - mean - LGamma(x + 1), LargePoisson(x, mean))",
    .log_cdf = "LogGammaCcdf(x + 1, log)",
    .log_ccdf = "LogGammaCdf(x + 1, log)",
    .draw_inputs = {"mean"},
    .draw = draw,
};
