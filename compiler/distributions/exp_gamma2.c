#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_log_gamma(rng, inputs[0]) - log(inputs[1]))

const Distribution distribution_exp_gamma2 = {
    .name = "ExpGamma2",
    .summary = "`ExpGamma(a / 2, a / (2 * m))`, so `Exp(x)` has the mean `m`.",
    .example = "3, 0.5",
    .arguments = {ONLY(POSITIVE(a), .defines = "shape = a / 2"),
                  ONLY(POSITIVE(m), .defines = "rate = a / (2 * m)")},
    .log_density = "LogExpGamma(shape, x + Log(rate))",
    GAMMA_TAILS("shape", "x + Log(rate)"),
    .draw_inputs = {"shape", "rate"},
    .draw = draw,
};
