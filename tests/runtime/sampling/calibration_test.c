/* Simulation-based calibration (Talts and others 2018): with parameters and data drawn from the model, the
 * rank of each true value among its posterior draws is uniform. Each fit has its own whole warm-up. */
#include "runtime/random/rng.h"
#include "tests/runtime/sampling/targets.h"
#include "tests/support/suite.h"

#include <math.h>

enum { FITS = 400, DRAWS = 19, GROUPS = 5, LOG_LIKELIHOOD = 2 + GROUPS, QUANTITIES };

/* By the Dvoretzky-Kiefer-Wolfowitz inequality, uniform ranks pass this with probability over 1 - 0.001. */
static const double LARGEST_GAP = 0.11;

static double quantity(const Hierarchy *model, const double *values, size_t index) {
    if (index < LOG_LIKELIHOOD) return values[index];
    double sum = 0;
    for (size_t j = 0; j < GROUPS; j++) sum -= pow((model->y[j] - values[2 + j]) / model->error[j], 2);
    return sum;
}

static void simulate(Hierarchy *model, Rng *rng, double *truth) {
    truth[0] = 5 * rng_normal(rng);
    truth[1] = 5 * tan(M_PI / 2 * rng_uniform(rng));
    for (size_t j = 0; j < GROUPS; j++) {
        truth[2 + j] = truth[0] + truth[1] * rng_normal(rng);
        model->y[j] = truth[2 + j] + model->error[j] * rng_normal(rng);
    }
}

/* The largest distance between the uniform distribution and that of any quantity's ranks. */
static double calibration_gap(bool drops_jacobian, int fits) {
    Hierarchy model = {.groups = GROUPS, .error = {2, 4, 6, 10, 15}, .drops_jacobian = drops_jacobian};
    Density density = target_hierarchy(&model);
    density.gradient_cost = 0;
    double counts[QUANTITIES][DRAWS + 1] = {{0}}, truth[2 + GROUPS], gap = 0;
    Rng rng;
    rng_init(&rng, 1, 0, RNG_CHECK);
    for (int i = 0; i < fits; i++) {
        simulate(&model, &rng, truth);
        funnel_sample_options options = {
            .seed = i, .chains = 1, .draws = DRAWS, .thin = 8, .warmup = drops_jacobian ? 40 : 0};
        funnel_fit *fit = sample_or_fail(&density, options);
        for (size_t q = 0; q < QUANTITIES; q++) {
            size_t rank = 0;
            for (size_t d = 0; d < DRAWS; d++)
                rank +=
                    quantity(&model, fit->rows[0] + d * fit->column_count, q) < quantity(&model, truth, q);
            counts[q][rank]++;
        }
        funnel_fit_free(fit);
    }
    for (size_t q = 0; q < QUANTITIES; q++) {
        double below = 0;
        for (int rank = 0; rank < DRAWS; rank++) {
            below += counts[q][rank];
            gap = fmax(gap, fabs(below / fits - (rank + 1.0) / (DRAWS + 1)));
        }
    }
    return gap;
}

START_TEST(a_hierarchy_is_calibrated) {
    ck_assert_double_lt(calibration_gap(false, FITS), LARGEST_GAP);
}
END_TEST

/* A quarter of the fits, so twice the gap. */
START_TEST(a_dropped_jacobian_is_caught) {
    ck_assert_double_gt(calibration_gap(true, FITS / 4), 2 * LARGEST_GAP);
}
END_TEST

SUITE(calibration) {
    tcase_add_test(tests, a_hierarchy_is_calibrated);
    tcase_add_test(tests, a_dropped_jacobian_is_caught);
}
