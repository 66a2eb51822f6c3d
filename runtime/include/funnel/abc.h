/* Approximate Bayesian computation: the posterior given summaries of the data, from simulation alone. The
 * summaries are the model's `report` definitions that depend on no unknown. The results do not depend on the
 * number of threads. */
#pragma once

#include "funnel/sample.h"

#define FUNNEL_ABC_METHODS "pmc|rejection"

typedef enum {
    FUNNEL_ABC_PMC,       /* proposes near the last generation's particles */
    FUNNEL_ABC_REJECTION, /* proposes from the prior */
} funnel_abc_method;

/* All zero gives the defaults. */
typedef struct {
    funnel_abc_method method;

    /* A Euclidean distance between summaries in their own units. With none, each summary is scaled by its
     * spread, and the distance falls until it hardly blurs the posterior. */
    bool has_tolerance;
    double tolerance;

    const char *latent; /* variables, as "z noise", that are part of the simulator: never proposed or saved */
    uint64_t simulations; /* the most to make; 0: about 20 seconds' worth */
    size_t draws;         /* 0: FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS */
    uint64_t seed;
    size_t threads; /* 0: one per available core */
} funnel_abc_options;

typedef struct {
    const char *name;
    double observed;
    double reach; /* the half-axis of the ellipsoid in which simulations were accepted */
} funnel_abc_summary;

/* Owns all that it points to. */
typedef struct {
    funnel_fit fit; /* one chain; do not pass it to funnel_fit_free */
    size_t summary_count;
    const funnel_abc_summary *summaries;

    /* The chance that the prior gives summaries in the ellipsoid, and that over the ellipsoid's volume. A
     * summary that is matched exactly does not count in the volume. */
    double log_acceptance, log_evidence, se;

    double blur; /* the largest share of a variable's variance that is due to the tolerance */
    size_t generations;
    uint64_t simulations;
} funnel_abc;

/* Returns null on failure. */
FUNNEL_API funnel_abc *funnel_abc_new(const funnel_model *model, const funnel_abc_options *options,
                                      funnel_error *error);
FUNNEL_API void funnel_abc_free(funnel_abc *abc);
