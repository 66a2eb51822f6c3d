#include "funnel/program.h"
#include "runtime/programs/noise.h"
#include "tests/runtime/programs/target.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *text, *message;
} mistakes[] = {
    {"metroplis 1", "metroplis: there is no such operation"},
    {"spiral 1.1 10", "spiral: this operation of FBM's is not supported"},
    {"slice-1 -s 2", "the option -s is not supported"},
    {"repeat", "expected a positive whole number, but found the end"},
    {"repeat 2.5 met", "but found 2.5"},
    {"repeat 2 end", "the group is empty"},
    {"met end", "no group is open"},
    {"met 0", "not zero"},
    {"met 1e999", "but found 1e999"},
    {"met 1 2", "2 is one argument too many"},
    {"met on", "give one range"},
    {"met on pa", "no variable named \"pa\""},
    {"met on flag", "flag is discrete"},
    {"met-1 1 3:12", "3:12 is no range within the 12 coordinates"},
    {"hybrid 5:2:2", "a multiple of JUMP"},
    {"hybrid 10/2", "MAX-OK is not supported"},
    {"heatbath 1.5", "from 0 to 1"},
    {"met / opt4", "opt4: only the trajectory"},
    {"AIS", "no tempering schedule"},
    {"temp-sched 0:5 AIS", "geometric"},
    {"temp-sched 0.1:1e9 AIS", "more than 1000000"},
    {"temp-sched - temp-trans sim-temp", "cannot be part of temp-trans"},
    {"stepsizes g=-1", "a positive size"},
    {"binary-gibbs on count", "count has values other than 0 and 1"},
};

START_TEST(a_mistake_is_named) {
    funnel_error error;
    ck_assert_ptr_null(funnel_program_new(&large_target, mistakes[_i].text, &error));
    ck_assert_int_eq(error.status, FUNNEL_BAD_USAGE);
    ck_assert_msg(strstr(error.message, mistakes[_i].message), "%s", error.message);
}
END_TEST

static double position[TARGET_LARGE_SIZE];

static funnel_iteration iterate(funnel_program *program) {
    double momentum[TARGET_LARGE_SIZE];
    funnel_iteration iteration;
    if (funnel_program_iterate(program, NULL)) ck_abort();
    funnel_program_observe(program, position, momentum, &iteration);
    return iteration;
}

START_TEST(only_the_chosen_coordinates_move) {
    funnel_program *program = funnel_program_new(&large_target, "slice-1 1 0 2 slice on n,pad[2],8:9", NULL);
    iterate(program);
    for (size_t j = 0; j < TARGET_LARGE_SIZE; j++)
        ck_assert_int_eq(position[j] != 0, "011001001100"[j] == '1');
    funnel_program_free(program);
}
END_TEST

START_TEST(a_schedule_is_filled_in) {
    static const double betas[] = {0, 0.03125, 0.0625, 0.125, 0.25, 1}, biases[] = {0, 10, 20, 15, 10, 0};
    funnel_program *program = funnel_program_new(&small_target, "temp-sched 0:+2 /16@20:2 /4@10", NULL);
    for (size_t i = 0; i < 6; i++) {
        double beta, bias;
        ck_assert_uint_eq(funnel_program_temperature(program, i, &beta, &bias), 6);
        ck_assert_double_eq_tol(beta, betas[i], 1e-15);
        ck_assert_double_eq_tol(bias, biases[i], 1e-13);
    }
    funnel_program_free(program);
}
END_TEST

/* The target and its prior are both normalised. */
START_TEST(tempering_estimates_the_ratio_of_masses) {
    enum { RUNS = 1500 };
    funnel_program *program = funnel_program_new(&small_target,
                                                 _i ? "temp-sched 0:+20 slice-1 3 temp-trans slice 5"
                                                    : "temp-sched 0.05:+19 repeat 20 AIS slice 5",
                                                 NULL);
    double mean = 0;
    for (int run = 0; run < RUNS; run++) {
        funnel_iteration iteration = iterate(program);
        mean += exp(_i ? iteration.round_trip_ratio : iteration.annealing_weight) / RUNS;
    }
    ck_assert_double_eq_tol(mean, 1, 0.12);
    funnel_program_free(program);
}
END_TEST

