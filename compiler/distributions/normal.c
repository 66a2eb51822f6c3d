#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] + inputs[1] * rng_normal(rng))

const Distribution distribution_normal = {
    .name = "Normal",
    .summary = "The second argument is the **variance**, unless it is named.",
    .alias = "Gaussian",
    .example = "1, 4",
    .arguments = {ONLY(REAL(mean)), NORMAL_SPREAD},
    .log_density =
        "If(by_sd, -((x - mean) / sd)^2 / 2, -((x - mean)^2) * (prec / 2)) - (log_sd + Log(2 * Pi) / 2)",
    .log_cdf = "LogPhi((x - mean) / sd)",
    .log_ccdf = "LogPhi((mean - x) / sd)",
    .location_scale = {.location = "mean", .scale = "sd", .standard = "-x^2 / 2 - Log(2 * Pi) / 2"},
    .draw_inputs = {"mean", "sd"},
    .draw = draw,
};
