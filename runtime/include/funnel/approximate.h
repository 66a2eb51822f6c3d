/* Quick normal approximations to a posterior, judged and corrected by importance sampling. The results do not
 * depend on the number of threads. */
#pragma once

#include "funnel/sample.h"

#define FUNNEL_APPROXIMATION_METHODS "laplace|advi|advi-full"

typedef enum {
    FUNNEL_LAPLACE,   /* the curvature at the mode */
    FUNNEL_ADVI,      /* the independent normals with the highest ELBO */
    FUNNEL_ADVI_FULL, /* the same, with a full covariance */
} funnel_approximation_method;

/* All zero gives the defaults. */
typedef struct {
    funnel_approximation_method method;
    size_t draws; /* 0: FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS */
    uint64_t seed;
    size_t threads;     /* 0: one per available core */
    const double *init; /* as in funnel_sample_options */
} funnel_approximation_options;

/* Owns all that it points to. */
typedef struct {
    /* One chain; do not pass it to funnel_fit_free. If it is trusted, the draws are resampled by their
     * importance weights. If not, they are the normal's own. */
    funnel_fit fit;

    const double *centre; /* each value at the normal's mean, which for FUNNEL_LAPLACE is the mode */
    double elbo, elbo_se;
    double log_integral, se; /* of the density as it is written, by importance sampling */
    double k_hat;            /* -Inf if the weights are so even that they have no tail */
    uint64_t proposals;
    double effective_proposals;
} funnel_approximation;

/* Takes a FUNNEL_NON_CENTRED density with FUNNEL_NEEDS_GRADIENT, or a callback's. Returns null on failure. */
FUNNEL_API funnel_approximation *funnel_approximation_new(const funnel_density *density,
                                                          const funnel_approximation_options *options,
                                                          funnel_error *error);
FUNNEL_API void funnel_approximation_free(funnel_approximation *approximation);
