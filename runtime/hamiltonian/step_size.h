/* Tunes a step size from how accurate its transitions are. */
#pragma once

#include <math.h>

/* A step of this size turns N(0, I) by a little over a quarter circle. */
static const double MOST_STEP_SIZE = 2.4;

/* 1 - accuracy grows as the square of the step size, so a gain of 1 is Newton's step towards the target, and
 * gains of 1/2, 1/3, ... average the noise away. */
static inline double step_size_update(double step_size, double accuracy, double target, double gain) {
    double change = gain * (accuracy - target) / (2 * (1 - target));
    return fmin(MOST_STEP_SIZE, fmax(1e-12, step_size * exp(fmax(change, -1))));
}
