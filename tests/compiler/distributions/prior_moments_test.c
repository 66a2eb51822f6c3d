/* Sampling a constrained prior must recover its known moments, which it does only if the Jacobian is right.
 */
#include "funnel/sample.h"
#include "tests/compiler/distributions/probe.h"
#include "tests/support/suite.h"

#include <math.h>

#define Z_LIMIT 4.5

/* Each model reports `error`, whose elements all have mean 0. */
static const char *const models[] = {
    "param w[4] simplex; report error = Concat(w - 1/4, w^2 - 1/10)",
    "w ~ Dirichlet(Vector(1, 2, 5)); report error = Concat(w - Vector(1, 2, 5) / 8, w[1] * w[3] - 5/72)",
    "param c[3] ordered; c ~ Normal(0, 1); report error = c - Vector(-1.5, 0, 1.5) / Sqrt(Pi)",
    "R ~ LKJ(4, 2); r = Vector(R[2, 1], R[1, 4], R[4, 3]); report error = Concat(r, r^2 - 1/7)",
    "L ~ LKJCholesky(3, 1); R = L @ Transpose(L); report error = Vector(R[2, 1], R[3, 1], R[3, 2])^2 - 1/4",
    "S ~ Wishart(5, Identity(3) + 1); report error = Concat(Diag(S) - 10, S[3, 1] - 5, S[2, 3]^2 - 50)",
    "S ~ InvWishart(14, Identity(3) + 1); report error = Concat(Diag(S) - 0.2, S[3, 2] - 0.1)",
    "param a in (0, 1); param b in (0, 1 - a); report error = Vector(a - 1/3, b - 1/3, a * b - 1/12)",
    "s ~ Uniform(1, 2); x ~ Normal(0, sd=s) in (0, Inf); report error = Vector(s, x * Sqrt(Pi / 2)) - 1.5",
    "m ~ Uniform(1, 2); x ~ Pareto(m, 5); report error = Vector(m - 1.5, x - 1.5 * 5/4)",
};

START_TEST(moments_are_recovered) {
    Probe probe = probe_new(models[_i], NULL, FUNNEL_ENGINE_JIT, FUNNEL_UNCONSTRAINED);
    funnel_sample_options options = {.draws = 2000, .seed = 1, .threads = 1, .keep = "error"};
    funnel_error error;
    funnel_scale scale;
    unsigned needs;
    ck_assert(funnel_sample_needs(&options, &scale, &needs, &error) == FUNNEL_OK);
    const funnel_density *density = funnel_model_density(probe.model, scale, needs, &error);
    funnel_fit *fit = density ? funnel_sample(density, &options, &error) : NULL;
    if (!fit) ck_abort_msg("%s: %s", models[_i], error.message);
    ck_assert_uint_gt(fit->value_count, 1);
    for (size_t k = 0; k < fit->value_count; k++) {
        const funnel_summary *summary = &fit->summaries[k];
        ck_assert_msg(fabs(summary->mean) < Z_LIMIT * summary->mcse && summary->mcse < summary->sd / 20,
                      "%s: %s has mean %g and standard error %g", models[_i], fit->names[k], summary->mean,
                      summary->mcse);
    }
    funnel_fit_free(fit);
    probe_free(probe);
}
END_TEST

SUITE(prior_moments) {
    tcase_add_loop_test(tests, moments_are_recovered, 0, sizeof models / sizeof *models);
}
