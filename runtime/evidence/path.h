/* The densities base * exp(b * excess), from a base that can be drawn from at b = 0 to the model at b = 1.
 * The base is the prior, and the excess the log likelihood, if the prior can be drawn from exactly. Otherwise
 * the base is a wide product of Student distributions about the origin. */
#pragma once

#include "runtime/evidence/sample.h"

typedef struct {
    size_t size;
    const double *scales; /* of the Student base; null for the prior */
    double log_constant;
    const char *problem; /* why it leads nowhere */
} Path;

/* The sample, of the posterior, sets the width of a Student base; it is not read for the prior. Sets the
 * sites. */
Path path_new(Job *job, const Sample *sample);

/* Returns the excess. */
double path_draw(const Path *path, Worker *worker, double *point);

/* The log density at b, or -Inf. `grad` may be null. */
double path_evaluate(const Path *path, Worker *worker, const double *point, double b, double *excess,
                     double *grad);
