/* The linear map from whitened coordinates, where the target should look like N(0, I), to the density's:
 *     L = diag(outer) A diag(inner),   A = I + sum of stretch[k] u_k u_k'
 * for `rank` orthonormal directions u_k. The inverse mass matrix is L L'. */
#pragma once

#include "runtime/hamiltonian/lanes.h"

typedef struct {
    size_t dim, width; /* `width` Lanes hold `dim` numbers */
    size_t rank, most_rank;
    Lanes *outer, *inner; /* at rank 0, only `outer` counts */
    Lanes *directions;    /* rank x width */
    double *stretch;
    Lanes *dense; /* A, dim x width, if the rank makes that cheaper */
} Metric;

/* The identity. The arena must have `on_failure` set. */
void metric_init(Metric *metric, size_t dim, size_t most_rank, Arena *arena);

/* Call after changing the rank, directions or stretches. */
void metric_prepare(Metric *metric);

/* out = L in, and out = L' in, for a positive rank. `scratch` has `width` Lanes; nothing may overlap. */
void metric_stretch(const Metric *metric, const Lanes *in, Lanes *out, Lanes *scratch);
void metric_whiten_gradient(const Metric *metric, const Lanes *in, Lanes *out, Lanes *scratch);

/* Rough nanoseconds that a rank adds to a leapfrog step. */
double metric_cost(size_t dim, size_t rank);

void metric_transfer(Metric *metric, Archive *archive);
