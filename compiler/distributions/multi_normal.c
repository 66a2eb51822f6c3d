#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    variate_multi_normal(rng, size, inputs, inputs + size, 1, x);
}

const Distribution distribution_multi_normal = {
    .name = "MultiNormal",
    .summary = "`cov` is the covariance, `chol=` its lower Cholesky factor and `prec=` its inverse.",
    .example = "Vector(1, 0, -2), Identity(3) + 2",
    .arguments = {ONLY(REAL(mean), .rank = 1), MATRIX_SPREAD},
    .rank = 1,
    .size = "n",
    .log_density = DISTANCE "-distance / 2 - half_log_det - n * Log(2 * Pi) / 2",
    .location_scale = {.location = "mean",
                       .scale = "chol",
                       .standard = "-Sum(x^2) / 2 - n * Log(2 * Pi) / 2"},
    .draw_inputs = {"mean + Fill(0, n)", "chol"},
    .draw = draw,
};
