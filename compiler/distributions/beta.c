#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_beta(rng, inputs[0], inputs[1]))

const Distribution distribution_beta = {
    .name = "Beta",
    .summary = "The mean is `a / (a + b)`.",
    .example = "2, 5",
    .arguments = {ONLY(POSITIVE(a)), ONLY(POSITIVE(b))},
    .lower = "0",
    .upper = "1",
    .log_density =
        "If(Moderate(Min(a, b)), Times0(a - 1, Log(x)) + Times0(b - 1, Log1p(-x)) - QuickLBeta(a, b),"
        " LargeBinomial(a - 1, b - 1, Logit(x)) + Log(a + b - 1))",
    .log_cdf = "LogBetaCdf(a, b, Logit(x))",
    .log_ccdf = "LogBetaCdf(b, a, -Logit(x))",
    .draw_inputs = {"a", "b"},
    .draw = draw,
};
