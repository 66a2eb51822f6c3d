/* Takes a chain from a random start to the bulk of the posterior by L-BFGS, which needs far fewer gradients
 * for this than Hamiltonian orbits do.
 *
 * The mode itself may lie deep in a funnel's neck. So, as in Pathfinder (Zhang, Carpenter, Gelman and Vehtari
 * 2022), each iterate is scored by the mass around it, and the best one wins. The score is the density at one
 * random step away, times the volume that such steps span. The same step teaches the scout its scales. */
#pragma once

#include "runtime/warmup/scout.h"

enum { CLIMB_MEMORY = 8 };

/* Scratch. */
typedef struct {
    double *moves[CLIMB_MEMORY], *turns[CLIMB_MEMORY]; /* changes of position, and of minus the gradient */
    double *position, *grad, *direction;
    double *best_position, *best_scales;
} Climb;

/* The arena must have `on_failure` set. */
void climb_init(Climb *climb, size_t dim, Arena *arena);

/* Leaves the chain evaluated at a finite point, and the scout with the scales found there. */
void climb_to_bulk(const Climb *climb, Scout *scout, Chain *chain);
