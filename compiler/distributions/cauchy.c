#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] + inputs[1] * variate_cauchy(rng))

const Distribution distribution_cauchy = {
    .name = "Cauchy",
    .summary = "The quartiles are `loc - scale` and `loc + scale`.",
    .example = "1, 2",
    .arguments = {ONLY(REAL(loc)), ONLY(POSITIVE(scale))},
    .log_density = STANDARD "-Log1p(z^2) - Log(scale) - Log(Pi)",
    .log_cdf = STANDARD "LogCauchyCdf(z)",
    .log_ccdf = STANDARD "LogCauchyCdf(-z)",
    .location_scale = {.location = "loc", .scale = "scale", .standard = "-Log1p(x^2) - Log(Pi)"},
    .draw_inputs = {"loc", "scale"},
    .draw = draw,
};
