#include "runtime/elimination/elimination.h"
#include "runtime/random/rng.h"
#include "runtime/simd/kernels.h"
#include "runtime/support/arena.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Arena arena;
    Rng rng;
    LIST(size_t) states;
    LIST(EliminationFactor) factors;
    LIST(EliminationTerm) terms;
    LIST(double) table;
    EliminationPlan *plan;
    double *scratch;
} Graph;

static Graph g;

static void start(uint64_t seed) {
    rng_init(&g.rng, seed, 0, RNG_CHECK);
}

static void finish(void) {
    elimination_plan_free(g.plan);
    free(g.scratch);
    arena_clear(&g.arena);
    g = (Graph){0};
}

static void add_variables(size_t count, size_t states) {
    for (size_t v = 0; v < count; v++) LIST_PUSH(&g.arena, g.states, states);
}

static size_t add_entries(size_t count, double spread) {
    for (size_t i = 0; i < count; i++) LIST_PUSH(&g.arena, g.table, spread * rng_normal(&g.rng));
    return g.table.count - count;
}

static void add_factor(size_t base, size_t count, const EliminationTerm *terms) {
    LIST_PUSH(&g.arena, g.factors, (EliminationFactor){base, g.terms.count, count});
    for (size_t i = 0; i < count; i++) LIST_PUSH(&g.arena, g.terms, terms[i]);
}

static void add_pair(size_t base, size_t from, size_t to) {
    add_factor(base, 2, (EliminationTerm[]){{from, g.states.items[to]}, {to, 1}});
}

/* Now and then it overlaps the entries of earlier factors. */
static void add_random_factor(size_t count, const size_t *scope, double spread) {
    EliminationTerm terms[4];
    size_t size = 1 + rng_below(&g.rng, 2);
    for (size_t i = 0; i < count; i++) {
        terms[i] = (EliminationTerm){scope[i], size};
        size *= g.states.items[scope[i]];
    }
    add_factor(size <= g.table.count && !rng_below(&g.rng, 3) ? 0 : add_entries(size, spread), count, terms);
}

static EliminationStatus plan(void) {
    EliminationProblem problem = {g.states.count, g.factors.count, g.states.items, g.factors.items,
                                  g.terms.items};
    EliminationStatus status = elimination_plan_new(&problem, &g.plan);
    if (status != ELIMINATION_OK) return status;
    size_t bytes = elimination_scratch_size(g.plan) * sizeof(double);
    g.scratch = memset(malloc(bytes), 0xff, bytes);
    return status;
}

static double sum(void) {
    return elimination_sum(g.plan, g.table.items, g.scratch);
}

static double *adjoint(double seed) {
    double *table_adjoint = ARENA_NEW(&g.arena, double, g.table.count);
    elimination_adjoint(g.plan, seed, table_adjoint, g.scratch);
    return table_adjoint;
}

static size_t entry_at(const EliminationFactor *factor, const double *states) {
    size_t entry = factor->base;
    for (size_t i = factor->first_term; i < factor->first_term + factor->term_count; i++)
        entry += g.terms.items[i].stride * (size_t)states[g.terms.items[i].variable];
    return entry;
}

static double log_weight(const double *states) {
    double total = 0;
    LIST_EACH (factor, g.factors) total += g.table.items[entry_at(factor, states)];
    return total;
}

static bool next_state(double *states) {
    for (size_t v = 0; v < g.states.count; v++) {
        if (++states[v] < g.states.items[v]) return true;
        states[v] = 0;
    }
    return false;
}

