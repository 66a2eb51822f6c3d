/* Hamiltonian dynamics with unit masses and a step size for each coordinate. */
#include "runtime/programs/walker.h"

static void heatbath(const Step *step, Walker *walker) {
    double *momentum = walker_momentum(walker), *noise = walker->scratch[0];
    double fresh = sqrt(1 - step->fraction * step->fraction);
    rng_normals(&walker->chain->rng, step->coordinate_count, noise);
    for (size_t i = 0; i < step->coordinate_count; i++) {
        double *p = &momentum[step->coordinates[i]];
        *p = step->fraction * *p + fresh * noise[i];
    }
}

static void negate(const Step *step, Walker *walker) {
    double *momentum = walker_momentum(walker);
    for (size_t i = 0; i < step->coordinate_count; i++) momentum[step->coordinates[i]] *= -1;
}

/* Goes back in time if the factor is negative. */
static void leapfrog(const Step *step, Walker *walker, size_t count, double factor) {
    Chain *chain = walker->chain;
    walker_need_gradient(walker);
    for (size_t taken = 0; taken < count; taken++) {
        for (size_t i = 0; i < step->coordinate_count; i++) {
            size_t j = step->coordinates[i];
            walker->momentum[j] += factor * step->sizes[i] / 2 * chain->grad[j];
            chain->position[j] += factor * step->sizes[i] * walker->momentum[j];
        }
        chain->logp = walker_tempered(walker, walker->beta, chain->grad);
        for (size_t i = 0; i < step->coordinate_count; i++) {
            size_t j = step->coordinates[i];
            walker->momentum[j] += factor * step->sizes[i] / 2 * chain->grad[j];
        }
    }
}

/* Minus the total energy; -Inf for an impossible state. */
static double log_weight(const Step *step, const Walker *walker) {
    double weight = walker->chain->logp;
    for (size_t i = 0; i < step->coordinate_count; i++) {
        double p = walker->momentum[step->coordinates[i]];
        weight -= p * p / 2;
    }
    return isfinite(weight) ? weight : -INFINITY;
}

typedef struct {
    double *position, *momentum, *grad; /* whole vectors */
    double logp;
} Phase;

static void copy(double *to, const double *from, size_t count) {
    for (size_t j = 0; j < count; j++) to[j] = from[j];
}

static void save(const Walker *walker, Phase *phase) {
    copy(phase->position, walker->chain->position, walker->dim);
    copy(phase->momentum, walker->momentum, walker->dim);
    copy(phase->grad, walker->chain->grad, walker->dim);
    phase->logp = walker->chain->logp;
}

static void load(Walker *walker, const Phase *phase) {
    copy(walker->chain->position, phase->position, walker->dim);
    copy(walker->momentum, phase->momentum, walker->dim);
    copy(walker->chain->grad, phase->grad, walker->dim);
    walker->chain->logp = phase->logp;
}

/* Some states of a trajectory, and one of them picked in proportion to its weight. */
typedef struct {
    Phase picked;
    double log_weight, place;
} Window;

typedef struct {
    Phase start;
    Window near, far;
} Trajectory;

static void *trajectory_new(const Step *step, Walker *walker, Arena *arena) {
    (void)step;
    Trajectory *trajectory = ARENA_NEW(arena, Trajectory, 1);
    Phase *phases[] = {&trajectory->start, &trajectory->near.picked, &trajectory->far.picked};
    for (int i = 0; i < 3; i++) {
        double *numbers = ARENA_NEW(arena, double, 3 * walker->dim + CACHE_LINE_DOUBLES);
        *phases[i] = (Phase){numbers, numbers + walker->dim, numbers + 2 * walker->dim, 0};
    }
    return trajectory;
}

static void offer(const Step *step, Walker *walker, Window *window, double place) {
    double weight = log_weight(step, walker), before = window->log_weight;
    if (weight == -INFINITY) return;
    window->log_weight =
        before == -INFINITY ? weight : fmax(weight, before) + log1p(exp(-fabs(weight - before)));
    if (before > -INFINITY && rng_exponential(&walker->chain->rng) < window->log_weight - weight) return;
    save(walker, &window->picked);
    window->place = place;
}

static void visit(const Step *step, Walker *walker, Trajectory *trajectory, size_t state, size_t origin) {
    double place = ((double)state - (double)origin) * (double)step->jump;
    if (state < step->window) offer(step, walker, &trajectory->near, place);
    if (state + step->window > step->count / step->jump) offer(step, walker, &trajectory->far, place);
}

/* Neal (1994): the start is put at a random place in the near window, and the windows' total weights decide.
 */
static void hybrid(const Step *step, Walker *walker) {
    Trajectory *trajectory = walker->workspaces[step->index];
    double factor = walker_step_factor(walker, step);
    size_t origin = step->window > 1 ? rng_below(&walker->chain->rng, step->window) : 0;
    walker_momentum(walker);
    walker_need_gradient(walker);
    save(walker, &trajectory->start);
    save(walker, &trajectory->near.picked);
    trajectory->near.log_weight = trajectory->far.log_weight = -INFINITY;
    visit(step, walker, trajectory, origin, origin);
    for (size_t state = origin; state--;) {
        leapfrog(step, walker, step->jump, -factor);
        visit(step, walker, trajectory, state, origin);
    }
    if (origin) load(walker, &trajectory->start);
    for (size_t state = origin + 1; state <= step->count / step->jump; state++) {
        leapfrog(step, walker, step->jump, factor);
        visit(step, walker, trajectory, state, origin);
    }
    bool accepted = walker_accepts(walker, trajectory->far.log_weight - trajectory->near.log_weight);
    const Window *window = accepted ? &trajectory->far : &trajectory->near;
    load(walker, &window->picked);
    walker->tally.moved = window->place;
    if (accepted) negate(step, walker);
}

/* Every end point is taken, unless it is impossible. */
static void dynamic(const Step *step, Walker *walker) {
    Trajectory *trajectory = walker->workspaces[step->index];
    walker_momentum(walker);
    walker_need_gradient(walker);
    save(walker, &trajectory->start);
    double before = log_weight(step, walker);
    leapfrog(step, walker, step->count, walker_step_factor(walker, step));
    walker->tally.energy_change = before - log_weight(step, walker);
    if (isfinite(walker->tally.energy_change)) return;
    walker_count(walker, false);
    load(walker, &trajectory->start);
    negate(step, walker);
}

const Operation heatbath_operation = {
    .name = "heatbath",
    .arguments = {ARGUMENT_FRACTION},
    .traits = OPERATION_MOVES,
    .examples = {"heatbath 0.7 on 0:1 hybrid 2 0.5"},
    .apply = heatbath,
};

const Operation negate_operation = {
    .name = "negate",
    .traits = OPERATION_MOVES,
    .examples = {"repeat 3 heatbath 0.9 hybrid 1 0.7 negate"},
    .apply = negate,
};

const Operation hybrid_operation = {
    .name = "hybrid",
    .arguments = {ARGUMENT_TRAJECTORY, ARGUMENT_SIZE, ARGUMENT_RANGE},
    .traits = OPERATION_MOVES,
    .examples = {"heatbath hybrid 4 0.6", "heatbath 0.8 hybrid 6:3 0.8 negate",
                 "heatbath hybrid 6:3:2 0.6:4 0:1"},
    .apply = hybrid,
    .workspace_new = trajectory_new,
};

const Operation dynamic_operation = {
    .name = "dynamic",
    .arguments = {ARGUMENT_COUNT, ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"heatbath dynamic 10 0.03"},
    .apply = dynamic,
    .workspace_new = trajectory_new,
};
