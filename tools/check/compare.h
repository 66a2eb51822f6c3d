/* Holds the engines against each other and against finite differences, and times them. */
#pragma once

#include "tools/common/model_arguments.h"

typedef enum { ROUTE_JIT, ROUTE_INTERP, ROUTE_UNOPTIMISED, ROUTE_COUNT } Route;

/* One model compiled each way, on unconstrained coordinates. */
typedef struct {
    funnel_model *models[ROUTE_COUNT];
    funnel_evaluator *evaluators[ROUTE_COUNT];
    size_t dimension;
    double *position, *grad, *other_grad;
    unsigned short random_state[3];
} Routes;

/* Builds the first `count` routes. Call routes_clear whether or not it fails. */
funnel_status routes_init(Routes *routes, const LoadedModel *loaded, int count, uint64_t seed,
                          funnel_error *error);
void routes_clear(Routes *routes);

typedef struct {
    double error, tolerance; /* relative */
    double got, wanted;
    size_t coordinate; /* of the gradient; the dimension stands for the log density itself */
} Worst;

typedef struct {
    size_t points; /* at which the density is finite */
    Worst jit, interp, differences;
} Comparison;

Comparison routes_compare(Routes *routes, size_t points);

/* Per evaluation of value and gradient: the best of several batches. */
double routes_nanoseconds(Routes *routes, Route route);
