/* A Gaussian fitted to points: x = mean + factor z, for standard normal z. */
#pragma once

#include "runtime/evidence/job.h"

typedef struct {
    size_t size;
    bool dense; /* or else `factor` holds only its diagonal */
    double *mean, *factor;
    double log_det; /* of the factor */
} Gaussian;

/* Holds a Gaussian and the scratch to fit it. */
typedef struct {
    Gaussian gaussian;
    double *block, *squares[3], *scales, *pull, *scratch;
} GaussianFit;

GaussianFit gaussian_fit_new(Job *job, bool dense);

/* With gradients of the log density it minimises the Fisher divergence, which is exact for a Gaussian target
 * from any points that span the space. With null it matches moments. False if the points are degenerate. */
bool gaussian_fit(GaussianFit *fit, size_t count, const double *points, const double *grads);

Gaussian gaussian_copy(Job *job, const Gaussian *gaussian);

/* out = factor z, and out = factor' grad. */
void gaussian_stretch(const Gaussian *gaussian, const double *z, double *out);
void gaussian_pull_back(const Gaussian *gaussian, const double *grad, double *out);

/* point = mean + factor z. */
void gaussian_place(const Gaussian *gaussian, const double *z, double *point);

/* |z|^2 for the point. Uses two vectors of scratch. */
double gaussian_distance(const Gaussian *gaussian, const double *point, double *const *scratch);

/* At a point with that |z|^2. */
double gaussian_log_density(const Gaussian *gaussian, double distance);
