/* A chain's own diagonal metric, for the start of warm-up, when the chains are far apart and moving fast. It
 * follows the last few moves: each scale is (sum of dx^2 / sum of dg^2)^(1/4). */
#pragma once

#include "runtime/hamiltonian/metric.h"

typedef struct {
    Metric metric;
    double *position, *grad; /* before the last move */
    double *moves, *turns;   /* decaying sums of dx^2 and dg^2 */
} Scout;

/* The arena must have `on_failure` set. */
void scout_init(Scout *scout, size_t dim, Arena *arena);

/* Guesses the scales from the gradient at a starting point. */
void scout_start(Scout *scout, const Chain *chain);

/* Forgets the past moves, as when the coordinates have changed. */
void scout_restart(Scout *scout, const Chain *chain);

/* Sets where the next move starts. */
void scout_jump(Scout *scout, const double *position, const double *grad);

void scout_update(Scout *scout, const Chain *chain);

/* The log of the mass near the chain, roughly: its density times the volume that the scales span. */
double scout_log_mass(const Scout *scout, const Chain *chain);

void scout_transfer(Scout *scout, Archive *archive);
