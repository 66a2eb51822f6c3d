#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(1 / variate_gamma(rng, inputs[0], inputs[1]))

const Distribution distribution_inv_gamma = {
    .name = "InvGamma",
    .summary = "`1 / x` is `Gamma` with this shape and the rate `scale`.",
    .example = "3, 2",
    .arguments = {ONLY(POSITIVE(shape)), ONLY(POSITIVE(scale))},
    .lower = "0",
    .possible = "x > 0",
    .log_density =
        "If(Moderate(shape), -(shape + 1) * Log(x) - scale / x + shape * Log(scale) - LGamma(shape),"
        " LargePoisson(shape, scale / x) + Log(shape) - Log(x))",
    .log_cdf = "LogGammaCcdf(shape, Log(scale) - Log(x))",
    .log_ccdf = "LogGammaCdf(shape, Log(scale) - Log(x))",
    .draw_inputs = {"shape", "scale"},
    .draw = draw,
};
