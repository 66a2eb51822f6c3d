#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] * fabs(rng_normal(rng)))

const Distribution distribution_half_normal = {
    .name = "HalfNormal",
    .summary = "The size of a normal variable with mean 0 and standard deviation `scale`.",
    .example = "2",
    .arguments = {ONLY(POSITIVE(scale))},
    .lower = "0",
    .log_density = "-(x / scale)^2 / 2 - Log(scale) + Log(2 / Pi) / 2",
    .log_cdf = "z = x / (Sqrt(2) * scale); LogShare(Erf(z), Erfc(z))",
    .log_ccdf = "z = x / scale; If(z < 1, Log1p(-Erf(z / Sqrt(2))), Log(2) + LogPhi(-z))",
    .draw_inputs = {"scale"},
    .draw = draw,
};
