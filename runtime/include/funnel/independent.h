/* Independent draws: from a model's prior, or from its posterior by way of a proposal. The proposal is a
 * second model, whose `~` statements give every parameter of the first. The draws do not depend on the
 * threads. */
#pragma once

#include "funnel/sample.h"

/* All zero gives FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS draws from the prior. */
typedef struct {
    const funnel_density *proposal; /* any density of that model */

    /* With an envelope, a bound on the model's log density less the proposal's, it samples by rejection. With
     * none it resamples many proposals by their importance weights. */
    bool has_envelope;
    double log_envelope;

    size_t draws;
    uint64_t seed;
    size_t threads;
} funnel_independent_options;

/* Owns all that it points to. */
typedef struct {
    funnel_fit fit; /* one chain, with no statistics; do not pass it to funnel_fit_free */

    /* The rest is zero with no proposal. */
    uint64_t proposals;
    double effective_proposals;
    double largest_log_ratio;
    double log_integral, se; /* of the model's density as it is written */
} funnel_independent;

/* Takes any density of the model. Returns null on failure. */
FUNNEL_API funnel_independent *funnel_independent_new(const funnel_density *density,
                                                      const funnel_independent_options *options,
                                                      funnel_error *error);
FUNNEL_API void funnel_independent_free(funnel_independent *independent);
