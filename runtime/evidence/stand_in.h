/* Runs the default sampler on a model's density, or on one made from it, and keeps the positions themselves
 * with the coordinates that warm-up fitted. */
#pragma once

#include "funnel/sample.h"
#include "runtime/evidence/job.h"

/* Called with a workspace of the model's density, and `scratch_size` numbers of the chain's own. */
typedef double StandInDensity(const void *context, void *workspace, double *scratch, const double *position,
                              double *grad);

typedef struct {
    StandInDensity *logp_grad; /* null: the model's */
    const void *context;
    size_t scratch_size;
    bool fits_sites;
} StandIn;

typedef struct {
    size_t chains, draws;
    double *positions;         /* chain by chain */
    double *precision, *shift; /* the settings of the sites */
    const char *problem;       /* the verdict's first */
} Positions;

/* With no `draws`, the sampler chooses how many. */
Positions stand_in_sample(Job *job, const StandIn *stand_in, size_t draws);
