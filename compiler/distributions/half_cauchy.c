#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] * fabs(variate_cauchy(rng)))

const Distribution distribution_half_cauchy = {
    .name = "HalfCauchy",
    .summary = "The size of a Cauchy variable centred on 0; the median is `scale`.",
    .example = "2",
    .arguments = {ONLY(POSITIVE(scale))},
    .lower = "0",
    .log_density = "-Log1p((x / scale)^2) - Log(scale) + Log(2 / Pi)",
    .log_cdf = "LogShare(2 / Pi * Atan2(x, scale), 2 / Pi * Atan2(scale, x))",
    .log_ccdf = "LogShare(2 / Pi * Atan2(scale, x), 2 / Pi * Atan2(x, scale))",
    .draw_inputs = {"scale"},
    .draw = draw,
};
