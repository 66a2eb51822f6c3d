#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(rng_exponential(rng) / inputs[0])

const Distribution distribution_exponential = {
    .name = "Exponential",
    .summary = "The mean is `1 / rate`.",
    .example = "2",
    .arguments = {ONLY(POSITIVE(rate))},
    .lower = "0",
    .log_density = "Log(rate) - rate * x",
    .log_cdf = "Log1mExp(-rate * x)",
    .log_ccdf = "-rate * x",
    .draw_inputs = {"rate"},
    .draw = draw,
};
