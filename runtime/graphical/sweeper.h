/* A Gibbs sampler for an Integral's integrand, a column at a time, given the columns beyond `size`. Its
 * matrix is the Schur complement of those, so the prior sees it plus `shift`. */
#pragma once

#include "runtime/graphical/integral.h"

/* Square matrices have rows of the integral's size, but for `inverse`, whose rows have `size`. */
typedef struct {
    Integral integral; /* with its variables in this sampler's order */
    size_t size;
    Rng *rng;
    double *rate;
    bool *edges;
    double *matrix, *inverse, *shift, *precisions;
    size_t *free;
    double *column, *product, *centre, *block, *root, *scratch;
} Sweeper;

/* The log densities of the last column's conditionals, at that of `point`. */
typedef struct {
    double off_diagonal, diagonal;
} Ordinates;

void sweeper_init(Sweeper *sweeper, Job *job, size_t size);

/* Starts on the whole matrix, with the variables in random order. */
void sweeper_start(Sweeper *sweeper, const Integral *integral, Rng *rng);

/* Updates each column. With `holds`, the last keeps its elements off the diagonal. `point` is a row, or null.
 */
Ordinates sweeper_sweep(Sweeper *sweeper, bool holds, const double *point);

/* Fixes the last column as it is, and goes on with the rest. */
void sweeper_peel(Sweeper *sweeper);
