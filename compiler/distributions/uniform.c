#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] + (inputs[1] - inputs[0]) * rng_uniform(rng))

const Distribution distribution_uniform = {
    .name = "Uniform",
    .summary = "Flat from `a` to `b`.",
    .example = "-1, 3",
    .arguments = {ONLY(.name = "a", .valid = "Abs(a) < Inf", .requirement = "finite"),
                  ONLY(.name = "b", .valid = "b > a and b < Inf", .requirement = "finite and above a")},
    .lower = "a",
    .upper = "b",
    .log_density = "-Log(b - a)",
    .log_cdf = "LogShare((x - a) / (b - a), (b - x) / (b - a))",
    .log_ccdf = "LogShare((b - x) / (b - a), (x - a) / (b - a))",
    .draw_inputs = {"a", "b"},
    .draw = draw,
};
