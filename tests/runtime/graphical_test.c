#include "runtime/graphical/integral.h"
#include "tests/runtime/programs/target.h"
#include "tests/support/suite.h"

#include <math.h>

static Integrator *const integrators[] = {integral_by_atay_kayis, integral_by_telescoping};

/* A path of three nodes with the middle one first, so that a zero has to be filled in. */
static void integrate_path(Job *job, void *context) {
    Integrator *integrate = integrators[*(const int *)context];
    Integral path = {3, 0.5, (const double[]){1, 0, 0, 0, 1, 0, 0, 0, 1},
                     .edges = (const bool[]){0, 1, 1, 1, 0, 0, 1, 0, 0}};
    Estimate estimate = integrate(job, &path, 0.01);
    ck_assert(!estimate.problem && estimate.se > 0 && estimate.se <= 0.01);
    ck_assert_double_eq_tol(estimate.value, 5.52940, 4 * estimate.se);
}

START_TEST(a_decomposable_graph_has_its_closed_form) {
    Job job = {.density = &small_target, .seed = 1, .threads = 1};
    ck_assert(!job_run(&job, integrate_path, &(int){_i}));
    job_end(&job);
    arena_clear(&job.arena);
}
END_TEST

/* exp(u) E1(u) / sqrt(2 pi^3) at u = 1, from Gompertz's constant; and the tail, 2 / (x^2 sqrt(2 pi^3)). */
START_TEST(the_horseshoe_has_its_density) {
    double constant = -log(2 * M_PI * M_PI * M_PI) / 2;
    ck_assert_double_eq_tol(horseshoe_shrinkage.log_density(M_SQRT2), log(0.596347362323194) + constant,
                            1e-12);
    ck_assert_double_eq_tol(horseshoe_shrinkage.log_density(1e6), log(2e-12) + constant, 1e-10);
}
END_TEST

SUITE(graphical) {
    tcase_add_loop_test(tests, a_decomposable_graph_has_its_closed_form, 0, 2);
    tcase_add_test(tests, the_horseshoe_has_its_density);
}
