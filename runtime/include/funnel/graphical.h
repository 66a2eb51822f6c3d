/* The evidence of a Gaussian graphical model: independent rows of N(0, K^-1), under a prior on the precision
 * matrix K. The result does not depend on the number of threads. */
#pragma once

#include "funnel/evidence.h"

#define FUNNEL_GRAPHICAL_PRIORS "wishart|g-wishart|lasso|horseshoe"
#define FUNNEL_GRAPHICAL_METHODS "default|telescoping|atay-kayis|all"

typedef enum {
    FUNNEL_WISHART,   /* Wishart(df, scale) */
    FUNNEL_G_WISHART, /* |K|^((df - 2) / 2) exp(-trace(scale^-1 K) / 2), with zeros off the graph */

    /* The diagonal is Exponential(lambda / 2), the rest is Laplace or horseshoe with scale 1 / lambda, and
     * the whole is truncated to positive definite matrices. */
    FUNNEL_GRAPHICAL_LASSO,
    FUNNEL_GRAPHICAL_HORSESHOE,
} funnel_graphical_prior;

typedef enum {
    FUNNEL_GRAPHICAL_DEFAULT, /* the closed form, or Atay-Kayis and Massam if that is precise, or telescoping
                               */
    FUNNEL_GRAPHICAL_TELESCOPING,
    FUNNEL_GRAPHICAL_ATAY_KAYIS,
    FUNNEL_GRAPHICAL_ALL, /* each that applies to the prior; they must agree */
} funnel_graphical_method;

/* Matrices are row-major, and borrowed for the call. */
typedef struct {
    funnel_graphical_prior prior;
    size_t rows, size;
    const double *observations; /* rows x size */
    double df, lambda;
    const double *scale; /* size x size; null is the identity */
    const double *graph; /* size x size: 1 for an edge, 0 for none; the diagonal is ignored */
} funnel_graphical_model;

/* All zero gives the defaults. */
typedef struct {
    funnel_graphical_method method;
    double wanted_se;
    uint64_t seed;
    size_t threads;
} funnel_graphical_options;

/* Returns null on failure. Free the result with funnel_evidence_free. */
FUNNEL_API funnel_evidence *funnel_graphical_evidence(const funnel_graphical_model *model,
                                                      const funnel_graphical_options *options,
                                                      funnel_error *error);
