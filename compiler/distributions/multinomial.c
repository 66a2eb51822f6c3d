#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    const double *p = inputs + 1;
    double left = inputs[0], rest = 0;
    for (size_t k = size; k-- > 0;) x[k] = rest += p[k];
    for (size_t k = 0; k < size; k++) {
        x[k] = left > 0 ? variate_binomial(rng, left, p[k] / x[k]) : 0;
        left -= x[k];
    }
}

const Distribution distribution_multinomial = {
    .name = "Multinomial",
    .summary = "The counts of `n` draws from `Categorical(p)`.",
    .example = "5, Vector(0.2, 0.5, 0.3)",
    .arguments = {ONLY(WHOLE_FROM(n, 0)), PROBABILITIES},
    .support = SUPPORT_WHOLE,
    .rank = 1,
    .size = "Length(p)",
    .lower = "0",
    .upper = "n",
    .possible = "Sum(x) == n",
    /* For large n, independent Poisson counts given their sum. */
    .log_density = "If(Moderate(n), Sum(Times0(x, log_p)) + LGamma(n + 1) - Sum(LGamma(x + 1)),"
                   " Sum(LogPdf(x, Poisson(log=Log(n) + log_p))) - LargePoisson(n, n))",
    .draw_inputs = {"n", "p"},
    .draw = draw,
};
