#include "runtime/sampling/run_state.h"
#include "runtime/sampling/trace.h"
#include "runtime/support/error.h"
#include "runtime/warmup/sampler.h"
#include "tests/runtime/sampling/targets.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Hierarchy HIERARCHY = {.groups = 3, .y = {3, -1, 8}, .error = {0.1, 2, 9}};

static void expect_same_draws(const funnel_fit *a, const funnel_fit *b) {
    ck_assert_uint_eq(a->draws, b->draws);
    ck_assert_uint_eq(a->gradients, b->gradients);
    ck_assert_uint_eq(a->warmup, b->warmup);
    for (size_t c = 0; c < a->chains; c++)
        ck_assert(memcmp(a->rows[c], b->rows[c], a->draws * a->column_count * sizeof(double)) == 0);
}

START_TEST(threads_do_not_change_the_draws) {
    Density density = target_hierarchy(&HIERARCHY);
    funnel_fit *one = sample_or_fail(&density, (funnel_sample_options){.seed = 5, .threads = 1});
    funnel_fit *three = sample_or_fail(&density, (funnel_sample_options){.seed = 5, .threads = 3});
    funnel_fit *other = sample_or_fail(&density, (funnel_sample_options){.seed = 6, .draws = 1});
    expect_same_draws(one, three);
    ck_assert_double_ne(one->rows[0][0], one->rows[1][0]);
    ck_assert_double_ne(one->rows[0][0], other->rows[0][0]);
    funnel_fit_free(one);
    funnel_fit_free(three);
    funnel_fit_free(other);
}
END_TEST

/* A sink for two chains that keeps everything in memory, and a progress callback that stops the run. */
typedef struct {
    double *rows[2];
    size_t width, state_size;
    void *state;
    int rounds_left;
    unsigned attempt;
} Store;

static funnel_status commit(void *context, const Checkpoint *checkpoint, funnel_error *error) {
    (void)error;
    Store *store = context;
    size_t row_bytes = (store->width = checkpoint->column_count) * sizeof(double);
    for (size_t c = 0; c < 2 && checkpoint->count; c++) {
        double *rows = realloc(store->rows[c], (checkpoint->first + checkpoint->count) * row_bytes);
        memcpy(rows + checkpoint->first * store->width, checkpoint->rows[c], checkpoint->count * row_bytes);
        store->rows[c] = rows;
    }
    free(store->state);
    store->state = memcpy(malloc(checkpoint->state_size), checkpoint->state, checkpoint->state_size);
    store->state_size = checkpoint->state_size;
    return FUNNEL_OK;
}

static funnel_status read_back(void *context, size_t chain, size_t first, size_t count, double *rows,
                               funnel_error *error) {
    (void)error;
    const Store *store = context;
    memcpy(rows, store->rows[chain] + first * store->width, count * store->width * sizeof *rows);
    return FUNNEL_OK;
}

static bool count_down(void *context, const funnel_progress *progress) {
    Store *store = context;
    store->attempt = progress->attempt;
    return store->rounds_left-- > 0;
}

static funnel_fit *run_a_little(const Density *density, funnel_sample_options options, Store *store,
                                int rounds, funnel_error *error) {
    store->rounds_left = rounds;
    options.progress = count_down;
    options.progress_context = store;
    options.threads = 1;
    DrawSink sink = {store, commit, store->state, store->state_size, read_back};
    return run_chains(density, &options, &sink, error);
}

static void store_clear(Store *store) {
    free(store->rows[0]);
    free(store->rows[1]);
    free(store->state);
}

/* Orbits that meet the wall diverge, so the sampler starts again. */
static double walled_normal(void *context, const double *x, double *grad) {
    (void)context;
    grad[0] = -x[0];
    return x[0] < 3 ? -x[0] * x[0] / 2 : NAN;
}

