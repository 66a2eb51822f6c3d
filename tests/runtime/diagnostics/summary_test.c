#include "funnel/summary.h"
#include "runtime/diagnostics/pareto.h"
#include "runtime/diagnostics/ranks.h"
#include "runtime/random/rng.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { PLAIN, SHIFTED, WIDENED, ROUNDED, WILD } Shape;

typedef struct {
    size_t chains, draws;
    double memory;
    Shape shape;
    double figures[9];
} Case;

static const Case cases[] = {
#include "tests/runtime/diagnostics/arviz_reference.inc"
};

static double *make_series(const Case *c) {
    double *series = calloc(c->chains * c->draws, sizeof *series);
    uint64_t state = 1;
    for (size_t chain = 0; chain < c->chains; chain++) {
        double x = 0;
        for (size_t draw = 0; draw < c->draws; draw++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            x = c->memory * x + ((double)(state >> 11) * 0x1p-53 - 0.5);
            const double shaped[] = {x, x + 0.2 * (double)chain, x * (chain ? 1 : 3), floor(3 * x),
                                     exp(100 * x)};
            series[chain * c->draws + draw] = shaped[c->shape];
        }
    }
    return series;
}

static funnel_summary summarise(const double *series, size_t chains, size_t draws) {
    const double *starts[4];
    for (size_t chain = 0; chain < chains; chain++) starts[chain] = series + chain * draws;
    funnel_summary summary;
    ck_assert(!funnel_summarise(&(funnel_draws){starts, chains, draws, 1, 1, 0, NULL}, 1, &summary, NULL));
    return summary;
}

START_TEST(figures_agree_with_arviz) {
    const Case *c = &cases[_i];
    double *series = make_series(c);
    funnel_summary s = summarise(series, c->chains, c->draws);
    const double got[] = {s.mean, s.sd, s.mcse, s.q5, s.q50, s.q95, s.rhat, s.ess_bulk, s.ess_tail};
    const double tolerances[] = {1e-9, 1e-9, 1e-4, 1e-9, 1e-9, 1e-9, 1e-6, 1e-4, 1e-4};
    for (size_t i = 0; i < 9; i++)
        ck_assert_msg(fabs(got[i] - c->figures[i]) <= tolerances[i] * fabs(c->figures[i]),
                      "figure %zu is %.10g, not %.10g", i, got[i], c->figures[i]);
    free(series);
}
END_TEST

START_TEST(units_change_nothing) {
    static const double scales[] = {0x1p-900, 0x1p900, 1}, offsets[] = {0, 0, 1e9};
    const Case *c = &cases[1];
    double *series = make_series(c);
    for (size_t i = 0; i < c->chains * c->draws; i++) series[i] = offsets[_i] + scales[_i] * series[i];
    funnel_summary s = summarise(series, c->chains, c->draws);
    ck_assert_double_eq_tol(s.sd / scales[_i] / c->figures[1], 1, 1e-6);
    ck_assert_double_eq_tol(s.mcse / scales[_i] / c->figures[2], 1, 1e-4);
    ck_assert_double_eq_tol(s.rhat, c->figures[6], 1e-5);
    ck_assert_double_eq_tol(s.ess_bulk / c->figures[7], 1, 1e-4);
    free(series);
}
END_TEST

START_TEST(odd_series_are_undefined_with_a_reason) {
    double series[16] = {0};
    ck_assert_str_eq(summarise(series, 2, 8).undefined, "constant");
    ck_assert_double_eq(summarise(series, 2, 8).q95, 0);
    ck_assert_double_nan(summarise(series, 2, 8).rhat);
    ck_assert_str_eq(summarise(series, 2, 0).undefined, "too few draws");
    series[2] = 6;
    ck_assert_str_eq(summarise(series, 2, 3).undefined, "too few draws");
    ck_assert_double_eq_tol(summarise(series, 2, 3).mean, 1, 1e-15);
    ck_assert_str_eq(summarise(series, 2, 5).undefined, "constant");
    for (size_t i = 0; i < 16; i++) series[i] = i < 8 ? 0.1 : 0.7;
    ck_assert_double_infinite(summarise(series, 2, 8).rhat);
    series[3] = INFINITY;
    ck_assert_str_eq(summarise(series, 2, 8).undefined, "not finite");
    series[3] = NAN;
    ck_assert_double_nan(summarise(series, 2, 8).ess_bulk);
}
END_TEST

