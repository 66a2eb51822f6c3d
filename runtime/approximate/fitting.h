/* What the ways of fitting a normal to a density share. */
#pragma once

#include "runtime/evidence/gaussian.h"

/* Improves a Gaussian that is roughly right. Returns why it could not finish, or null. */
typedef const char *Fitter(Job *job, Gaussian *gaussian);

Fitter laplace_fit, advi_fit;

/* The log density, or -Inf unless it and its gradient are finite. */
double fitting_evaluate(Worker *worker, const double *position, double *grad);

/* Draws a position from the Gaussian. Returns the log of the density over the Gaussian's there. Uses the
 * worker's first two vectors. */
double fitting_propose(Worker *worker, const Gaussian *gaussian, Rng *rng, double *position);

/* The ELBO by a fixed set of draws, so that two Gaussians can be compared closely. */
double fitting_elbo(Job *job, const Gaussian *gaussian);

/* Sets `log_det` from the factor. */
void fitting_measure(Gaussian *gaussian);
