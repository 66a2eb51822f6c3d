/* The evidence of a Gaussian graphical model is a ratio of two integrals of one form, over positive definite
 * matrices K that are zero off a graph:
 *     |K|^power exp(-trace(rate K) / 2) times a density of each element above the diagonal. */
#pragma once

#include "runtime/evidence/averages.h"

/* A scale mixture of normals about zero, at scale 1. */
typedef struct {
    double (*log_density)(double x);

    /* Leaves the conditional of the normal's precision, given x, invariant. */
    double (*update_precision)(Rng *rng, double x, double precision);
} Shrinkage;

extern const Shrinkage laplace_shrinkage, horseshoe_shrinkage;

typedef struct {
    size_t size;
    double power;
    const double *rate;
    const bool *edges;          /* size x size, and false on the diagonal */
    const Shrinkage *shrinkage; /* of lambda times an element; null if they have no density */
    double lambda;
} Integral;

/* Each gives the integral's log. The last two take no shrinkage, and the last a complete graph only. */
typedef Estimate Integrator(Job *job, const Integral *integral, double wanted_se);
Integrator integral_by_telescoping, integral_by_atay_kayis, integral_of_wishart;

enum { TELESCOPING_MOST_SIZE = 60 };

/* For a positive definite a; all NaN otherwise. Needs inversion_scratch_size(n) numbers. Returns log |a|. */
double invert_definite(size_t n, const double *a, double *inverse, double *scratch);
size_t inversion_scratch_size(size_t n);