START_TEST(layout_and_threads_change_nothing) {
    enum { COLUMNS = 43, DRAWS = 3001 };
    double *rows = calloc((size_t)COLUMNS * DRAWS, sizeof *rows), column[DRAWS];
    Rng rng;
    rng_init(&rng, 1, 0, RNG_CHECK);
    rng_normals(&rng, (size_t)COLUMNS * DRAWS, rows);
    funnel_summary together[COLUMNS];
    const double *chains[] = {rows};
    ck_assert(
        !funnel_summarise(&(funnel_draws){chains, 1, DRAWS, COLUMNS, COLUMNS, 1, NULL}, 3, together, NULL));
    for (size_t j = 0; j < COLUMNS; j++) {
        for (size_t i = 0; i < DRAWS; i++) column[i] = rows[i * COLUMNS + j];
        funnel_summary alone = summarise(column, 1, DRAWS);
        ck_assert_mem_eq(&alone, &together[j], sizeof alone);
    }
    free(rows);
}
END_TEST

START_TEST(any_values_are_sorted) {
    Rng rng;
    rng_init(&rng, (uint64_t)_i, 0, RNG_CHECK);
    Arena arena = {0};
    size_t count = 1 + rng_below(&rng, 5000);
    double *values = ARENA_NEW(&arena, double, count), low = INFINITY, high = -INFINITY;
    bool *seen = ARENA_NEW(&arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        double z = rng_normal(&rng), sign = rng_uniform(&rng) < 0.5 ? -1 : 1;
        const double kinds[] = {z, sign * exp(100 * z), sign * round(z), i ? round(z) + 1e-14 * z : 1e300,
                                z * 1e-320};
        values[i] = kinds[_i % 5];
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    Sorter sorter;
    ck_assert(sorter_init(&sorter, count, &arena));
    sorter_sort(&sorter, values, count, low, high);
    size_t faults = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = sorter.sorted.indices[i];
        faults += seen[index] || values[index] != sorter.sorted.values[i] ||
                  (i && sorter.sorted.values[i - 1] > values[index]);
        seen[index] = true;
    }
    ck_assert_uint_eq(faults, 0);
    arena_clear(&arena);
}
END_TEST

/* The target Exp(1) under the proposal Exp(rate) has k = 1 - 1 / rate. */
START_TEST(pareto_k_finds_a_known_tail) {
    enum { COUNT = 40000 };
    double rate = (double[]){1.25, 2, 5}[_i], k, shifted_k, *logs = calloc(COUNT, sizeof *logs);
    for (size_t i = 0; i < COUNT; i++) logs[i] = -log(((double)i + 0.5) / COUNT) / rate * (rate - 1);
    ck_assert(!pareto_smooth(logs, COUNT, 1, NULL, &k, NULL));
    ck_assert_double_eq_tol(k, 1 - 1 / rate, 0.02);
    double second = logs[1];
    for (size_t i = 0; i < COUNT; i++) logs[i] -= 1e5;
    ck_assert(!pareto_smooth(logs, COUNT, 1, logs, &shifted_k, NULL));
    ck_assert_double_eq_tol(shifted_k, k, 1e-6);
    ck_assert_double_eq_tol(logs[1] + 1e5, second, 0.1);
    memset(logs, 0, COUNT * sizeof *logs);
    ck_assert(!pareto_smooth(logs, COUNT, 1, NULL, &k, NULL));
    ck_assert_double_lt(k, 0);
    free(logs);
}
END_TEST

SUITE(summary) {
    tcase_add_loop_test(tests, figures_agree_with_arviz, 0, sizeof cases / sizeof *cases);
    tcase_add_loop_test(tests, units_change_nothing, 0, 3);
    tcase_add_test(tests, odd_series_are_undefined_with_a_reason);
    tcase_add_test(tests, layout_and_threads_change_nothing);
    tcase_add_loop_test(tests, any_values_are_sorted, 0, 30);
    tcase_add_loop_test(tests, pareto_k_finds_a_known_tail, 0, 3);
}
