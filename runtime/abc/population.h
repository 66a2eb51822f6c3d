/* One generation of ABC: simulations whose summaries fell in an ellipsoid about the observed ones. */
#pragma once

#include "runtime/abc/abc.h"
#include "runtime/evidence/job.h"

/* A particle is a row: the saved values, and then each summary less its observed value. */
typedef struct {
    size_t count, width;
    double *rows, *log_weights;
    uint64_t proposals;
    double *scales, tolerance; /* the ellipsoid's half-axes are their products */
    double *spreads;           /* of each summary, over the last simulations whether accepted or not */
} Population;

/* Simulates until `wanted` particles are accepted or `budget` proposals are made. Proposals are near the
 * particles of `parents`, or from the prior if that is null. */
Population population_new(Job *job, const AbcModel *model, const Population *parents, const double *scales,
                          double tolerance, size_t wanted, double budget);

double abc_distance(const AbcModel *model, const double *scales, const double *row);

/* How much the tolerance blurs the posterior, and in which saved value most. */
double population_blur(Job *job, const AbcModel *model, const Population *population, size_t *worst);

/* Of `count` columns from `first`: their weighted mean, and the Cholesky factor of their covariance. A column
 * that does not vary gets a variance of 1. */
void population_moments(Job *job, const Population *population, size_t first, size_t count, double *mean,
                        double *factor);

/* They sum to 1. */
double *population_weights(Job *job, const Population *population);
