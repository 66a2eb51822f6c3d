/* Random-walk Metropolis updates, of all coordinates at once or of one at a time. */
#include "runtime/programs/conditional.h"

#include <string.h>

/* Under -b the chance is Barker's R / (1 + R). */
static inline __attribute__((always_inline)) bool accepts(const Step *step, Walker *walker,
                                                          double log_ratio) {
    if (!step_has(step, 'b')) return walker_accepts(walker, log_ratio);
    walker->tally.energy_change = -log_ratio;
    return walker_count(walker,
                        noise_uniform(&walker->noise) * (1 + exp(-log_ratio)) < 1 && log_ratio < INFINITY);
}

/* The centre of the cell that holds x, in a randomly placed grid of cells 2 size wide. */
static double grid_point(Noise *noise, double x, double size) {
    double offset = noise_uniform(noise) - 0.5;
    return 2 * size * (offset + rint(x / (2 * size) - offset));
}

/* The candidate is a whole position. */
static inline __attribute__((always_inline)) void decide(const Step *step, Walker *walker, Lanes *candidate) {
    double old_logp = walker_logp(walker), logp = walker_evaluate_at(walker, candidate);
    if (!accepts(step, walker, logp - old_logp)) return;
    Lanes *position = (Lanes *)walker->chain->position;
    for (size_t j = 0, width = lanes_for(walker->size); j < width; j++) position[j] = candidate[j];
    walker_moved(walker, logp);
}

FOR_EACH_PROCESSOR static void metropolis(const Step *step, Walker *walker) {
    double factor = walker_step_factor(walker, step);
    const LooseLanes *noise = (const LooseLanes *)noise_take(&walker->noise, NOISE_STEP, walker->size);
    const Lanes *position = (const Lanes *)walker->chain->position, *sizes = (const Lanes *)step->all_sizes;
    Lanes *candidate = (Lanes *)walker->scratch[0];
    for (size_t j = 0, width = lanes_for(walker->size); j < width; j++)
        candidate[j] = position[j] + factor * sizes[j] * noise[j];
    decide(step, walker, candidate);
}

static void grid_metropolis(const Step *step, Walker *walker) {
    double factor = walker_step_factor(walker, step), *candidate = walker->scratch[0];
    memcpy(candidate, walker->chain->position, lanes_for(walker->size) * sizeof(Lanes));
    for (size_t i = 0; i < step->coordinate_count; i++) {
        double *x = &candidate[step->coordinates[i]];
        *x = grid_point(&walker->noise, *x, factor * step->sizes[i]);
    }
    decide(step, walker, (Lanes *)candidate);
}

static inline __attribute__((always_inline)) void decide_one(const Step *step, const Conditional *conditional,
                                                             double x) {
    double logp = conditional_at(conditional, x);
    if (accepts(step, conditional->walker, logp - conditional->logp))
        conditional_move(conditional, logp);
    else
        conditional_stay(conditional);
}

static inline void normal_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)i;
    decide_one(step, conditional, conditional->start + size * noise_step(&conditional->walker->noise));
}

static inline void grid_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)i;
    decide_one(step, conditional, grid_point(&conditional->walker->noise, conditional->start, size));
}

static void single_metropolis(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, normal_update);
}

static void single_grid_metropolis(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, grid_update);
}

const Operation metropolis_operation = {
    .name = "metropolis",
    .alias = "met",
    .flags = "b",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"metropolis 0.8", "metropolis -b 1:-2", "stepsizes 1=3 met 0.5:4 on 1:2"},
    .apply = metropolis,
};

const Operation grid_metropolis_operation = {
    .name = "rgrid-met",
    .flags = "b",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"rgrid-met 1.5"},
    .apply = grid_metropolis,
};

const Operation single_metropolis_operation = {
    .name = "met-1",
    .flags = "br",
    .arguments = {ARGUMENT_SIZE, ARGUMENT_RANGE},
    .traits = OPERATION_MOVES | OPERATION_DISCRETE,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"met-1 1.5", "met-1 -b -r 2 0:1"},
    .apply = single_metropolis,
};

const Operation single_grid_metropolis_operation = {
    .name = "rgrid-met-1",
    .flags = "br",
    .arguments = {ARGUMENT_SIZE, ARGUMENT_RANGE},
    .traits = OPERATION_MOVES | OPERATION_DISCRETE,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"rgrid-met-1 2"},
    .apply = single_grid_metropolis,
};
