#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    variate_wishart(rng, size, inputs[0], inputs + 1, x);
}

const Distribution distribution_wishart = {
    .name = "Wishart",
    .summary = "The mean is `df * scale`; the density is over the lower triangle.",
    .example = "6, Identity(3) + 2",
    .arguments = {ONLY(.name = "df", .valid = "df > Rows(scale) - 1",
                       .requirement = "above the number of rows less 1"),
                  ONLY(COVARIANCE(scale))},
    .support = SUPPORT_COVARIANCE,
    .rank = 2,
    .size = "Rows(scale)",
    .log_density =
        "root = Cholesky(x);"
        "LogBartlett(df, SolveLower(Cholesky(scale), root)) - (Rows(x) + 1) * Sum(Log(Diag(root)))",
    .draw_inputs = {"df", "Cholesky(scale)"},
    .draw = draw,
};
