/* Random-walk Metropolis updates, of all coordinates at once or of one at a time. */
#include "runtime/programs/conditional.h"

/* Under -b the chance is Barker's R / (1 + R). */
static inline bool accepts(const Step *step, Walker *walker, double log_ratio) {
    if (!step_has(step, 'b')) return walker_accepts(walker, log_ratio);
    walker->tally.energy_change = -log_ratio;
    return walker_count(walker,
                        rng_uniform(&walker->chain->rng) * (1 + exp(-log_ratio)) < 1 && log_ratio < INFINITY);
}

/* The centre of the cell that holds x, in a randomly placed grid of cells 2 size wide. */
static double grid_point(Rng *rng, double x, double size) {
    double offset = rng_uniform(rng) - 0.5;
    return 2 * size * (offset + rint(x / (2 * size) - offset));
}

static inline void decide(const Step *step, Walker *walker, double old_logp, const double *old) {
    double logp = walker_evaluate(walker);
    if (accepts(step, walker, logp - old_logp))
        walker_moved(walker, logp);
    else
        step_unpack(step, old, walker->chain->position);
}

static void metropolis(const Step *step, Walker *walker) {
    double logp = walker_logp(walker), factor = walker_step_factor(walker, step);
    double *position = walker->chain->position, *old = walker->scratch[0], *noise = walker->scratch[1];
    rng_normals(&walker->chain->rng, step->coordinate_count, noise);
    for (size_t i = 0; i < step->coordinate_count; i++) {
        double *x = &position[step->coordinates[i]];
        old[i] = *x;
        *x += factor * step->sizes[i] * noise[i];
    }
    decide(step, walker, logp, old);
}

static void grid_metropolis(const Step *step, Walker *walker) {
    double logp = walker_logp(walker), factor = walker_step_factor(walker, step), *old = walker->scratch[0];
    step_pack(step, walker->chain->position, old);
    for (size_t i = 0; i < step->coordinate_count; i++)
        walker->chain->position[step->coordinates[i]] =
            grid_point(&walker->chain->rng, old[i], factor * step->sizes[i]);
    decide(step, walker, logp, old);
}

static inline void decide_one(const Step *step, const Conditional *conditional, double x) {
    double logp = conditional_at(conditional, x);
    if (accepts(step, conditional->walker, logp - conditional->logp))
        conditional_move(conditional, logp);
    else
        conditional_stay(conditional);
}

static inline void normal_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)i;
    decide_one(step, conditional, conditional->start + size * rng_normal(&conditional->walker->chain->rng));
}

static inline void grid_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)i;
    decide_one(step, conditional, grid_point(&conditional->walker->chain->rng, conditional->start, size));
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
