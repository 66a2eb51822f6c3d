#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] + (double)rng_below(rng, (uint64_t)fmin(fmax(inputs[1] - inputs[0], 0), 0x1p54) + 1))

#define SHARES "below = (x - a + 1) / (b - a + 1); above = (b - x) / (b - a + 1);"

const Distribution distribution_discrete_uniform = {
    .name = "DiscreteUniform",
    .summary = "Each whole number from `a` to `b` is equally likely.",
    .example = "1, 6",
    .arguments = {ONLY(.name = "a", .valid = "a == Floor(a) and Abs(a) <= 2^53",
                       .requirement = "a whole number"),
                  ONLY(.name = "b", .valid = "b == Floor(b) and b >= a and b <= 2^53",
                       .requirement = "a whole number, not below a")},
    .support = SUPPORT_WHOLE,
    .lower = "a",
    .upper = "b",
    .log_density = "-Log(b - a + 1)",
    .log_cdf = SHARES "LogShare(below, above)",
    .log_ccdf = SHARES "LogShare(above, below)",
    .draw_inputs = {"a", "b"},
    .draw = draw,
};
