/* The marginal likelihood of a model, and how well it predicts each observation from the rest. The same seed
 * gives the same results on one build and machine, whatever the number of threads. */
#pragma once

#include "funnel/sample.h"

/* Both calls take the FUNNEL_NON_CENTRED density of a model, with these needs. */
enum {
    FUNNEL_EVIDENCE_NEEDS = FUNNEL_NEEDS_GRADIENT | FUNNEL_NEEDS_PARTS,
    FUNNEL_LOO_NEEDS = FUNNEL_NEEDS_GRADIENT | FUNNEL_NEEDS_POINTWISE,
};

#define FUNNEL_EVIDENCE_METHODS "default|bridge|thames|importance|chib|lenk|harmonic|smc|ais|nested|all"

typedef enum {
    FUNNEL_EVIDENCE_DEFAULT, /* bridge sampling, checked by THAMES and a search for modes, and else SMC */
    FUNNEL_EVIDENCE_BRIDGE,
    FUNNEL_EVIDENCE_THAMES,
    FUNNEL_EVIDENCE_IMPORTANCE,
    FUNNEL_EVIDENCE_CHIB,
    FUNNEL_EVIDENCE_LENK,
    FUNNEL_EVIDENCE_HARMONIC,
    FUNNEL_EVIDENCE_SMC,
    FUNNEL_EVIDENCE_AIS,
    FUNNEL_EVIDENCE_NESTED,
    FUNNEL_EVIDENCE_ALL, /* the default's result, with every method's estimate beside it */
} funnel_evidence_method;

/* All zero gives the defaults. */
typedef struct {
    funnel_evidence_method method;
    double wanted_se; /* work goes on, within bounds, until the standard error is under this */
    uint64_t seed;
    size_t threads;     /* 0: one per available core */
    const double *init; /* as in funnel_sample_options */
} funnel_evidence_options;

typedef struct {
    const char *method;
    double log_evidence, se;
    const char *problem; /* why it is not to be trusted; null if it is */
} funnel_estimate;

/* Owns all that it points to. */
typedef struct {
    funnel_estimate result;
    size_t estimate_count;
    funnel_estimate estimates[FUNNEL_EVIDENCE_ALL]; /* of each method that ran */

    /* With no likelihood, the estimates are of the density's normalising constant. With one, they allow for
     * the mass of the prior as it is written, and for the error in that. */
    bool has_likelihood;
    double log_prior_mass, prior_mass_se;
    uint64_t evaluations;
} funnel_evidence;

/* Returns null on failure, as for a prior that is improper or whose mass cannot be found. */
FUNNEL_API funnel_evidence *funnel_evidence_new(const funnel_density *density,
                                                const funnel_evidence_options *options, funnel_error *error);
FUNNEL_API void funnel_evidence_free(funnel_evidence *evidence);

/* Leave-one-out prediction by Pareto-smoothed importance sampling. Owns all that it points to. */
typedef struct {
    double elpd, se;      /* the sum over observations, and its error as a sample of them */
    double p_loo;         /* the effective number of parameters */
    size_t count;         /* observations */
    const double *elpds;  /* of each */
    const double *k_hats; /* of each; above k_limit, smoothing fails */
    double k_limit;
    size_t high_k_count;
    bool by_mixture;     /* the observations where it failed were estimated by a further run */
    const char *problem; /* why it is not to be trusted; null if it is */
} funnel_loo;

/* The fit must hold every parameter of the density's model. Returns null on failure. */
FUNNEL_API funnel_loo *funnel_loo_new(const funnel_density *density, const funnel_fit *fit, size_t threads,
                                      funnel_error *error);
FUNNEL_API void funnel_loo_free(funnel_loo *loo);

/* The first's elpd less the second's (which may be null), and its error. They must have the same
 * observations. */
FUNNEL_API double funnel_loo_difference(const funnel_loo *first, const funnel_loo *second, double *se);

/* The values left of `~` that are data, in the order of the observations. Borrowed from the density. */
FUNNEL_API const double *funnel_density_observed(const funnel_density *density, size_t *count);
