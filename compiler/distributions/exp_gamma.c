#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_log_gamma(rng, inputs[0]) - log(inputs[1]))

const Distribution distribution_exp_gamma = {
    .name = "ExpGamma",
    .summary = "`Exp(x)` is `Gamma(shape, rate)`.",
    .example = "2, 3",
    .arguments = {ONLY(POSITIVE(shape)), ONLY(POSITIVE(rate))},
    .log_density = "LogExpGamma(shape, x + Log(rate))",
    GAMMA_TAILS("shape", "x + Log(rate)"),
    .draw_inputs = {"shape", "rate"},
    .draw = draw,
};
