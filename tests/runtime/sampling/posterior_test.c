/* The default sampler on targets with known answers. */
#include "runtime/random/rng.h"
#include "runtime/warmup/sites.h"
#include "tests/runtime/sampling/targets.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

#define EXPECT_MEAN(fit, column, f, argument, truth) \
    ck_assert_double_lt(fabs(fit_z(fit, column, f, argument, truth)), 4)

static void expect_trusted(const funnel_fit *fit) {
    ck_assert_msg(fit->verdict.trusted, "%s", fit->verdict.problem_count ? fit->verdict.problems[0] : "");
}

static const Gaussian GAUSSIANS[] = {
    {.dim = 1, .centre = -3, .spread = 1},
    {.dim = 3, .centre = 1e9, .spread = 100, .correlation = 0.9},
    {.dim = 20, .centre = 100, .spread = 1e-4, .correlation = 0.99},
    {.dim = 300, .spread = 1},
};

/* A quarter turn under the right metric is an independent draw, at the cost of one gradient. */
START_TEST(gaussians_cost_few_gradients) {
    Gaussian gaussian = GAUSSIANS[_i];
    Density *density = target_new(gaussian.dim, target_gaussian, &gaussian, 0);
    funnel_fit *fit = sample_or_fail(density, (funnel_sample_options){.seed = 1});
    expect_trusted(fit);
    for (size_t j = 0; j < gaussian.dim; j += 1 + gaussian.dim / 4) {
        EXPECT_MEAN(fit, j, is_below, gaussian.centre, 0.5);
        EXPECT_MEAN(fit, j, is_below, gaussian.centre + 1.644853627 * gaussian_sd(&gaussian, j), 0.95);
    }
    ck_assert_double_gt(fit_least_ess(fit), 0.2 * (double)fit->gradients);
    funnel_fit_free(fit);
    funnel_density_free(density);
}
END_TEST

/* The truth is from quadrature over tau. */
START_TEST(eight_schools_has_its_known_moments) {
    Hierarchy schools = {
        .groups = 8, .y = {28, 8, -3, 7, -1, 1, 18, 12}, .error = {15, 10, 16, 11, 9, 11, 10, 18}};
    Density density = target_hierarchy(&schools);
    funnel_fit *fit = sample_or_fail(&density, (funnel_sample_options){.seed = 1, .ess = 20000});
    expect_trusted(fit);
    ck_assert_double_ge(fit_least_ess(fit), 20000);
    EXPECT_MEAN(fit, 0, moment, 1, 4.397);
    EXPECT_MEAN(fit, 1, moment, 1, 3.598);
    EXPECT_MEAN(fit, 1, is_below, 1, 0.1999);
    funnel_fit_free(fit);
}
END_TEST

/* Errors from 0.001 to 1000 times the spread: no one way of centring suits all groups. */
START_TEST(each_group_finds_its_own_centring) {
    Hierarchy hierarchy = {.groups = 40};
    Rng rng;
    rng_init(&rng, 1, 0, RNG_CHECK);
    for (size_t j = 0; j < hierarchy.groups; j++) {
        hierarchy.error[j] = pow(10, 6 * (double)j / 39 - 3);
        hierarchy.y[j] = 2 + hypot(1, hierarchy.error[j]) * rng_normal(&rng);
    }
    Density density = target_hierarchy(&hierarchy);
    density.gradient_cost = 0;
    funnel_fit *fit = sample_or_fail(&density, (funnel_sample_options){.seed = 1});
    expect_trusted(fit);
    ck_assert_double_gt(fit_least_ess(fit), 0.07 * (double)fit->gradients);
    funnel_fit_free(fit);
}
END_TEST

START_TEST(a_hidden_funnel_is_right_in_both_tails) {
    size_t dim = 10;
    Density *density = target_new(dim, target_funnel, &dim, 12);
    funnel_fit *fit = sample_or_fail(density, (funnel_sample_options){.seed = 1});
    expect_trusted(fit);
    EXPECT_MEAN(fit, 0, is_below, -4, 0.09121);
    EXPECT_MEAN(fit, 0, is_below, 4, 1 - 0.09121);
    EXPECT_MEAN(fit, 0, moment, 2, 9);
    funnel_fit_free(fit);
    funnel_density_free(density);
}
END_TEST

static double unidentified_sum(void *context, const double *x, double *grad) {
    (void)context;
    grad[0] = grad[1] = -(x[0] + x[1]);
    return -grad[0] * grad[0] / 2;
}

static double rising_for_ever(void *context, const double *x, double *grad) {
    (void)context;
    grad[0] = -x[0];
    grad[1] = 1;
    return x[1] - x[0] * x[0] / 2;
}

START_TEST(an_improper_posterior_ends_untrusted) {
    Density *density = target_new(2, _i ? unidentified_sum : rising_for_ever, NULL, 5);
    funnel_fit *fit = sample_or_fail(density, (funnel_sample_options){.seed = 1, .chains = 2});
    ck_assert(fit->complete && !fit->verdict.trusted);
    ck_assert_uint_lt(fit->gradients, 3000000);
    funnel_fit_free(fit);
    funnel_density_free(density);
}
END_TEST

/* Modes at -6 and 6, with no way across. The context is how far the log density of the left one is lowered.
 */
static double two_modes(void *context, const double *x, double *grad) {
    double offset = x[0] - copysign(6, x[0]);
    grad[0] = -4 * offset;
    return -2 * offset * offset - (x[0] < 0 ? *(double *)context : 0);
}

