/* Fits a metric to warm-up draws x and their gradients g by minimising the Fisher divergence from N(0, I):
 * the mean of |z + g|^2 in whitened coordinates (Seyboldt, Carlson and Carpenter, arXiv 2603.18845). On a
 * Gaussian the fit is exact from any points that span the space, so a few dozen draws are enough. */
#pragma once

#include "runtime/hamiltonian/metric.h"
#include "runtime/warmup/window.h"

/* Scratch for fitting. */
typedef struct {
    double *residuals, *basis;   /* rows x dim and rank x dim */
    double *positions, *grads;   /* rows x rank */
    double *squares[3], *values; /* rank x rank, and rank */
    double *variances;           /* dim */
    double *scratch;
} MetricFit;

typedef struct {
    double loss;   /* the Fisher divergence that is left, on draws that did not choose the directions */
    double widest; /* the largest standard deviation of a whitened coordinate, estimated without noise from
                      those that fit well */
} MetricQuality;

/* The arena must have `on_failure` set. */
void metric_fit_init(MetricFit *fit, const Window *window, size_t most_rank, Arena *arena);

typedef struct {
    size_t rank;      /* the most directions to look for */
    double step_cost; /* nanoseconds; a direction is kept only if it is worth its share of this */
} MetricBudget;

/* Coordinates of which the window says nothing keep their scale. */
MetricQuality metric_fit(const MetricFit *fit, const Window *window, MetricBudget budget, Metric *metric);
