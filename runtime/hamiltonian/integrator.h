/* Hamiltonian dynamics in whitened coordinates, by leapfrog steps that are halved where they must be.
 *
 * A step of size e kicks by e/2, drifts by e / (1 + e^2/4), and kicks again. Like any leapfrog step it is
 * reversible and keeps volume. With this drift it is also exact for N(m, I), where it is a rotation by
 * 2 atan(e/2), so the energy error comes only from what the metric has failed to fit. */
#pragma once

#include "runtime/hamiltonian/metric.h"

typedef struct {
    Lanes *position, *grad;  /* the density's */
    Lanes *momentum, *force; /* whitened */
    double logp, energy;
} PhasePoint;

/* The caller sets the first four members, and may change them between transitions. */
typedef struct {
    const Metric *metric;
    double step_size;
    unsigned most_halvings; /* 0 gives plain leapfrog steps */
    double tolerance;       /* the range of the energy within a step, above which it is halved */

    size_t parts; /* the leapfrog steps that made up the last step */
    Chain *chain;
    PhasePoint probe;
    Lanes *scratch;
} Integrator;

/* What one transition did. */
typedef struct {
    double energy;     /* of the point chosen */
    double acceptance; /* mean of min(1, exp(-error)) over the steps; one that was halved counts as 0 */
    double accuracy;   /* likewise, of 2 / (1 + exp|error|), which is less noisy at equilibrium */
    size_t steps, halved_steps;
    size_t jump; /* steps from the start to the point chosen */
    unsigned depth;
    bool divergent, saturated;
} Transition;

typedef enum {
    STEP_WHOLE,
    STEP_HALVED,
    STEP_IRREVERSIBLE, /* the way back would take other steps, so the point may not be used */
    STEP_DIVERGED,
} StepOutcome;

/* The arena must have `on_failure` set. */
void integrator_init(Integrator *integrator, Chain *chain, Arena *arena);
void phase_point_init(PhasePoint *point, const Density *density, Arena *arena);

/* Starts at the chain's position, with a fresh momentum. The chain's gradient must be current. */
void integrator_launch(Integrator *integrator, PhasePoint *start);

/* One step of the signed size, as in WALNUTS (Bou-Rabee, Carpenter, Kleppe and Liu, arXiv 2506.18746): it is
 * made of the fewest 2^k leapfrog steps that meet the tolerance, or of one if none do. */
StepOutcome integrator_step(Integrator *integrator, const PhasePoint *from, PhasePoint *to, double size);

/* Moves the chain to the point. */
void integrator_land(Integrator *integrator, const PhasePoint *point);

/* An energy error above this is a divergence. */
static const double DIVERGENT_ERROR = 1000;

/* Counts a step whose end has `weight` = exp(-error). `acceptance` and `accuracy` hold sums until the end. */
static inline void transition_count(Transition *transition, StepOutcome outcome, double weight) {
    transition->steps++;
    transition->halved_steps += outcome == STEP_HALVED || outcome == STEP_IRREVERSIBLE;
    transition->divergent |= outcome == STEP_DIVERGED;
    if (outcome != STEP_WHOLE) return;
    double acceptance = weight < 1 ? weight : 1;
    transition->acceptance += acceptance;
    transition->accuracy += 2 * acceptance / (1 + weight);
}

static inline void transition_finish(Transition *transition) {
    transition->acceptance /= (double)transition->steps;
    transition->accuracy /= (double)transition->steps;
}