START_TEST(a_run_stopped_again_and_again_gives_the_same_draws) {
    Gaussian gaussian = {.dim = 3, .spread = 10, .correlation = 0.9};
    Density *wall = target_new(1, walled_normal, NULL, 0),
            *dense = target_new(3, target_gaussian, &gaussian, 0);
    Density hierarchy = target_hierarchy(&HIERARCHY);
    const Density *density = _i == 0 ? &hierarchy : _i == 1 ? dense : wall;
    funnel_sample_options options = {.seed = 3, .chains = 2, .ess = _i == 0 ? 2000 : 0};
    funnel_fit *whole = sample_or_fail(density, options), *pieces = NULL;
    Store store = {0};
    int stops = 0;
    for (; !pieces || !pieces->complete; stops++) {
        funnel_error error;
        funnel_fit_free(pieces);
        pieces = run_a_little(density, options, &store, 1 + stops % 3, &error);
        ck_assert_msg(pieces, "%s", error.message);
    }
    ck_assert_int_gt(stops, 10);
    if (density == &hierarchy) ck_assert_uint_gt(whole->draws, FUNNEL_DEFAULT_DRAWS);
    if (density == wall) ck_assert_uint_gt(store.attempt, 0);
    expect_same_draws(whole, pieces);
    ck_assert(memcmp(store.rows[1], whole->rows[1], whole->draws * store.width * sizeof(double)) == 0);
    store_clear(&store);
    funnel_fit_free(whole);
    funnel_fit_free(pieces);
    funnel_density_free(wall);
    funnel_density_free(dense);
}
END_TEST

START_TEST(a_state_that_does_not_fit_is_refused) {
    Density density = target_hierarchy(&HIERARCHY);
    Store store = {0};
    funnel_error error;
    funnel_fit_free(run_a_little(&density, (funnel_sample_options){.chains = 2}, &store, 2, &error));
    ck_assert_ptr_null(
        run_a_little(&density, (funnel_sample_options){.chains = 2, .thin = 2}, &store, 2, &error));
    store.state_size -= 8;
    ck_assert_ptr_null(run_a_little(&density, (funnel_sample_options){.chains = 2}, &store, 2, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "cannot resume"));
    store_clear(&store);
}
END_TEST

static funnel_status ignore(void *context, const Checkpoint *checkpoint, funnel_error *error) {
    (void)error;
    *(size_t *)context = checkpoint->state_size;
    return FUNNEL_OK;
}

START_TEST(a_wide_run_that_streams_can_reach_its_ess_and_stores_mostly_draws) {
    Gaussian gaussian = {.dim = 70000, .spread = 1};
    Density *density = target_new(gaussian.dim, target_gaussian, &gaussian, 0);
    size_t state_size;
    DrawSink sink = {.context = &state_size, .commit = ignore};
    Run *run = run_new(density, &(funnel_sample_options){.ess = _i * 5000}, &sink, NULL);
    size_t chains = run->options.chains, fewest_held = chains * run->recorders->rows.limit / 2;
    ck_assert_uint_ge(fewest_held, 2 * (_i ? 5000 : DIAGNOSIS_ESS_GOAL));
    ck_assert(!run_commit(run, NULL, NULL));
    ck_assert_uint_gt(run_block_size(run) * chains * run->columns.count * sizeof(double), state_size);
    funnel_fit_free(&run->fit);
    funnel_density_free(density);
}
END_TEST

START_TEST(damaged_tuning_is_refused) {
    Gaussian gaussian = {.dim = 1, .spread = 1};
    Density *density = target_new(1, target_gaussian, &gaussian, 0);
    Run *run = run_new(density, &(funnel_sample_options){.chains = 1}, NULL, NULL);
    Archive saved = {0};
    run->kernel->transfer(run->plan.shared, &saved);
    const size_t places[] = {offsetof(Tuning, caution), offsetof(Tuning, repeats), offsetof(Tuning, steps),
                             offsetof(Tuning, depth)};
    memset(saved.saved + places[_i], 0x7F, sizeof(size_t));
    Archive damaged = {.source = saved.saved, .size = saved.at};
    run->kernel->transfer(run->plan.shared, &damaged);
    ck_assert(damaged.failed);
    free(saved.saved);
    funnel_fit_free(&run->fit);
    funnel_density_free(density);
}
END_TEST

START_TEST(a_given_warm_up_is_obeyed) {
    static const size_t lengths[] = {FUNNEL_NO_WARMUP, 1, 2, 3, 5, 11, 37, 150, 1000};
    Density density = target_hierarchy(&HIERARCHY);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        funnel_fit *fit = sample_or_fail(
            &density, (funnel_sample_options){.chains = 1 + i % 3, .warmup = lengths[i], .draws = 7});
        ck_assert_uint_eq(fit->warmup, i ? lengths[i] : 0);
        ck_assert_uint_eq(fit->draws, 7);
        funnel_fit_free(fit);
    }
}
END_TEST

