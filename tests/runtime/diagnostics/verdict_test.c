/* The verdict on made-up runs, each healthy or with one planted fault. */
#include "runtime/diagnostics/diagnose.h"
#include "runtime/random/rng.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHAINS = 4, DRAWS = 1000, DIM = 10, STATISTIC = 2 * DIM, WIDTH };

static const char *const names[DIM] = {"v", "a", "b", "c", "d", "e", "f", "g", "h", "i"};

/* A row holds values, their scores and one statistic. */
static double rows[CHAINS][DRAWS][WIDTH];
static Rng rng;
static Diagnosis diagnosis;

#define EACH_ROW(row)                               \
    for (size_t chain = 0; chain < CHAINS; chain++) \
        for (size_t draw = 0; draw < DRAWS; draw++) \
            for (double *(row) = rows[chain][draw]; (row); (row) = NULL)

static funnel_draws table(size_t first, size_t count, const char *const *column_names) {
    static const double *starts[WIDTH][CHAINS];
    for (size_t chain = 0; chain < CHAINS; chain++) starts[first][chain] = &rows[chain][0][first];
    return (funnel_draws){starts[first], CHAINS, DRAWS, count, WIDTH, 1, column_names};
}

static DiagnosisInput values_only(void) {
    return (DiagnosisInput){.values = table(0, DIM, names), .continuous_count = DIM};
}

static DiagnosisInput with_scores(void) {
    DiagnosisInput input = values_only();
    input.positions = input.values;
    input.scores = table(DIM, DIM, NULL);
    return input;
}

static DiagnosisInput with_statistic(const char *name) {
    static const char *kept;
    kept = name;
    DiagnosisInput input = values_only();
    input.statistics = table(STATISTIC, 1, &kept);
    return input;
}

static void draw_normals(uint64_t seed, double memory) {
    rng_init(&rng, seed, 0, RNG_CHECK);
    EACH_ROW(row) {
        for (size_t j = 0; j < DIM; j++) {
            row[j] = rng_normal(&rng);
            if (draw) row[j] = memory * rows[chain][draw - 1][j] + sqrt(1 - memory * memory) * row[j];
            row[DIM + j] = -row[j];
        }
        row[STATISTIC] = 0;
    }
}

/* Neal's funnel with centred scores, cut off below `least`. */
static void draw_funnel(uint64_t seed, double least) {
    draw_normals(seed, 0);
    EACH_ROW(row) {
        do row[0] = 3 * rng_normal(&rng);
        while (row[0] < least);
        row[DIM] = -row[0] / 9;
        for (size_t j = 1; j < DIM; j++) {
            row[DIM] += (row[j] * row[j] - 1) / 2;
            row[j] *= exp(row[0] / 2);
            row[DIM + j] = -row[j] * exp(-row[0]);
        }
    }
}

static bool is_trusted(DiagnosisInput input) {
    diagnosis_clear(&diagnosis);
    ck_assert(!diagnose(&input, &diagnosis, NULL));
    return diagnosis.verdict.trusted;
}

static void expect_problem(DiagnosisInput input, const char *words) {
    ck_assert(!is_trusted(input));
    for (size_t i = 0; i < diagnosis.verdict.problem_count; i++)
        if (strstr(diagnosis.verdict.problems[i], words)) return;
    ck_abort_msg("no problem says \"%s\"; the first is: %s", words, diagnosis.verdict.problems[0]);
}

START_TEST(healthy_runs_pass) {
    int alarms = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        if (_i)
            draw_normals(seed, _i == 1 ? 0.7 : -0.5);
        else
            draw_funnel(seed, -INFINITY);
        alarms += !is_trusted(with_scores());
    }
    ck_assert_int_le(alarms, 1);
}
END_TEST

START_TEST(harmless_oddities_pass) {
    draw_normals(1, 0);
    EACH_ROW(row) {
        row[0] /= rng_normal(&rng);
        row[1] = 0;
        row[7] = 5;
        row[8] = chain == 1 && draw > 100 && draw < 130;
        row[9] = row[9] > 0;
    }
    DiagnosisInput input = values_only();
    input.continuous_count = 7;
    input.value_is_fixed = (bool[DIM]){false, true};
    ck_assert(is_trusted(input));
    ck_assert(!diagnosis.more_draws_help);
    input.wanted_ess = 8000;
    ck_assert(is_trusted(input));
    ck_assert_double_gt(diagnosis.length_factor, 2);
    input.value_is_fixed = NULL;
    expect_problem(input, "Every draw of a is the same");
    rows[0][5][9] = NAN;
    expect_problem(input, "Some draws of i are infinite or not a number");
}
END_TEST

START_TEST(slow_and_short_runs_ask_for_more) {
    draw_normals(1, 0.95);
    DiagnosisInput input = values_only();
    expect_problem(input, "too few effective draws");
    ck_assert(diagnosis.more_draws_help);
    input.values.draw_count = 3;
    expect_problem(input, "undefined");
}
END_TEST

START_TEST(a_wider_chain_is_seen) {
    draw_normals(1, 0);
    EACH_ROW(row) row[2] *= chain ? 1 : 3;
    expect_problem(values_only(), "disagree about b ");
}
END_TEST

