/* How sampler programs have a proposal compiled, since the runtime does not know the compiler. */
#pragma once

#include "runtime/density.h"

typedef struct Proposal Proposal;

typedef struct Proposer {
    /* For a target on the FUNNEL_UNCONSTRAINED scale. Null on failure. */
    Proposal *(*compile)(const Density *target, const char *text, funnel_error *error);
    void (*free)(Proposal *proposal);
    bool (*moves)(const Proposal *proposal, size_t coordinate);

    void *(*workspace_new)(const Proposal *proposal); /* null if out of memory */
    void (*workspace_free)(void *workspace);

    /* Overwrites the position with a proposed one, and returns the log of the Metropolis-Hastings ratio. */
    double (*propose)(void *workspace, Rng *rng, double *position);
} Proposer;

/* The compiler's. */
extern const Proposer model_proposer;