START_TEST(thinning_and_keeping_pick_from_the_same_chain) {
    Density density = target_hierarchy(&HIERARCHY);
    funnel_fit *all = sample_or_fail(&density, (funnel_sample_options){.draws = 30});
    funnel_fit *some =
        sample_or_fail(&density, (funnel_sample_options){.draws = 10, .thin = 3, .keep = "theta[ 3 ], tau"});
    ck_assert_uint_eq(some->value_count, 2);
    ck_assert_str_eq(some->names[1], "theta[3]");
    ck_assert_str_eq(some->names[2], "lp__");
    for (size_t i = 0; i < 10; i++)
        ck_assert_double_eq(some->rows[3][i * some->column_count + 1],
                            all->rows[3][(3 * i + 2) * all->column_count + 4]);
    funnel_fit_free(all);
    funnel_fit_free(some);
}
END_TEST

static double two_far_modes(void *context, const double *x, double *grad) {
    (void)context;
    grad[0] = (x[0] > 50 ? 100 : 0) - x[0];
    return -grad[0] * grad[0] / 2;
}

START_TEST(chains_start_where_they_are_told) {
    Density *density = target_new(1, two_far_modes, NULL, 0);
    funnel_fit *fit = sample_or_fail(density, (funnel_sample_options){.draws = 100, .init = (double[]){97}});
    ck_assert_double_eq_tol(fit->summaries[0].mean, 100, 0.5);
    funnel_fit_free(fit);
    funnel_density_free(density);
}
END_TEST

static void blame(void *workspace, const double *position, funnel_error *error) {
    (void)workspace;
    error_set(error, FUNNEL_BAD_INPUT, "%g is beyond the wall", position[0]);
}

START_TEST(mistakes_are_named) {
    const struct {
        funnel_sample_options options;
        const char *message;
    } cases[] = {
        {{.draws = 10, .ess = 100}, "not both"},
        {{.chains = FUNNEL_MAX_CHAINS + 1}, "at most 1024 chains"},
        {{.ess = NAN}, "ESS must be"},
        {{.keep = "x[1] y"}, "cannot keep 'y'"},
        {{.init = (double[]){4}}, "4 is beyond the wall"},
    };
    Density *density = target_new(1, walled_normal, NULL, 0);
    density->explain = blame;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        funnel_error error;
        ck_assert_ptr_null(funnel_sample(density, &cases[i].options, &error));
        ck_assert_msg(strstr(error.message, cases[i].message), "%s", error.message);
    }
    funnel_density_free(density);
}
END_TEST

START_TEST(a_full_trace_keeps_evenly_spaced_rows) {
    Trace trace = trace_empty(1, 7);
    ck_assert(trace_reserve(&trace, 1000));
    for (size_t i = 0; i < 1000; i++) {
        double *row = trace_offer(&trace);
        if (row) *row = (double)i;
        ck_assert_uint_eq(trace.count, i / trace.stride + 1);
    }
    ck_assert_uint_eq(trace.stride, 256);
    for (size_t i = 0; i < trace.count; i++) ck_assert_double_eq(trace.rows[i], 256 * i);
    trace_clear(&trace);
}
END_TEST

START_TEST(a_full_trace_loses_no_divergence) {
    for (size_t marked = 0; marked < 100; marked++) {
        Trace trace = trace_empty(2, 6);
        trace.flag = 1;
        ck_assert(trace_reserve(&trace, 100));
        for (size_t i = 0; i < 100; i++) trace_add(&trace, (double[]){(double)i, i == marked});
        for (size_t i = 0; i < trace.count; i++)
            ck_assert_double_eq(trace.rows[2 * i + 1], i == marked / trace.stride);
        trace_clear(&trace);
    }
}
END_TEST

SUITE(runner) {
    tcase_add_test(tests, a_full_trace_loses_no_divergence);
    tcase_add_test(tests, threads_do_not_change_the_draws);
    tcase_add_loop_test(tests, a_run_stopped_again_and_again_gives_the_same_draws, 0, 3);
    tcase_add_test(tests, a_state_that_does_not_fit_is_refused);
    tcase_add_loop_test(tests, a_wide_run_that_streams_can_reach_its_ess_and_stores_mostly_draws, 0, 2);
    tcase_add_loop_test(tests, damaged_tuning_is_refused, 0, 4);
    tcase_add_test(tests, a_given_warm_up_is_obeyed);
    tcase_add_test(tests, thinning_and_keeping_pick_from_the_same_chain);
    tcase_add_test(tests, chains_start_where_they_are_told);
    tcase_add_test(tests, mistakes_are_named);
    tcase_add_test(tests, a_full_trace_keeps_evenly_spaced_rows);
}
