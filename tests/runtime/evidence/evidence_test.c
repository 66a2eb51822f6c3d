#include "funnel/evidence.h"
#include "runtime/special/special.h"
#include "tests/runtime/evidence/known.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

static const Known *const SOLVED[] = {&known_mean,   &known_ten_means, &known_schools, &known_proportion,
                                      &known_choice, &known_tilted,    &known_shaped,  &known_quartic};
enum { SOLVED_COUNT = sizeof SOLVED / sizeof(void *) };

static funnel_evidence *evidence_of(const Known *known, funnel_evidence_options options) {
    Density density = known_density(known);
    funnel_error error;
    funnel_evidence *evidence = funnel_evidence_new(&density, &options, &error);
    ck_assert_msg(evidence, "%s: %s", known->name, error.message);
    return evidence;
}

static double errors_off(const Known *known, const funnel_estimate *estimate) {
    return fabs(estimate->log_evidence - known->log_evidence) / estimate->se;
}

static void expect_right(const Known *known, const funnel_estimate *estimate) {
    ck_assert_msg(!estimate->problem, "%s by %s: %s", known->name, estimate->method, estimate->problem);
    ck_assert_msg(errors_off(known, estimate) < 4, "%s by %s is %.6f (se %.6f), not %.6f", known->name,
                  estimate->method, estimate->log_evidence, estimate->se, known->log_evidence);
}

START_TEST(the_default_is_right_and_precise) {
    funnel_evidence *evidence = evidence_of(SOLVED[_i], (funnel_evidence_options){.seed = 1});
    expect_right(SOLVED[_i], &evidence->result);
    ck_assert_str_eq(evidence->result.method, "bridge");
    ck_assert_double_lt(evidence->result.se, 0.02);
    funnel_evidence_free(evidence);
}
END_TEST

/* Importance weights may have a heavy tail, and a discrete parameter splits the live points of nested
 * sampling. */
START_TEST(every_method_is_right_or_says_why_not) {
    const Known *known = SOLVED[_i];
    funnel_evidence *evidence =
        evidence_of(known, (funnel_evidence_options){FUNNEL_EVIDENCE_ALL, .wanted_se = 0.2, .seed = 2});
    ck_assert_uint_eq(evidence->estimate_count, 9);
    for (const funnel_estimate *estimate = evidence->estimates; estimate < evidence->estimates + 9;
         estimate++) {
        bool may_decline = strstr(known == &known_choice ? "nested" : "importance lenk", estimate->method);
        if (!strcmp(estimate->method, "harmonic"))
            ck_assert_ptr_nonnull(estimate->problem);
        else if (!may_decline || !estimate->problem)
            expect_right(known, estimate);
    }
    funnel_evidence_free(evidence);
}
END_TEST

START_TEST(the_default_interval_covers_the_truth) {
    int covered = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        funnel_evidence *evidence =
            evidence_of(&known_proportion, (funnel_evidence_options){.seed = seed, .threads = 1});
        covered += !evidence->result.problem && errors_off(&known_proportion, &evidence->result) < 1.96;
        funnel_evidence_free(evidence);
    }
    ck_assert_int_ge(covered, 88);
}
END_TEST

START_TEST(the_harmonic_mean_is_far_too_high) {
    funnel_evidence *evidence =
        evidence_of(&known_ten_means, (funnel_evidence_options){.method = FUNNEL_EVIDENCE_HARMONIC});
    ck_assert_double_gt(evidence->result.log_evidence, known_ten_means.log_evidence + 8);
    funnel_evidence_free(evidence);
}
END_TEST

START_TEST(a_missed_mode_is_noticed) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        funnel_evidence *evidence =
            evidence_of(&known_two_modes, (funnel_evidence_options){FUNNEL_EVIDENCE_BRIDGE, .seed = seed});
        ck_assert_msg(evidence->result.problem, "seed %d gives %g", (int)seed, evidence->result.log_evidence);
        funnel_evidence_free(evidence);
    }
}
END_TEST

START_TEST(the_default_turns_to_smc_for_two_modes) {
    funnel_evidence *evidence =
        evidence_of(&known_two_modes, (funnel_evidence_options){.wanted_se = 0.07, .seed = 1});
    ck_assert_str_eq(evidence->result.method, "smc");
    expect_right(&known_two_modes, &evidence->result);
    funnel_evidence_free(evidence);
}
END_TEST

