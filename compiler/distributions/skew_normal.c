#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    (void)size;
    double shape = inputs[2], folded = fabs(rng_normal(rng));
    *x = inputs[0] + inputs[1] * (shape * folded + rng_normal(rng)) / hypot(1, shape);
}

const Distribution distribution_skew_normal = {
    .name = "SkewNormal",
    .summary = "Twice the normal density at z = `(x - loc) / scale`, times `Phi(shape * z)`.",
    .example = "1, 2, -3",
    .arguments = {ONLY(REAL(loc)), ONLY(POSITIVE(scale)), ONLY(REAL(shape))},
    .log_density = STANDARD "-z^2 / 2 + LogPhi(shape * z) - Log(scale) + Log(2 / Pi) / 2",
    .log_cdf = STANDARD "LogSkewNormalCdf(z, shape)",
    .log_ccdf = STANDARD "LogSkewNormalCdf(-z, -shape)",
    .location_scale = {.location = "loc",
                       .scale = "scale",
                       .standard = "-x^2 / 2 + LogPhi(shape * x) + Log(2 / Pi) / 2"},
    .draw_inputs = {"loc", "scale", "shape"},
    .draw = draw,
};
