#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(floor(rng_exponential(rng) / -log1p(-inputs[0])))

const Distribution distribution_geometric = {
    .name = "Geometric",
    .summary = "The failures before the first success.",
    .example = "0.3",
    .arguments = {ONLY(.name = "p", .valid = "p > 0 and p <= 1", .requirement = "above 0 and at most 1")},
    .support = SUPPORT_WHOLE,
    .lower = "0",
    .log_density = "Log(p) + Times0(x, Log1p(-p))",
    .log_cdf = "Log1mExp((x + 1) * Log1p(-p))",
    .log_ccdf = "(x + 1) * Log1p(-p)",
    .draw_inputs = {"p"},
    .draw = draw,
};
