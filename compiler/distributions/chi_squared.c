#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(variate_gamma(rng, inputs[0] / 2, 0.5))

const Distribution distribution_chi_squared = {
    .name = "ChiSquared",
    .summary = "`Gamma(df / 2, 1 / 2)`.",
    .example = "5",
    .arguments = {ONLY(POSITIVE(df))},
    .lower = "0",
    .log_density = "LogPdf(x, Gamma(df / 2, 0.5))",
    GAMMA_TAILS("df / 2", "Log(x) - Log(2)"),
    .draw_inputs = {"df"},
    .draw = draw,
};
