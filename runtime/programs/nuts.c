/* NUTS on some of the coordinates, by the default sampler's transition on a density of those alone. In
 * warm-up it fits a step size and a Fisher diagonal metric, over windows that double. */
#include "runtime/hamiltonian/orbits.h"
#include "runtime/hamiltonian/step_size.h"
#include "runtime/programs/walker.h"

enum { MOST_DEPTH = 10, FIRST_WINDOW = 10 };

static const double TARGET_ACCURACY = 0.8, FIRST_STEP_SIZE = 0.5;

typedef struct {
    double mean, scatter;
} Moments;

typedef struct {
    double seen, windows, step_size;
    struct {
        Moments position, score;
        double scale;
    } coordinates[];
} State;

typedef struct {
    Chain chain;
    const Step *step;
    Walker *walker;
    Density density;
    Metric metric;
    Orbits orbits;
} Block;

static double block_logp_grad(void *workspace, const double *position, double *grad) {
    const Block *block = workspace;
    Walker *walker = block->walker;
    step_unpack(block->step, position, walker->chain->position);
    double logp = walker_tempered(walker, walker->beta, walker->scratch[0]);
    step_pack(block->step, walker->scratch[0], grad);
    return logp;
}

static void *block_itself(const Density *density) {
    return (void *)density->model;
}

static void *block_new(const Step *step, Walker *walker, Arena *arena) {
    Block *block = ARENA_NEW(arena, Block, 1);
    block->step = step;
    block->walker = walker;
    block->density = (Density){.model = block,
                               .dim = step->coordinate_count,
                               .workspace_new = block_itself,
                               .logp_grad = block_logp_grad};
    chain_init(&block->chain, &block->density, 0, 0, arena);
    metric_init(&block->metric, step->coordinate_count, 0, arena);
    orbits_init(&block->orbits, &block->chain, arena);
    block->orbits.integrator.metric = &block->metric;
    return block;
}

static funnel_status bind(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena, (void)program, (void)error;
    step->state_size =
        (sizeof(State) + step->coordinate_count * sizeof((State *)0)->coordinates[0]) / sizeof(double);
    return FUNNEL_OK;
}

static void add(Moments *moments, double value, double count) {
    double deviation = value - moments->mean;
    moments->mean += deviation / count;
    moments->scatter += deviation * (value - moments->mean);
}

static void learn(State *state, const Chain *chain, double accuracy) {
    double window = ldexp(FIRST_WINDOW, (int)fmin(state->windows / 2, 60));
    bool ends = ++state->seen >= window;
    state->step_size =
        step_size_update(state->step_size, accuracy, TARGET_ACCURACY, FIRST_WINDOW / (state->seen + window));
    for (size_t i = 0; i < chain->density->dim; i++) {
        Moments *position = &state->coordinates[i].position, *score = &state->coordinates[i].score;
        add(position, chain->position[i], state->seen);
        add(score, chain->grad[i], state->seen);
        if (!ends) continue;
        double scale = pow(position->scatter / score->scatter, 0.25);
        if (scale > 0 && scale < INFINITY) state->coordinates[i].scale = scale;
        *position = *score = (Moments){0};
    }
    if (ends) state->seen = 0, state->windows++;
}

static void nuts(const Step *step, Walker *walker) {
    Block *block = walker->workspaces[step->index];
    State *state = (State *)walker->states[step->index];
    for (size_t i = 0; i < step->coordinate_count; i++) {
        if (state->step_size == 0) state->coordinates[i].scale = step->sizes[i];
        ((double *)block->metric.outer)[i] = state->coordinates[i].scale;
    }
    if (state->step_size == 0) state->step_size = FIRST_STEP_SIZE;
    double factor = walker_step_factor(walker, step);
    block->orbits.integrator.step_size = walker->tally.step_factor = state->step_size * factor;

    walker_need_gradient(walker);
    step_pack(step, walker->chain->position, block->chain.position);
    step_pack(step, walker->chain->grad, block->chain.grad);
    block->chain.logp = walker->chain->logp;
    block->chain.rng = walker->chain->rng;
    Transition transition = nuts_transition(&block->orbits, MOST_DEPTH);
    walker->chain->rng = block->chain.rng;
    step_unpack(step, block->chain.position, walker->chain->position);
    walker_moved(walker, block->chain.logp);

    walker->tally.divergences += transition.divergent;
    walker->tally.moved = (double)transition.jump;
    if (walker->adapting) learn(state, &block->chain, transition.accuracy);
}

const Operation nuts_operation = {
    .name = "nuts",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES | OPERATION_ADAPTS,
    .examples = {"nuts", "temp-sched 0.5 nuts on g,m rand-dir sim-temp"},
    .apply = nuts,
    .bind = bind,
    .workspace_new = block_new,
};
