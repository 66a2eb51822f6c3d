#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_gamma(rng, inputs[0], inputs[1]))

const Distribution distribution_gamma = {
    .name = "Gamma",
    .summary = "The mean is `shape / rate`.",
    .example = "2.5, 4",
    .arguments = {ONLY(POSITIVE(shape)), ONLY(POSITIVE(rate))},
    .lower = "0",
    .log_density =
        "If(Moderate(shape), Times0(shape - 1, Log(x)) - rate * x + shape * Log(rate) - QuickLGamma(shape),"
        " LargePoisson(shape - 1, rate * x) + Log(rate))",
    GAMMA_TAILS("shape", "Log(x) + Log(rate)"),
    .draw_inputs = {"shape", "rate"},
    .draw = draw,
};
