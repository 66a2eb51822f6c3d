#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    (void)size;
    const double *cuts = inputs + 2;
    double u = rng_uniform(rng), latent = inputs[0] + log(u / (1 - u));
    size_t passed = 0;
    while (passed < (size_t)inputs[1] && cuts[passed] < latent) passed++;
    *x = 1 + (double)passed;
}

const Distribution distribution_ordered_logistic = {
    .name = "OrderedLogistic",
    .summary = "P(X <= k) is `Logistic(cuts[k] - eta)`.",
    .example = "0.5, Vector(-1, 0, 2)",
    .arguments = {ONLY(REAL(eta)),
                  ONLY(.name = "cuts", .rank = 1, .valid = "Concat(-Inf, cuts) < Concat(cuts, Inf)",
                       .requirement = "finite and increasing")},
    .support = SUPPORT_WHOLE,
    .lower = "1",
    .upper = "Length(cuts) + 1",
    /* Logistic(a) - Logistic(b) = Logistic(a) Logistic(-b) (1 - Exp(b - a)). */
    .log_density = "low = Concat(-Inf, cuts); high = Concat(cuts, Inf); gap = Log(-Expm1(low - high));"
                   "-Softplus(eta - high[x]) - Softplus(low[x] - eta) + gap[x]",
    .log_cdf = "-Softplus(eta - cuts[Min(Max(x, 1), Length(cuts))])",
    .log_ccdf = "-Softplus(cuts[Min(Max(x, 1), Length(cuts))] - eta)",
    .draw_inputs = {"eta", "Length(cuts)", "cuts"},
    .draw = draw,
};
