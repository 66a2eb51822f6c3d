/* Adaptive Metropolis (Haario, Saksman and Tamminen): the proposal has 2.38^2 / d times the covariance of the
 * chain's recent states. States are gathered in windows that double, so early ones are forgotten. Until the
 * first estimates are good, a further factor steers the acceptance rate; each window starts it afresh. */
#include "runtime/linalg/linalg.h"
#include "runtime/programs/walker.h"

#include <string.h>

enum { MOST_COORDINATES = 1000, FIRST_WINDOW = 20 /* updates per coordinate */ };

static const double OPTIMAL_SCALE = 2.38; /* Roberts, Gelman and Gilks */

typedef struct {
    double seen, windows, log_scale;
    double numbers[]; /* the mean, the scatter matrix, and the proposal's Cholesky factor */
} State;

static funnel_status bind(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena, (void)program;
    size_t d = step->coordinate_count;
    if (d > MOST_COORDINATES)
        return program_error(error, step->operation->name,
                             "%zu coordinates are too many for one covariance matrix; "
                             "update at most %d at a time with `on`",
                             d, MOST_COORDINATES);
    step->state_size = sizeof(State) / sizeof(double) + d + 2 * d * d;
    return FUNNEL_OK;
}

static void *workspace_new(const Step *step, Walker *walker, Arena *arena) {
    (void)walker;
    size_t d = step->coordinate_count;
    return ARENA_NEW(arena, double, d *d + linalg_scratch_size(d, 0));
}

/* The last proposal's shape counts as a few states, which keeps the estimate positive definite. */
static void end_window(size_t d, State *state, double *room) {
    double *scatter = state->numbers + d, *factor = scatter + d * d;
    double weight = (double)d + 4, kept = weight * exp(2 * state->log_scale);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++) {
            double old = 0;
            for (size_t k = 0; k <= j; k++) old += factor[i * d + k] * factor[j * d + k];
            scatter[j * d + i] = scatter[i * d + j] =
                (scatter[i * d + j] + kept * old) / (state->seen + weight);
        }
    linalg_cholesky(d, scatter, room, room + d * d);
    if (isfinite(room[d * d - 1])) {
        memcpy(factor, room, d * d * sizeof *factor);
        state->log_scale = 0;
    }
    memset(state->numbers, 0, (d + d * d) * sizeof(double));
    state->seen = 0;
    state->windows++;
}

static void learn(const Step *step, Walker *walker, State *state, bool accepted) {
    size_t d = step->coordinate_count;
    double *mean = state->numbers, *scatter = mean + d, *deviation = walker->scratch[0];
    double window = ldexp(FIRST_WINDOW * (double)d, (int)fmin(state->windows / 2, 60));
    state->seen++;
    state->log_scale += (accepted - (0.234 + 0.2 / (double)d)) * 4 / sqrt(state->seen + window);
    for (size_t i = 0; i < d; i++) {
        deviation[i] = walker->chain->position[step->coordinates[i]] - mean[i];
        mean[i] += deviation[i] / state->seen;
        double part = deviation[i] * (1 - 1 / state->seen);
        for (size_t j = 0; j <= i; j++) scatter[i * d + j] += part * deviation[j];
    }
    if (state->seen >= window) end_window(d, state, walker->workspaces[step->index]);
}

static void adaptive_metropolis(const Step *step, Walker *walker) {
    size_t d = step->coordinate_count;
    State *state = (State *)walker->states[step->index];
    double *factor = state->numbers + d + d * d, *position = walker->chain->position;
    double *old = walker->scratch[0], *noise = walker->scratch[1], old_logp = walker_logp(walker);
    if (factor[0] == 0)
        for (size_t i = 0; i < d; i++) factor[i * d + i] = step->sizes[i];
    double scale = walker_step_factor(walker, step) * exp(state->log_scale) * OPTIMAL_SCALE / sqrt((double)d);
    step_pack(step, position, old);
    rng_normals(&walker->chain->rng, d, noise);
    for (size_t i = 0; i < d; i++) {
        double move = 0;
        for (size_t j = 0; j <= i; j++) move += factor[i * d + j] * noise[j];
        position[step->coordinates[i]] += scale * move;
    }
    double logp = walker_evaluate(walker);
    bool accepted = walker_accepts(walker, logp - old_logp);
    if (accepted)
        walker_moved(walker, logp);
    else
        step_unpack(step, old, position);
    if (walker->adapting) learn(step, walker, state, accepted);
}

const Operation adaptive_metropolis_operation = {
    .name = "adaptive-met",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES | OPERATION_ADAPTS,
    .examples = {"adaptive-met"},
    .apply = adaptive_metropolis,
    .bind = bind,
    .workspace_new = workspace_new,
};
