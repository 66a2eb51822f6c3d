#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    variate_lkj_factor(rng, size, inputs[0], x);
}

const Distribution distribution_lkj_cholesky = {
    .name = "LKJCholesky",
    .summary = "The Cholesky factor of an `LKJ` matrix; the density is over the elements below the diagonal.",
    .example = "4, 2",
    .arguments = {ONLY(WHOLE_FROM(n, 1)), ONLY(POSITIVE(eta))},
    .support = SUPPORT_CORRELATION_FACTOR,
    .rank = 2,
    .size = "n",
    .log_density =
        "i = Indices(n); Sum((i > 1) * (n - i + 2 * eta - 2) * Log(Diag(x))) - LogLkjVolume(n, eta)",
    .draw_inputs = {"eta"},
    .draw = draw,
};