static double log_add(double a, double b) {
    return a == -INFINITY ? b : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static double brute_force(double *marginals) {
    double *states = ARENA_NEW(&g.arena, double, g.states.count), total = -INFINITY;
    do total = log_add(total, log_weight(states));
    while (next_state(states));
    if (total == -INFINITY) return total;
    do {
        double probability = exp(log_weight(states) - total);
        LIST_EACH (factor, g.factors) marginals[entry_at(factor, states)] += probability;
    } while (next_state(states));
    return total;
}

static void expect_brute_force(int seed) {
    double *wanted = ARENA_NEW(&g.arena, double, g.table.count), total = brute_force(wanted), got = sum();
    if (got != total && !(fabs(got - total) < 1e-11 * (1 + fabs(total))))
        ck_abort_msg("seed %d: the log sum is %.17g, not %.17g", seed, got, total);
    double *marginals = adjoint(-2);
    for (size_t i = 0; i < g.table.count; i++)
        if (!(fabs(marginals[i] / -2 - wanted[i]) < 1e-9 * wanted[i] + 1e-17) ||
            (marginals[i] && g.table.items[i] == -INFINITY))
            ck_abort_msg("seed %d: entry %zu has %.17g, not %.17g", seed, i, marginals[i] / -2, wanted[i]);
}

typedef enum { LONE, CHAIN, TREE, LOOPS, SHAPE_COUNT } Shape;

static void make_random_graph(Shape shape, size_t count, double spread, double pair_spread) {
    size_t usual = 2 + rng_below(&g.rng, count < 5 ? 5 : 2);
    for (size_t v = 0; v < count; v++)
        add_variables(1, rng_below(&g.rng, 4) ? usual : 1 + rng_below(&g.rng, 5));
    for (size_t v = 0; v < count; v++) {
        for (size_t i = rng_below(&g.rng, 3); i > 0; i--)
            add_random_factor(rng_below(&g.rng, 8) > 0, &v, spread);
        if (!v || shape == LONE || !rng_below(&g.rng, 8)) continue;
        size_t other = shape == CHAIN ? v - 1 : rng_below(&g.rng, v);
        add_random_factor(2, (size_t[]){other, v}, pair_spread);
        if (!rng_below(&g.rng, 4)) add_random_factor(2, (size_t[]){v, other}, pair_spread);
        if (shape == LOOPS && other)
            add_random_factor(2 + rng_below(&g.rng, 2), (size_t[]){v, rng_below(&g.rng, other), other},
                              pair_spread);
    }
}

START_TEST(random_graphs_match_brute_force) {
    static const double spreads[][2] = {{1, 1}, {300, 1}, {100, 50}, {1000, 1000}};
    for (int seed = 0; seed < 400; seed++, finish()) {
        start(seed);
        make_random_graph(_i, rng_below(&g.rng, 8), spreads[seed % 4][0], spreads[seed % 4][1]);
        ck_assert_int_eq(plan(), ELIMINATION_OK);
        for (int round = 0; round < 3; round++) {
            expect_brute_force(seed);
            LIST_EACH (entry, g.table) *entry = rng_below(&g.rng, 7) ? *entry : -INFINITY;
        }
    }
}
END_TEST

START_TEST(a_nan_or_infinite_entry_gives_nan_even_beside_impossible_ones) {
    for (int seed = 0; seed < 300; seed++, finish()) {
        start(seed);
        make_random_graph(_i, 6, 1, 1);
        add_random_factor(1, (size_t[]){2}, 1);
        ck_assert_int_eq(plan(), ELIMINATION_OK);
        double states[6];
        for (size_t v = 0; v < 6; v++) states[v] = rng_below(&g.rng, g.states.items[v]);
        LIST_EACH (entry, g.table) *entry = rng_below(&g.rng, 1 + seed % 5) ? *entry : -INFINITY;
        size_t spoiled = entry_at(g.factors.items + rng_below(&g.rng, g.factors.count), states);
        g.table.items[spoiled] = seed % 2 ? NAN : INFINITY;
        ck_assert_msg(isnan(sum()), "seed %d gives %g", seed, sum());
        ck_assert(adjoint(1)[spoiled] == 0);
        elimination_draw(g.plan, &g.rng, states, g.scratch);
        ck_assert_double_nan(states[5]);
    }
}
END_TEST

START_TEST(draws_follow_the_joint_distribution) {
    enum { DRAWS = 20000, COUNT = 4 };
    for (int seed = 0; seed < 6; seed++, finish()) {
        start(seed);
        make_random_graph(_i, COUNT, 1, 1);
        if (seed % 2 && g.table.count) g.table.items[g.table.count - 1] = -INFINITY;
        ck_assert_int_eq(plan(), ELIMINATION_OK);
        double total = sum(), states[COUNT], counts[6][6][6][6] = {0};
        if (total == -INFINITY) continue;
        adjoint(1);
        for (int draw = 0; draw < DRAWS; draw++) {
            elimination_draw(g.plan, &g.rng, states, g.scratch);
            counts[(int)states[0]][(int)states[1]][(int)states[2]][(int)states[3]]++;
        }
        memset(states, 0, sizeof states);
        do {
            double wanted = DRAWS * exp(log_weight(states) - total);
            double got = counts[(int)states[0]][(int)states[1]][(int)states[2]][(int)states[3]];
            ck_assert_msg(fabs(got - wanted) <= 5 * sqrt(wanted) + (wanted ? 3 : 0),
                          "seed %d: %g draws, not %g", seed, got, wanted);
        } while (next_state(states));
    }
}
END_TEST

/* The transitions come first in the table, then the emissions with the step fastest. */
static void make_chain(size_t steps, size_t states, double spread) {
    add_variables(steps, states);
    size_t transitions = add_entries(states * states, 1), emissions = add_entries(steps * states, spread);
    for (size_t t = 1; t < steps; t++) add_pair(transitions, t - 1, t);
    for (size_t t = 0; t < steps; t++) add_factor(emissions + t, 1, &(EliminationTerm){t, steps});
}

static double forward_algorithm(size_t steps, size_t states) {
    const double *transitions = g.table.items, *emissions = transitions + states * states;
    double now[16] = {0}, before[16], total = -INFINITY;
    for (size_t t = 0; t < steps; t++) {
        memcpy(before, now, sizeof now);
        for (size_t j = 0; j < states; j++) {
            now[j] = t ? -INFINITY : 0;
            for (size_t i = 0; t && i < states; i++)
                now[j] = log_add(now[j], before[i] + transitions[i * states + j]);
            now[j] += emissions[j * steps + t];
        }
    }
    for (size_t j = 0; j < states; j++) total = log_add(total, now[j]);
    return total;
}

START_TEST(long_chains_match_the_forward_algorithm) {
    size_t states = (size_t[]){2, 3, 4, 11}[_i % 4], steps = _i ? 1500 : 100000;
    start(_i);
    make_chain(steps, states, _i / 4 == 1 ? 500 : 2);
    if (_i / 4 == 2) /* no way back: early states fade beyond the range of a double, and may yet win */
        for (size_t i = 0; i < states * states; i++)
            if (i % states < i / states) g.table.items[i] = -INFINITY;
    ck_assert_int_eq(plan(), ELIMINATION_OK);
    double wanted = forward_algorithm(steps, states);
    ck_assert_double_eq_tol(sum(), wanted, 1e-12 * fabs(wanted));

    double *marginals = adjoint(1), slope = 0, *direction = ARENA_NEW(&g.arena, double, g.table.count),
           h = 1e-5;
    rng_normals(&g.rng, g.table.count, direction);
    for (size_t i = 0; i < g.table.count; i++) {
        slope += marginals[i] * direction[i];
        g.table.items[i] += h * direction[i];
    }
    double above = sum();
    for (size_t i = 0; i < g.table.count; i++) g.table.items[i] -= 2 * h * direction[i];
    ck_assert_double_eq_tol((above - sum()) / (2 * h), slope, 1e-5 * steps);
}
END_TEST

START_TEST(a_state_too_unlikely_for_a_double_can_still_win) {
    start(0);
    make_chain(3, 2, 0);
    memcpy(g.table.items, (double[]){0, -INFINITY, -INFINITY, 0, 0, 0, -5000, -2000, 0, 0},
           10 * sizeof(double));
    ck_assert_int_eq(plan(), ELIMINATION_OK);
    ck_assert_double_eq(sum(), -2000);
}
END_TEST

/* The derivative of such an entry is as large as the entry, so a trace of probability would ruin a gradient.
 */
START_TEST(a_hugely_negative_entry_has_no_adjoint) {
    start(0);
    make_chain(5, 2, 1);
    g.table.items[_i] = -1e200;
    ck_assert_int_eq(plan(), ELIMINATION_OK);
    ck_assert_double_finite(sum());
    ck_assert_double_eq(adjoint(1)[_i], 0);
}
END_TEST

START_TEST(many_labels_around_one_hub_are_summed) {
    size_t count = 20000;
    start(0);
    add_variables(count + 1, 2);
    add_entries(4, 0);
    for (size_t v = 1; v <= count; v++) add_pair(0, 0, v);
    ck_assert_int_eq(plan(), ELIMINATION_OK);
    ck_assert_double_eq_tol(sum(), (count + 1) * M_LN2, 1e-9);
    ck_assert_double_eq_tol(adjoint(1)[3], count / 4.0, 1e-9);
}
END_TEST

static void make_lattice(size_t width, size_t length) {
    add_variables(width * length, 2);
    add_entries(4, 0);
    for (size_t v = 0; v < width * length; v++) {
        if (v % width) add_pair(0, v - 1, v);
        if (v >= width) add_pair(0, v - width, v);
    }
}

START_TEST(a_narrow_lattice_is_summed_and_a_wide_one_refused) {
    make_lattice(10, 40);
    ck_assert_int_eq(plan(), ELIMINATION_OK);
    ck_assert_double_eq_tol(sum(), 400 * M_LN2, 1e-10);
    finish();
    make_lattice(60, 60);
    ck_assert_int_eq(plan(), ELIMINATION_TOO_DEAR);
    ck_assert_ptr_null(g.plan);
}
END_TEST

START_TEST(weights_are_accurate_at_every_width) {
    enum { COUNT = 2051 };
    const Kernels *kernel = kernels_up_to(2 << _i % 3);
    size_t states = 2 + _i / 3;
    start(_i);
    add_entries(states * COUNT, 30);
    double *logs = g.table.items, wanted = 0;
    Cells cells = {ARENA_NEW(&g.arena, double, states *COUNT), states, COUNT, COUNT};
    double *marginals = ARENA_NEW(&g.arena, double, states *COUNT);
    kernel->gather(&cells, logs, COUNT, 1);
    double got = kernel->normalize(&cells, NULL);
    kernel->scatter(&cells, 1, marginals, COUNT, 1);
    for (size_t i = 0; i < COUNT; i++) {
        double total = -INFINITY;
        for (size_t k = 0; k < states; k++) total = log_add(total, logs[k * COUNT + i]);
        for (size_t k = 0; k < states; k++)
            ck_assert(fabs(marginals[k * COUNT + i] / exp(logs[k * COUNT + i] - total) - 1) < 1e-13);
        wanted += total;
    }
    ck_assert_double_eq_tol(got, wanted, 1e-9);

    for (size_t i = 0; i < COUNT; i++) cells.at[i] = logs[i] = 1400 * (rng_uniform(&g.rng) - 0.5);
    kernel->exp(COUNT, cells.at);
    for (size_t i = 0; i < COUNT; i++) ck_assert(fabsl(cells.at[i] / expl(logs[i]) - 1) < 0x1p-52);
}
END_TEST

SUITE(elimination) {
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, random_graphs_match_brute_force, 0, SHAPE_COUNT);
    tcase_add_loop_test(tests, a_nan_or_infinite_entry_gives_nan_even_beside_impossible_ones, 0, SHAPE_COUNT);
    tcase_add_loop_test(tests, draws_follow_the_joint_distribution, 0, SHAPE_COUNT);
    tcase_add_loop_test(tests, long_chains_match_the_forward_algorithm, 0, 12);
    tcase_add_test(tests, a_state_too_unlikely_for_a_double_can_still_win);
    tcase_add_loop_test(tests, a_hugely_negative_entry_has_no_adjoint, 0, 14);
    tcase_add_test(tests, many_labels_around_one_hub_are_summed);
    tcase_add_test(tests, a_narrow_lattice_is_summed_and_a_wide_one_refused);
    tcase_add_loop_test(tests, weights_are_accurate_at_every_width, 0, 6);
}
