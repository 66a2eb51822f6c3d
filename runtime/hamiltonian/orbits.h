/* The two Hamiltonian transitions. Each leaves the density invariant whatever the integrator's settings. */
#pragma once

#include "runtime/hamiltonian/integrator.h"

enum { NUTS_MOST_DEPTH = 12 };

/* A stretch of an orbit: the sum of its momenta, and those at its ends in the order in which it was built. */
typedef struct {
    Lanes *sum, *first, *last;
} Span;

/* All that one chain's transitions need. Only the integrator's settings carry from one to the next. */
typedef struct {
    Integrator integrator;
    PhasePoint points[3], chosen, candidate;
    Span orbit, pending[NUTS_MOST_DEPTH];
} Orbits;

/* The arena must have `on_failure` set. */
void orbits_init(Orbits *orbits, Chain *chain, Arena *arena);

/* Multinomial NUTS, with at most 2^most_depth - 1 steps. */
Transition nuts_transition(Orbits *orbits, unsigned most_depth);

/* A given number of steps, whose end is accepted or rejected. The statistics count it as one step. */
Transition fixed_transition(Orbits *orbits, size_t steps);
