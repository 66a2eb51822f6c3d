#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_positive(exp(inputs[0] + inputs[1] * rng_normal(rng))))

const Distribution distribution_log_normal = {
    .name = "LogNormal",
    .summary = "`Log(x)` is `Normal` with these arguments.",
    .example = "0.5, sd=0.8",
    .arguments = {ONLY(REAL(mean)), NORMAL_SPREAD},
    .lower = "0",
    .possible = "x > 0",
    .log_density = "u = Log(x); If(by_sd, -((u - mean) / sd)^2 / 2, -((u - mean)^2) * (prec / 2)) - u - "
                   "log_sd - Log(2 * Pi) / 2",
    .log_cdf = "LogPhi((Log(x) - mean) / sd)",
    .log_ccdf = "LogPhi((mean - Log(x)) / sd)",
    .location_scale = {.location = "mean",
                       .scale = "sd",
                       .standard = "-x^2 / 2 - Log(2 * Pi) / 2",
                       .on_log_scale = true},
    .draw_inputs = {"mean", "sd"},
    .draw = draw,
};
