/* A chain as sampler programs see it, and what their operations share. */
#pragma once

#include "runtime/hamiltonian/lanes.h"
#include "runtime/programs/noise.h"
#include "runtime/programs/program.h"
#include "runtime/sampling/chain.h"

#include <math.h>

/* For reading noise, which may start anywhere. */
typedef Lanes LooseLanes __attribute__((aligned(sizeof(double))));

/* What an iteration did. */
typedef struct {
    uint64_t proposals, rejections, divergences, slice_updates, slice_evaluations, flips, violations;
    double energy_change, moved, step_factor, heating_ratio, round_trip_ratio;
} Tally;

enum { WALKER_SCRATCH_COUNT = 6 };

/* While a program runs, the chain's `logp` and `grad` are those of the tempered density. */
struct Walker {
    _Alignas(CACHE_LINE) Chain *chain;
    const Program *program;
    size_t dim, size; /* of the momentum, and of the position */
    bool logp_is_stale;
    bool adapting;
    bool reversed; /* steps and sweeps run backwards, as in the second half of a tempered transition */

    double *momentum;
    bool has_momentum;
    size_t level; /* in the schedule */
    double beta, direction, log_weight;
    uint64_t accepted_run, ended_run;

    Tally tally;
    Noise noise;
    double *scratch[WALKER_SCRATCH_COUNT]; /* each as long as the position; free between operations */
    double *next_factors;                  /* by step; 0 until one is drawn */
    double *spare_grad;                    /* for a density that always gives its gradient */
    double **states;                       /* by step */
    void **workspaces;
};

/* The arena must jump on failure. Clear the walker even then. */
void walker_init(Walker *walker, Chain *chain, const Program *program, Arena *arena);
void walker_clear(Walker *walker);

/* The walker's own state, and then that of the program's steps. */
void walker_transfer(Walker *walker, Archive *archive);
void walker_transfer_steps(Walker *walker, Archive *archive);

void walker_start_iteration(Walker *walker);
void walker_run(Walker *walker, Body body);

/* The density at an inverse temperature. `grad` may be null. */
double walker_tempered(Walker *walker, double beta, double *grad);

/* The derivative of the log density by the inverse temperature. */
double walker_heat_slope(Walker *walker);
void walker_set_level(Walker *walker, size_t level);

/* The log density at the chain's position as it is now. */
static inline double walker_evaluate(Walker *walker) {
    Chain *chain = walker->chain;
    if (walker->beta != 1 || !chain->density->logp) return walker_tempered(walker, walker->beta, NULL);
    chain->evaluations++;
    return chain->density->logp(chain->workspace, chain->position);
}

/* The same at another position. */
static inline double walker_evaluate_at(Walker *walker, Lanes *position) {
    double *own = walker->chain->position;
    walker->chain->position = (double *)position;
    double logp = walker_evaluate(walker);
    walker->chain->position = own;
    return logp;
}

/* Records that the position has changed, to one with this log density or with one not yet known. */
static inline void walker_moved(Walker *walker, double logp) {
    walker->chain->logp = logp;
    walker->chain->grad_is_current = walker->logp_is_stale = false;
}

static inline void walker_moved_blindly(Walker *walker) {
    walker->chain->grad_is_current = false;
    walker->logp_is_stale = true;
}

static inline double walker_logp(Walker *walker) {
    if (walker->logp_is_stale) walker_moved(walker, walker_evaluate(walker));
    return walker->chain->logp;
}

/* Makes the chain's `logp` and `grad` current. */
void walker_need_gradient(Walker *walker);

/* Draws the momentum if there is none yet. */
double *walker_momentum(Walker *walker);

static inline bool walker_count(Walker *walker, bool accepted) {
    walker->tally.proposals++;
    walker->tally.rejections += !accepted;
    walker->tally.moved = accepted;
    walker->ended_run = accepted ? 0 : walker->accepted_run;
    walker->accepted_run = accepted ? walker->accepted_run + 1 : 0;
    return accepted;
}

/* The Metropolis rule, which rejects NaN and +Inf too. */
static inline bool walker_accepts(Walker *walker, double log_ratio) {
    walker->tally.energy_change = -log_ratio;
    return walker_count(walker, log_ratio + noise_exponential(&walker->noise) > 0 && log_ratio < INFINITY);
}

/* The random part of a step's size, drawn anew at each call. */
double walker_random_factor(Walker *walker, const Step *step);

static inline double walker_step_factor(Walker *walker, const Step *step) {
    double factor = step->spread == 0 ? 1 : walker_random_factor(walker, step);
    walker->tally.step_factor = factor * step->size;
    return factor;
}

/* Between the step's coordinates of a whole vector and a packed copy of them. */
static inline void step_pack(const Step *step, const double *whole, double *packed) {
    for (size_t i = 0; i < step->coordinate_count; i++) packed[i] = whole[step->coordinates[i]];
}

static inline void step_unpack(const Step *step, const double *packed, double *whole) {
    for (size_t i = 0; i < step->coordinate_count; i++) whole[step->coordinates[i]] = packed[i];
}
