#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] - inputs[1] * log(rng_exponential(rng)))

const Distribution distribution_gumbel = {
    .name = "Gumbel",
    .summary = "Of maxima: P(X <= x) is `Exp(-Exp(-(x - loc) / scale))`.",
    .example = "1, 2",
    .arguments = {ONLY(REAL(loc)), ONLY(POSITIVE(scale))},
    .log_density = STANDARD "-z - Exp(-z) - Log(scale)",
    .log_cdf = STANDARD "-Exp(-z)",
    .log_ccdf = STANDARD "LogHazardCdf(-z)",
    .location_scale = {.location = "loc", .scale = "scale", .standard = "-x - Exp(-x)"},
    .draw_inputs = {"loc", "scale"},
    .draw = draw,
};
