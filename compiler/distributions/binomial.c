#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_binomial(rng, inputs[0], inputs[1]))

const Distribution distribution_binomial = {
    .name = "Binomial",
    .summary = "The successes in `n` trials.",
    .example = "10, 0.3",
    .arguments = {ONLY(WHOLE_FROM(n, 0)), PROBABILITY},
    .support = SUPPORT_WHOLE,
    .lower = "0",
    .upper = "n",
    /* On the logit scale, one Softplus serves both outcomes and no two terms differ in sign. */
    .log_density = "size = If(logit > 0, logit, -logit);"
                   "outcomes = If(by_logit, -n * Softplus(-size) - Times0(If(logit > 0, n - x, x), size),"
                   " Times0(x, log_p) + Times0(n - x, log_q));"
                   "If(Moderate(Min(x, n - x)), LogChoose(n, x) + outcomes, LargeBinomial(x, n - x, logit))",
    .log_cdf = "LogBetaCdf(n - x, x + 1, -logit)",
    .log_ccdf = "LogBetaCdf(x + 1, n - x, logit)",
    .draw_inputs = {"n", "p"},
    .draw = draw,
};
