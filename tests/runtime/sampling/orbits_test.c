/* Transitions start from exact draws here, which tests invariance without needing them to mix. */
#include "runtime/hamiltonian/orbits.h"
#include "tests/runtime/sampling/targets.h"
#include "tests/support/suite.h"

#include <math.h>

typedef struct {
    Chain chain;
    Density *density;
    Arena arena;
    Metric metric;
    Orbits orbits;
} Rig;

static void rig_init(Rig *rig, Density *density, double step_size, unsigned halvings) {
    *rig = (Rig){.density = density};
    ck_assert(chain_init(&rig->chain, density, 7, 0, &rig->arena));
    metric_init(&rig->metric, density->dim, density->dim < 100 ? density->dim : 0, &rig->arena);
    orbits_init(&rig->orbits, &rig->chain, &rig->arena);
    Integrator *integrator = &rig->orbits.integrator;
    integrator->metric = &rig->metric;
    integrator->step_size = step_size;
    integrator->most_halvings = halvings;
    integrator->tolerance = 0.5;
}

static void rig_clear(Rig *rig) {
    chain_clear(&rig->chain);
    funnel_density_free(rig->density);
    arena_clear(&rig->arena);
}

/* Stretches along (1, 1, ..), so that the metric is wrong for the target in a way that must not matter. */
static void skew_metric(Metric *metric) {
    for (size_t j = 0; j < metric->dim; j++) {
        ((double *)metric->inner)[j] = 1 + 0.1 * (double)j;
        ((double *)metric->outer)[j] = 1 / (1 + 0.2 * (double)j);
        ((double *)metric->directions)[j] = 1 / sqrt((double)metric->dim);
    }
    metric->stretch[metric->rank++] = 0.5;
    metric_prepare(metric);
}

static Transition move(Rig *rig, bool nuts) {
    return nuts ? nuts_transition(&rig->orbits, 3) : fixed_transition(&rig->orbits, 3);
}

/* At equilibrium as many moves go down past a level as go up past it. */
static void expect_balance(const double crossings[2], double least) {
    double total = crossings[0] + crossings[1];
    ck_assert_double_gt(total, least);
    ck_assert_msg(fabs(crossings[0] - crossings[1]) < 4 * sqrt(total), "%g up, %g down", crossings[0],
                  crossings[1]);
}

START_TEST(transitions_leave_the_funnel_invariant) {
    size_t dim = _i / 2 == 1 ? 3 : 10; /* the skewed metric is dense in 3 dimensions, and of low rank in 10 */
    Rig rig;
    rig_init(&rig, target_new(dim, target_funnel, &dim, 0), 0.8, 4);
    if (_i / 2) skew_metric(&rig.metric);
    double *x = rig.chain.position, crossings[3][2] = {{0}}, halved = 0;
    for (int i = 0; i < 40000; i++) {
        rng_normals(&rig.chain.rng, dim, x);
        double v = x[0] *= 3;
        for (size_t j = 1; j < dim; j++) x[j] *= exp(v / 2);
        chain_evaluate(&rig.chain);
        halved += (double)move(&rig, _i % 2).halved_steps;
        for (int k = 0; k < 3; k++)
            if ((v < -2 * k) != (x[0] < -2 * k)) crossings[k][x[0] < v]++;
    }
    ck_assert_double_gt(halved, 10000);
    for (int k = 0; k < 3; k++) expect_balance(crossings[k], 200);
    rig_clear(&rig);
}
END_TEST

static double stepped_normal(void *context, const double *x, double *grad) {
    (void)context;
    grad[0] = -x[0];
    return -x[0] * x[0] / 2 + (x[0] > 0 ? log(9) : 0);
}

START_TEST(a_jump_in_the_density_is_crossed_without_bias) {
    Rig rig;
    rig_init(&rig, target_new(1, stepped_normal, NULL, 0), 0.4, 3);
    double *x = rig.chain.position, crossings[2] = {0};
    for (int i = 0; i < 20000; i++) {
        bool was_high = rng_uniform(&rig.chain.rng) < 0.9;
        x[0] = fabs(rng_normal(&rig.chain.rng)) * (was_high ? 1 : -1);
        chain_evaluate(&rig.chain);
        ck_assert(!move(&rig, _i).divergent);
        if ((x[0] > 0) != was_high) crossings[was_high]++;
    }
    expect_balance(crossings, 500);
    rig_clear(&rig);
}
END_TEST

/* Without the checks across subtrees, about half of these orbits would pass a full period unnoticed. */
START_TEST(orbits_on_a_standard_normal_are_exact_and_stop_in_time) {
    Gaussian gaussian = {.dim = 1000, .centre = 5, .spread = 1};
    Rig rig;
    rig_init(&rig, target_new(gaussian.dim, target_gaussian, &gaussian, 0), 0.1, 0);
    for (size_t j = 0; j < gaussian.dim; j++) rig.chain.position[j] = 5 + rng_normal(&rig.chain.rng);
    chain_evaluate(&rig.chain);
    for (int i = 0; i < 40; i++) {
        Transition transition = nuts_transition(&rig.orbits, 10);
        ck_assert_uint_le(transition.steps, 63);
        ck_assert_double_eq_tol(transition.accuracy, 1, 1e-9);
    }
    rig_clear(&rig);
}
END_TEST

SUITE(orbits) {
    tcase_add_loop_test(tests, transitions_leave_the_funnel_invariant, 0, 6);
    tcase_add_loop_test(tests, a_jump_in_the_density_is_crossed_without_bias, 0, 2);
    tcase_add_test(tests, orbits_on_a_standard_normal_are_exact_and_stop_in_time);
}
