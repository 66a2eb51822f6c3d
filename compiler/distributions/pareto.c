#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_positive(inputs[0] * exp(rng_exponential(rng) / inputs[1])))

const Distribution distribution_pareto = {
    .name = "Pareto",
    .summary = "P(X > x) is `(min / x)^shape`.",
    .example = "2, 3",
    .arguments = {ONLY(POSITIVE(min)), ONLY(POSITIVE(shape))},
    .lower = "min",
    .log_density = "Log(shape) - Log(x) - shape * Log1p((x - min) / min)",
    .log_cdf = "Log1mExp(-shape * Log1p((x - min) / min))",
    .log_ccdf = "-shape * Log1p((x - min) / min)",
    .draw_inputs = {"min", "shape"},
    .draw = draw,
};