START_TEST(gibbs_slices_only_what_is_not_conjugate) {
    funnel_program *conjugate = funnel_program_new(&large_target, "gibbs on n,b,pad,flag", NULL);
    funnel_program *other = funnel_program_new(&large_target, "gibbs on g", NULL);
    for (int i = 0; i < 200; i++) ck_assert_double_nan(iterate(conjugate).slice_evaluations);
    ck_assert_double_gt(iterate(other).slice_evaluations, 0);
    funnel_program_free(conjugate);
    funnel_program_free(other);
}
END_TEST

/* Scales of 1000 and 0.001, along the diagonals. */
static double needle(void *workspace, const double *x, double *grad) {
    (void)workspace;
    double along = (x[0] + x[1]) / 1e3, across = (x[0] - x[1]) / 1e-3;
    grad[0] = -along / 1e3 - across / 1e-3;
    grad[1] = -along / 1e3 + across / 1e-3;
    return -(along * along + across * across) / 2;
}

START_TEST(adaptive_metropolis_learns_a_covariance) {
    enum { DRAWS = 4000 };
    Density density = small_target;
    density.dim = 2;
    density.logp_grad = needle;
    density.parts = (DensityParts){0};
    funnel_program *program = funnel_program_new(&density, "repeat 10 adaptive-met", NULL);
    for (int i = 0; i < 1000; i++) iterate(program);
    double squares = 0, rejection = 0;
    for (int i = 0; i < DRAWS; i++) {
        rejection += iterate(program).rejection / DRAWS;
        squares += pow((position[0] + position[1]) / 1e3, 2) / DRAWS;
    }
    ck_assert_double_eq_tol(squares, 1, 0.12);
    ck_assert_double_eq_tol(rejection, 0.66, 0.05);
    funnel_program_free(program);
}
END_TEST

/* The Kolmogorov-Smirnov distance from the exact distribution, and the correlation of squares at short lags.
 */
START_TEST(batched_noise_has_its_distribution) {
    enum { COUNT = 200000, BINS = 200, LAGS = 17 };
    Arena arena = {0};
    Rng rng;
    Noise noise;
    rng_init(&rng, 1, 0, RNG_CHECK);
    noise_init(&noise, &rng, 1, &arena);
    double counts[BINS] = {0}, spreads[LAGS] = {0}, products[LAGS] = {0}, below = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double x = *noise_take(&noise, (NoiseKind)_i, 1);
        double u = _i == NOISE_UNIFORM ? x : _i == NOISE_STEP ? erfc(-x / M_SQRT2) / 2 : -expm1(-x);
        counts[(size_t)(u * BINS)]++;
        spreads[i % LAGS] = (fabs(u - 0.5) - 0.25) * sqrt(48);
        for (size_t lag = 1; lag < LAGS; lag++)
            products[lag] += spreads[i % LAGS] * spreads[(i + LAGS - lag) % LAGS];
    }
    for (int bin = 0; bin < BINS; bin++) {
        below += counts[bin] / COUNT;
        ck_assert_double_eq_tol(below, (bin + 1.0) / BINS, 1.95 / sqrt(COUNT));
    }
    for (size_t lag = 1; lag < LAGS; lag++) ck_assert_double_eq_tol(products[lag] / sqrt(COUNT), 0, 4);
    arena_clear(&arena);
}
END_TEST

SUITE(program) {
    tcase_add_loop_test(tests, batched_noise_has_its_distribution, 0, NOISE_KIND_COUNT);
    tcase_add_loop_test(tests, a_mistake_is_named, 0, sizeof mistakes / sizeof *mistakes);
    tcase_add_test(tests, only_the_chosen_coordinates_move);
    tcase_add_test(tests, a_schedule_is_filled_in);
    tcase_add_loop_test(tests, tempering_estimates_the_ratio_of_masses, 0, 2);
    tcase_add_test(tests, gibbs_slices_only_what_is_not_conjugate);
    tcase_add_test(tests, adaptive_metropolis_learns_a_covariance);
}
