#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_binomial(rng, inputs[0], variate_beta(rng, inputs[1], inputs[2])))

const Distribution distribution_beta_binomial = {
    .name = "BetaBinomial",
    .summary = "`Binomial(n, p)` with `p` drawn from `Beta(a, b)`.",
    .example = "10, 2, 3",
    .arguments = {ONLY(WHOLE_FROM(n, 0)), ONLY(POSITIVE(a)), ONLY(POSITIVE(b))},
    .support = SUPPORT_WHOLE,
    .lower = "0",
    .upper = "n",
    /* Likelihood times prior over posterior holds at any p. At the posterior mean none of them is extreme.
       Ceil leaves p as it is, but with no derivative. */
    .log_density =
        "p = Ceil(Min((a + x) / (a + b + n), 1 - 1e-15) * 2^1000) / 2^1000;"
        "If(Moderate(n), LogChoose(n, x) + QuickLogRising(a, x) + QuickLogRising(b, n - x) - "
        "QuickLogRising(a + b, n),"
        " LogPdf(x, Binomial(n, p)) + LogPdf(p, Beta(a, b)) - LogPdf(p, Beta(a + x, b + (n - x))))",
    .log_cdf = "LogBetaBinomialCdf(n * (n + 1) / 2 + x, a, b)",
    .log_ccdf = "LogBetaBinomialCdf(n * (n + 1) / 2 + (n - 1 - x), b, a)",
    .draw_inputs = {"n", "a", "b"},
    .draw = draw,
};
