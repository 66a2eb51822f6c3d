#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_positive(inputs[1] * pow(rng_exponential(rng), 1 / inputs[0])))

/* Defines the log of the cumulative hazard. */
#define HAZARD "log_hazard = shape * (Log(x) - Log(scale));"

const Distribution distribution_weibull = {
    .name = "Weibull",
    .summary = "P(X > x) is `Exp(-(x / scale)^shape)`.",
    .example = "1.5, 2",
    .arguments = {ONLY(POSITIVE(shape)), ONLY(POSITIVE(scale))},
    .lower = "0",
    .log_density =
        HAZARD "Log(shape) + Times0(shape - 1, Log(x)) - shape * Log(scale) - If(x > 0, Exp(log_hazard), 0)",
    .log_cdf = HAZARD "LogHazardCdf(log_hazard)",
    .log_ccdf = HAZARD "-Exp(log_hazard)",
    .draw_inputs = {"shape", "scale"},
    .draw = draw,
};