START_TEST(separate_modes_are_named) {
    draw_normals(1, 0.5);
    EACH_ROW(row) row[3] += chain ? 10 : -10;
    expect_problem(values_only(), "separate modes of c:");
    ck_assert(!diagnosis.more_draws_help);
}
END_TEST

START_TEST(an_unidentified_sum_is_named) {
    draw_normals(1, 0);
    EACH_ROW(row) {
        if (draw) row[1] = rows[chain][draw - 1][1] + 10 * row[1];
        row[2] -= row[1];
    }
    expect_problem(values_only(), "while a + b stays");
}
END_TEST

START_TEST(a_flat_direction_is_called_improper) {
    draw_normals(1, 0);
    EACH_ROW(row) row[DIM + 4] = 0;
    expect_problem(with_scores(), "along d, so the posterior is improper");
    EACH_ROW(row) row[4] = 0;
    expect_problem(with_scores(), "Every draw of d is the same");
    for (size_t i = 0; i < diagnosis.verdict.problem_count; i++)
        ck_assert_ptr_null(strstr(diagnosis.verdict.problems[i], "fall off"));
}
END_TEST

START_TEST(a_missing_neck_is_found_from_centred_scores) {
    draw_funnel((uint64_t)_i, -5);
    ck_assert(is_trusted(values_only()));
    expect_problem(with_scores(), "low v is not being reached");
}
END_TEST

static void *no_workspace(const Density *density) {
    return (void *)density;
}
static void keep_workspace(void *workspace) {
    (void)workspace;
}

static double walled_normal(void *workspace, const double *x, double *grad) {
    double logp = x[1] < *(const double *)((const Density *)workspace)->model ? -INFINITY : 0;
    for (size_t j = 0; j < DIM; j++) logp -= x[j] * x[j] / 2, grad[j] = -x[j];
    return logp;
}

START_TEST(a_wall_in_the_density_is_no_fault) {
    draw_normals(1, 0);
    EACH_ROW(row) row[1] = fabs(row[1]);
    double wall = 0;
    Density density = {.model = &wall,
                       .dim = DIM,
                       .coordinate_names = names,
                       .workspace_new = no_workspace,
                       .workspace_free = keep_workspace,
                       .logp_grad = walled_normal};
    DiagnosisInput input = values_only();
    input.positions = input.values;
    input.density = &density;
    ck_assert(is_trusted(input));
    wall = -INFINITY;
    expect_problem(input, "low a is not being reached");
}
END_TEST

START_TEST(divergences_are_placed) {
    draw_normals(1, 0);
    EACH_ROW(row) row[STATISTIC] = row[5] > 2.5;
    expect_problem(with_statistic("divergent__"), "They gather at high e.");
    ck_assert(diagnosis.caution_helps);
}
END_TEST

START_TEST(a_slow_energy_is_seen) {
    draw_normals(1, 0);
    EACH_ROW(row) row[STATISTIC] = rng_normal(&rng) + (draw ? 0.97 * rows[chain][draw - 1][STATISTIC] : 0);
    expect_problem(with_statistic("energy__"), "E-BFMI");
}
END_TEST

START_TEST(a_stuck_stretch_is_seen) {
    draw_normals(1, 0);
    for (size_t draw = 201; draw < 225; draw++) memcpy(rows[2][draw], rows[2][200], sizeof rows[2][200]);
    expect_problem(values_only(), "Chain 3 was stuck for 25 draws from draw 201");
}
END_TEST

START_TEST(rejections_are_placed) {
    draw_normals(1, 0);
    EACH_ROW(row) row[STATISTIC] = rng_uniform(&rng) < 0.8;
    ck_assert(is_trusted(with_statistic("rejection__")));
    EACH_ROW(row) row[STATISTIC] = row[0] < -1.5 ? 0.999 : 0.7;
    expect_problem(with_statistic("rejection__"), "Low v is not being reached");
}
END_TEST

START_TEST(heavy_weights_are_seen) {
    draw_normals(1, 0);
    EACH_ROW(row) row[STATISTIC] = 0.2 * rng_exponential(&rng);
    ck_assert(is_trusted(with_statistic("log_weight__")));
    EACH_ROW(row) row[STATISTIC] *= 6;
    expect_problem(with_statistic("log_weight__"), "Pareto k");
}
END_TEST

static void clear_diagnosis(void) {
    diagnosis_clear(&diagnosis);
}

SUITE(verdict) {
    tcase_add_checked_fixture(tests, NULL, clear_diagnosis);
    tcase_add_loop_test(tests, healthy_runs_pass, 0, 3);
    tcase_add_test(tests, harmless_oddities_pass);
    tcase_add_test(tests, slow_and_short_runs_ask_for_more);
    tcase_add_test(tests, a_wider_chain_is_seen);
    tcase_add_test(tests, separate_modes_are_named);
    tcase_add_test(tests, an_unidentified_sum_is_named);
    tcase_add_test(tests, a_flat_direction_is_called_improper);
    tcase_add_loop_test(tests, a_missing_neck_is_found_from_centred_scores, 0, 3);
    tcase_add_test(tests, a_wall_in_the_density_is_no_fault);
    tcase_add_test(tests, divergences_are_placed);
    tcase_add_test(tests, a_slow_energy_is_seen);
    tcase_add_test(tests, a_stuck_stretch_is_seen);
    tcase_add_test(tests, rejections_are_placed);
    tcase_add_test(tests, heavy_weights_are_seen);
}
