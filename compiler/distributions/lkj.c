#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    variate_lkj(rng, size, inputs[0], x);
}

const Distribution distribution_lkj = {
    .name = "LKJ",
    .summary = "Density proportional to `det(x)^(eta - 1)`, over the elements below the diagonal.",
    .example = "4, 2",
    .arguments = {ONLY(WHOLE_FROM(n, 1)), ONLY(POSITIVE(eta))},
    .support = SUPPORT_CORRELATION,
    .rank = 2,
    .size = "n",
    .log_density = "2 * (eta - 1) * Sum(Log(Diag(Cholesky(x)))) - LogLkjVolume(n, eta)",
    .draw_inputs = {"eta"},
    .draw = draw,
};