START_TEST(smc_samples_both_modes_by_weight) {
    Density density = known_density(&known_two_modes);
    funnel_error error;
    funnel_fit *fit = funnel_sample(&density, &(funnel_sample_options){.sampler = "smc", .seed = 1}, &error);
    ck_assert_msg(fit, "%s", error.message);
    ck_assert_msg(fit->verdict.trusted, "%s", fit->verdict.problems[0]);
    ck_assert_double_eq_tol((1 + fit->summaries[0].mean) / 2, 1.0 / 3, 0.05);
    funnel_fit_free(fit);
}
END_TEST

START_TEST(an_improper_prior_is_refused_by_name) {
    Density density = known_density(_i ? &known_ridge : &known_flat);
    funnel_error error;
    ck_assert_ptr_null(funnel_evidence_new(&density, NULL, &error));
    ck_assert_int_eq(error.status, FUNNEL_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(error.message, _i ? "b has no `~`" : "the prior of b is improper"));
}
END_TEST

START_TEST(results_do_not_depend_on_the_threads) {
    funnel_evidence_options options = {FUNNEL_EVIDENCE_ALL, .wanted_se = 0.2, .threads = 1};
    funnel_evidence *one = evidence_of(&known_tilted, options);
    options.threads = 3;
    funnel_evidence *three = evidence_of(&known_tilted, options);
    for (size_t i = 0; i < one->estimate_count; i++)
        ck_assert_double_eq(one->estimates[i].log_evidence, three->estimates[i].log_evidence);
    ck_assert_double_eq_tol(one->log_prior_mass, 3, 4 * one->prior_mass_se);
    funnel_evidence_free(one);
    funnel_evidence_free(three);
}
END_TEST

static funnel_loo *loo_of(const Known *known) {
    Density density = known_density(known);
    funnel_error error;
    funnel_fit *fit = funnel_sample(&density, &(funnel_sample_options){.seed = 1, .draws = 4000}, &error);
    funnel_loo *loo = fit ? funnel_loo_new(&density, fit, 0, &error) : NULL;
    ck_assert_msg(loo, "%s", error.message);
    ck_assert_msg(!loo->problem, "%s", loo->problem);
    funnel_fit_free(fit);
    return loo;
}

START_TEST(leave_one_out_matches_exact_refits) {
    funnel_loo *loo = loo_of(&known_mean);
    ck_assert_double_eq_tol(loo->elpd, -7.300244, 0.03);
    ck_assert(!loo->by_mixture && !loo->high_k_count);
    funnel_loo_free(loo);
}
END_TEST

START_TEST(a_mixture_takes_over_for_an_outlier) {
    funnel_loo *loo = loo_of(&known_outlier);
    const double *y = known_outlier_data;
    double precision = 4.01, mean = (y[0] + y[1] + y[2] + y[3]) / precision, variance = 1 + 1 / precision;
    ck_assert(loo->by_mixture && loo->k_hats[4] > loo->k_limit);
    ck_assert_double_eq_tol(loo->elpds[4], -(pow(y[4] - mean, 2) / variance + log(variance) + LOG_TWO_PI) / 2,
                            0.3);
    funnel_loo_free(loo);
}
END_TEST

SUITE(evidence) {
    tcase_add_loop_test(tests, the_default_is_right_and_precise, 0, SOLVED_COUNT);
    tcase_add_loop_test(tests, every_method_is_right_or_says_why_not, 0, SOLVED_COUNT);
    tcase_add_test(tests, the_default_interval_covers_the_truth);
    tcase_add_test(tests, the_harmonic_mean_is_far_too_high);
    tcase_add_test(tests, a_missed_mode_is_noticed);
    tcase_add_test(tests, the_default_turns_to_smc_for_two_modes);
    tcase_add_test(tests, smc_samples_both_modes_by_weight);
    tcase_add_loop_test(tests, an_improper_prior_is_refused_by_name, 0, 2);
    tcase_add_test(tests, results_do_not_depend_on_the_threads);
    tcase_add_test(tests, leave_one_out_matches_exact_refits);
    tcase_add_test(tests, a_mixture_takes_over_for_an_outlier);
}