START_TEST(chains_leave_a_mode_only_if_it_has_no_mass) {
    double deficit = _i ? 60 : 2;
    Density *density = target_new(1, two_modes, &deficit, 0);
    funnel_fit *fit = sample_or_fail(density, (funnel_sample_options){.seed = 1, .chains = 12, .draws = 200});
    ck_assert_int_eq(fit->verdict.trusted, _i);
    ck_assert_int_eq(fit->summaries[0].q5 > 0, _i);
    funnel_fit_free(fit);
    funnel_density_free(density);
}
END_TEST

/* Every chain starts in the right-hand mode, and none can leave it. */
START_TEST(a_mode_that_no_chain_visits_is_found_if_it_has_mass) {
    static const double deficits[] = {-30, 0, 2, 9, 60};
    Density *density = target_new(1, two_modes, (void *)&deficits[_i], 10);
    for (uint64_t seed = 1; seed <= 4; seed++) {
        funnel_fit *fit = sample_or_fail(
            density, (funnel_sample_options){.seed = seed, .chains = seed, .init = (double[]){6}});
        ck_assert_double_gt(fit->summaries[0].q5, 0);
        ck_assert_uint_eq(fit->verdict.problem_count, deficits[_i] < 5);
        ck_assert(fit->verdict.trusted || strstr(fit->verdict.problems[0], "separate modes of x[1]"));
        funnel_fit_free(fit);
    }
    funnel_density_free(density);
}
END_TEST

static double unidentified_product(void *context, const double *x, double *grad) {
    (void)context;
    double gap = x[0] * x[1] - 2;
    grad[0] = -gap * x[1];
    grad[1] = -gap * x[0];
    return -gap * gap / 2;
}

/* The ridge narrows as it goes, so each iteration is dearer than the last. 1,000 take hundreds of millions.
 */
START_TEST(a_run_along_an_endless_ridge_gives_up_early) {
    Density *density = target_new(2, unidentified_product, NULL, 5);
    funnel_fit *fit = sample_or_fail(density, (funnel_sample_options){.seed = 1});
    ck_assert(fit->complete && !fit->verdict.trusted);
    ck_assert_uint_lt(fit->draws, FUNNEL_DEFAULT_DRAWS);
    funnel_fit_free(fit);
    funnel_density_free(density);
}
END_TEST

START_TEST(sites_that_would_throw_a_chain_far_off_are_refused) {
    Density density = target_hierarchy(&(Hierarchy){.groups = 1, .y = {3}, .error = {1}});
    Arena arena = {0};
    Chain chain;
    Sites sites;
    ck_assert(chain_init(&chain, &density, 1, 0, &arena));
    ck_assert(!chain_start(&chain, 1, NULL, NULL));
    sites_init(&sites, &density, 1, &arena);
    double logp = chain.logp;
    *sites.new_precision = 1e40;
    *sites.new_shift = 1.234e62;
    ck_assert(!sites_adopt(&sites, &chain, 1));
    ck_assert_double_eq(chain.logp, logp);
    *sites.new_precision = 1;
    *sites.new_shift = 3;
    ck_assert(sites_adopt(&sites, &chain, 1));
    chain_clear(&chain);
    arena_clear(&arena);
}
END_TEST

/* n ~ Poisson(30) and b ~ Binomial(3, 0.25), and then x ~ N(n + 2 b, 3^2) if there is room for it. */
static double mixed_logp_grad(void *workspace, const double *position, double *grad) {
    static const double ways[] = {27, 27, 9, 1};
    size_t dim = ((const Density *)workspace)->dim;
    double n = position[dim], b = position[dim + 1], residual = dim ? position[0] - n - 2 * b : 0;
    if (dim) grad[0] = -residual / 9;
    return n * log(30) - lgamma_r(n + 1, &(int){0}) + log(ways[(int)b]) - residual * residual / 18;
}

START_TEST(whole_numbers_are_sampled_with_or_without_continuous_ones) {
    Density *callback = target_new(2 + _i, mixed_logp_grad, NULL, 50), density = *callback;
    density.dim = density.continuous_value_count = _i;
    density.logp_grad = mixed_logp_grad;
    density.discrete_count = 2;
    density.discrete_lower = (double[]){0, 0};
    density.discrete_upper = (double[]){INFINITY, 3};
    funnel_fit *fit = sample_or_fail(&density, (funnel_sample_options){.seed = 1, .draws = 4000});
    expect_trusted(fit);
    EXPECT_MEAN(fit, 0, moment, 1, _i ? 31.5 : 30);
    EXPECT_MEAN(fit, _i, moment, 2, 930);
    EXPECT_MEAN(fit, _i + 1, is_below, 1, 27 / 64.);
    funnel_fit_free(fit);
    funnel_density_free(callback);
}
END_TEST

SUITE(posterior) {
    tcase_add_loop_test(tests, gaussians_cost_few_gradients, 0, sizeof GAUSSIANS / sizeof *GAUSSIANS);
    tcase_add_test(tests, eight_schools_has_its_known_moments);
    tcase_add_test(tests, each_group_finds_its_own_centring);
    tcase_add_test(tests, a_hidden_funnel_is_right_in_both_tails);
    tcase_add_loop_test(tests, an_improper_posterior_ends_untrusted, 0, 2);
    tcase_add_loop_test(tests, chains_leave_a_mode_only_if_it_has_no_mass, 0, 2);
    tcase_add_loop_test(tests, a_mode_that_no_chain_visits_is_found_if_it_has_mass, 0, 5);
    tcase_add_test(tests, a_run_along_an_endless_ridge_gives_up_early);
    tcase_add_test(tests, sites_that_would_throw_a_chain_far_off_are_refused);
    tcase_add_loop_test(tests, whole_numbers_are_sampled_with_or_without_continuous_ones, 0, 2);
}
