#include "compiler/distributions/descriptor.h"

DRAW_SCALAR(rng_uniform(rng) < inputs[0])

const Distribution distribution_bernoulli = {
    .name = "Bernoulli",
    .summary = "1 with probability `p`, else 0.",
    .example = "0.3",
    .arguments = {PROBABILITY},
    .support = SUPPORT_WHOLE,
    .lower = "0",
    .upper = "1",
    .log_density = "If(by_logit, -Softplus((1 - 2 * x) * logit), Log(If(x == 0, 1 - p, p)))",
    .log_cdf = "log_q",
    .log_ccdf = "log_p",
    .draw_inputs = {"p"},
    .draw = draw,
};
