/* Independent proposals from a mixture of Gaussians, each fitted to one cluster of a population. They carry
 * particles between modes, so the shares of the modes do not drift as the particles are resampled. */
#pragma once

#include "runtime/evidence/path.h"

enum { JUMPS_MOST_PARTS = 8 };

typedef struct {
    size_t count;
    Gaussian parts[JUMPS_MOST_PARTS];
    double weights[JUMPS_MOST_PARTS];
} Jumps;

/* `spare` has room for the points and the gradients. `fits` holds a diagonal fit, then one that may be dense.
 */
Jumps jumps_fit(Job *job, GaussianFit *fits, size_t count, const double *points, const double *grads,
                double *spare);

/* Makes one proposal at b, and returns its chance of acceptance. Updates `excess` if it is accepted. */
double jumps_move(const Jumps *jumps, const Path *path, double b, Worker *worker, double *point,
                  double *excess);
