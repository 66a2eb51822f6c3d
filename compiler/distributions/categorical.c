#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(1 + (double)variate_category(rng, (size_t)inputs[0], inputs + 1))

const Distribution distribution_categorical = {
    .name = "Categorical",
    .summary = "k with probability `p[k]`. `logit=` gives `Softmax(logit)`.",
    .example = "Vector(0.2, 0.5, 0.3)",
    .arguments = {PROBABILITIES},
    .support = SUPPORT_WHOLE,
    .lower = "1",
    .upper = "Length(p)",
    .log_density = "log_p[x]",
    .log_cdf = "LogSumExp(If(Indices(Length(p)) <= x, log_p, -Inf))",
    .log_ccdf = "LogSumExp(If(Indices(Length(p)) > x, log_p, -Inf))",
    .draw_inputs = {"Length(p)", "p"},
    .draw = draw,
};
