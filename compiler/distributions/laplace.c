#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    (void)size;
    double distance = inputs[1] * rng_exponential(rng);
    *x = rng_uniform(rng) < 0.5 ? inputs[0] - distance : inputs[0] + distance;
}

const Distribution distribution_laplace = {
    .name = "Laplace",
    .summary = "The double exponential; the variance is `2 * scale^2`.",
    .example = "1, 2",
    .arguments = {ONLY(REAL(loc)), ONLY(POSITIVE(scale))},
    .log_density = "-Abs(x - loc) / scale - Log(scale) - Log(2)",
    .log_cdf = STANDARD "LogLaplaceCdf(z)",
    .log_ccdf = STANDARD "LogLaplaceCdf(-z)",
    .location_scale = {.location = "loc", .scale = "scale", .standard = "-Abs(x) - Log(2)"},
    .draw_inputs = {"loc", "scale"},
    .draw = draw,
};
