#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    double largest = -INFINITY, total = 0;
    for (size_t k = 0; k < size; k++) {
        x[k] = variate_log_gamma(rng, inputs[k]);
        largest = fmax(largest, x[k]);
    }
    for (size_t k = 0; k < size; k++) {
        x[k] = exp(x[k] - largest);
        total += x[k];
    }
    for (size_t k = 0; k < size; k++) x[k] = variate_positive(x[k] / total);
}

const Distribution distribution_dirichlet = {
    .name = "Dirichlet",
    .summary = "Probabilities with the mean `alpha / Sum(alpha)`.",
    .example = "Vector(1, 2, 4)",
    .arguments = {ONLY(POSITIVE(alpha), .rank = 1)},
    .support = SUPPORT_SIMPLEX,
    .rank = 1,
    .size = "Length(alpha)",
    /* For a large total, independent gamma variables given their sum. */
    .log_density = "total = Sum(alpha);"
                   "If(Moderate(total), Sum(Times0(alpha - 1, Log(x))) + LGamma(total) - Sum(LGamma(alpha)),"
                   " Sum(LogPdf(x, Gamma(alpha, total))) - LargePoisson(total - 1, total) - Log(total))",
    .draw_inputs = {"alpha"},
    .draw = draw,
};
