#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(inputs[0] + variate_von_mises(rng, inputs[1]))

const Distribution distribution_von_mises = {
    .name = "VonMises",
    .summary = "An angle in radians, with density proportional to `Exp(kappa * Cos(x - loc))`. Data may lie "
               "on any turn.",
    .example = "1, 2",
    .arguments = {ONLY(REAL(loc)),
                  ONLY(.name = "kappa", .valid = "kappa >= 0", .requirement = "zero or more")},
    .lower = "loc - Pi",
    .upper = "loc + Pi",
    .periodic = true,
    .log_density = "-2 * kappa * Sin((x - loc) / 2)^2 - LogBessel(kappa) - Log(2 * Pi)",
    .log_cdf = "LogVonMisesCdf(x - loc, kappa)",
    .log_ccdf = "LogVonMisesCdf(loc - x, kappa)",
    .draw_inputs = {"loc", "kappa"},
    .draw = draw,
};
