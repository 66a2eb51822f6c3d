/* Every operation's examples, applied to exact draws of known targets, must leave their moments where they
 * are. */
#include "runtime/programs/program.h"
#include "runtime/sampling/kernel.h"
#include "tests/runtime/programs/target.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WARMUP = 300, FEATURES = 2 * TARGET_LARGE_SIZE + 1 };

static const double MOST_Z = 4.5;

typedef struct {
    Arena arena;
    jmp_buf no_memory;
    Chain chain;
    KernelPlan plan;
} Rig;

/* A tiny update of one coordinate comes first, since a program must be able to move them all. */
static bool rig_start(Rig *rig, const Density *target, const char *example) {
    *rig = (Rig){.arena.on_failure = &rig->no_memory};
    if (setjmp(rig->no_memory)) ck_abort_msg("out of memory");
    funnel_sample_options options = {.chains = 1,
                                     .sampler = arena_format(&rig->arena, "met-1 -r 1e-6 %s", example)};
    ck_assert(chain_init(&rig->chain, target, 1, 0, &rig->arena));
    if (program_kernel.setup(&options, &rig->chain, &rig->arena, &rig->plan, NULL)) {
        program_kernel.teardown(rig->plan.shared);
        arena_clear(&rig->arena);
        return false;
    }
    target_draw(target, &rig->chain.rng, rig->chain.position);
    chain_evaluate(&rig->chain);
    return true;
}

static void rig_step(Rig *rig, bool warming_up) {
    double statistics[8];
    program_kernel.step(rig->plan.shared, &rig->chain, warming_up, statistics);
}

static void rig_end(Rig *rig) {
    program_kernel.teardown(rig->plan.shared);
    arena_clear(&rig->arena);
}

static void add_features(const double *x, size_t size, double sign, double *features) {
    features[0] += sign * x[0] * x[1];
    for (size_t j = 0; j < size; j++) {
        features[2 * j + 1] += sign * x[j];
        features[2 * j + 2] += sign * x[j] * x[j];
    }
}

/* The largest z score of the change in a feature. An annealed chain cannot be moved by hand, so it runs on
 * and is held against fresh draws. */
static double largest_drift(Rig *rig, const Density *target, size_t trials, bool runs_on) {
    size_t size = target->dim + target->discrete_count;
    double *changes = calloc(trials * FEATURES, sizeof *changes), exact[TARGET_LARGE_SIZE], most = 0,
           most_sd = 0;
    Rng rng;
    rng_init(&rng, 2, 0, RNG_CHECK);
    for (int i = 0; i < WARMUP; i++) rig_step(rig, true);
    for (size_t trial = 0; trial < trials; trial++) {
        target_draw(target, &rng, exact);
        add_features(exact, size, -1, changes + trial * FEATURES);
        if (!runs_on) {
            memcpy(rig->chain.position, exact, size * sizeof *exact);
            chain_evaluate(&rig->chain);
        }
        rig_step(rig, false);
        rig_step(rig, false);
        add_features(rig->chain.position, size, 1, changes + trial * FEATURES);
    }
    funnel_summary summaries[FEATURES];
    ck_assert(!funnel_summarise(
        &(funnel_draws){(const double *[]){changes}, 1, trials, FEATURES, FEATURES, 1, NULL}, 1, summaries,
        NULL));
    for (size_t i = 0; i < FEATURES; i++) {
        most = fmax(most, fabs(summaries[i].mean) / summaries[i].mcse);
        most_sd = fmax(most_sd, summaries[i].sd);
    }
    ck_assert_msg(most_sd > 0.2, "the chain hardly moves");
    free(changes);
    return most;
}

static size_t trial_count(const Density *target) {
    return (target == &small_target ? 8000 : 2000) * (getenv("FUNNEL_LONG_TESTS") ? 50 : 1);
}

START_TEST(an_operation_leaves_targets_invariant) {
    const Operation *operation = operations[_i];
    ck_assert_msg(operation->examples[0], "%s has no example", operation->name);
    for (size_t i = 0; i < sizeof operation->examples / sizeof(char *) && operation->examples[i]; i++) {
        const char *example = operation->examples[i];
        bool has_run = operation->traits & OPERATION_COMPILES; /* tested with the compiler */
        for (const Density *target = &small_target; target;
             target = target == &small_target ? &large_target : NULL) {
            Rig rig;
            if (!rig_start(&rig, target, example)) continue;
            double z = largest_drift(&rig, target, trial_count(target), operation == &annealing_operation);
            ck_assert_msg(z < MOST_Z, "`%s` moves a moment by %.1f standard errors in %zu dimensions",
                          example, z, target->dim);
            rig_end(&rig);
            has_run = true;
        }
        ck_assert_msg(has_run, "`%s` is refused", example);
    }
}
END_TEST

START_TEST(the_battery_sees_a_bias) {
    Rig rig;
    ck_assert(rig_start(&rig, &small_target, "heatbath dynamic 2 0.7"));
    ck_assert_double_gt(largest_drift(&rig, &small_target, trial_count(&small_target), false), MOST_Z);
    rig_end(&rig);
}
END_TEST

static void transfer(Rig *rig, Archive *archive) {
    chain_transfer(&rig->chain, archive);
    program_kernel.transfer(rig->plan.shared, archive);
    ck_assert(!archive->failed);
}

START_TEST(a_restored_chain_goes_on_exactly) {
    const char *example = operations[_i]->examples[0];
    Rig first, second;
    const Density *target = strstr(example, "temp-base") ? &small_target : &large_target;
    if (!rig_start(&first, target, example)) {
        ck_assert(operations[_i]->traits & OPERATION_COMPILES);
        return;
    }
    ck_assert(rig_start(&second, target, example));
    for (int i = 0; i < 250; i++) rig_step(&first, true);
    Archive saved = {0};
    transfer(&first, &saved);
    transfer(&second, &(Archive){.source = saved.saved, .size = saved.at});
    for (int i = 0; i < 300; i++) rig_step(&first, i < 200), rig_step(&second, i < 200);
    ck_assert_mem_eq(first.chain.position, second.chain.position,
                     (target->dim + target->discrete_count) * sizeof(double));
    free(saved.saved);
    rig_end(&first);
    rig_end(&second);
}
END_TEST

SUITE(invariance) {
    tcase_add_loop_test(tests, an_operation_leaves_targets_invariant, 0, (int)operation_count);
    tcase_add_test(tests, the_battery_sees_a_bias);
    tcase_add_loop_test(tests, a_restored_chain_goes_on_exactly, 0, (int)operation_count);
}
