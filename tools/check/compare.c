#include "tools/check/compare.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { POINT_TRIES = 40, DIFFERENCED_PER_POINT = 12, TIMED_BATCHES = 15 };

static const double engine_tolerance = 1e-7; /* the routes add the same terms in different orders */
static const double difference_tolerance = 1e-5;
static const double batch_seconds = 0.002;

funnel_status routes_init(Routes *routes, const LoadedModel *loaded, int count, uint64_t seed,
                          funnel_error *error) {
    *routes = (Routes){.random_state = {seed >> 32, seed >> 16, seed}};
    for (int route = 0; route < count; route++) {
        funnel_model_options options = loaded->options;
        options.engine = route == ROUTE_JIT ? FUNNEL_ENGINE_JIT : FUNNEL_ENGINE_INTERP;
        options.unoptimised = route == ROUTE_UNOPTIMISED;
        routes->models[route] = funnel_model_new(loaded->text, loaded->length, loaded->data, &options, error);
        if (!routes->models[route]) return error->status;
        routes->evaluators[route] = funnel_evaluator_new(routes->models[route], FUNNEL_NON_CENTRED, error);
        if (!routes->evaluators[route]) return error->status;
    }
    size_t size = funnel_model_position_size(loaded->model);
    routes->dimension = funnel_model_dimension(loaded->model);
    routes->position = command_need(calloc(3 * size + 1, sizeof(double)));
    routes->grad = routes->position + size;
    routes->other_grad = routes->grad + size;
    return FUNNEL_OK;
}

void routes_clear(Routes *routes) {
    for (int route = 0; route < ROUTE_COUNT; route++) {
        funnel_evaluator_free(routes->evaluators[route]);
        funnel_model_free(routes->models[route]);
    }
    free(routes->position);
}

/* Draws from ever smaller boxes until the density is finite, and leaves its gradient in `grad`. */
static double find_point(Routes *routes, Route route) {
    size_t size = funnel_model_position_size(routes->models[route]);
    double logp = NAN, radius = 2;
    for (int attempt = 0; attempt < POINT_TRIES && !isfinite(logp); attempt++, radius *= 0.85) {
        for (size_t i = 0; i < routes->dimension; i++)
            routes->position[i] = radius * (2 * erand48(routes->random_state) - 1);
        for (size_t i = routes->dimension; i < size; i++)
            routes->position[i] = attempt % 2 ? attempt * attempt / 2 : 1;
        logp = funnel_log_density_gradient(routes->evaluators[route], routes->position, routes->grad);
    }
    return logp;
}

/* Relative to the larger number, or to `least_scale` where both are small. */
static Worst mismatch(double got, double wanted, double least_scale, size_t coordinate) {
    double error = got == wanted ? 0 : fabs(got - wanted) / fmax(fmax(fabs(got), fabs(wanted)), least_scale);
    return (Worst){
        .error = isnan(error) ? INFINITY : error, .got = got, .wanted = wanted, .coordinate = coordinate};
}

static void note(Worst *worst, Worst seen) {
    seen.tolerance = worst->tolerance;
    if (seen.error > worst->error) *worst = seen;
}

static void compare_route(Routes *routes, Route route, double logp, Worst *worst) {
    double got = funnel_log_density_gradient(routes->evaluators[route], routes->position, routes->other_grad);
    note(worst, mismatch(got, logp, 1, routes->dimension));
    double largest = 1;
    for (size_t i = 0; i < routes->dimension; i++) largest = fmax(largest, fabs(routes->grad[i]));
    for (size_t i = 0; i < routes->dimension; i++)
        note(worst, mismatch(routes->other_grad[i], routes->grad[i], 1e-6 * largest, i));
}

static double central_difference(Routes *routes, size_t coordinate, double step) {
    double *x = routes->position + coordinate, centre = *x;
    *x = centre + step;
    double above =
        funnel_log_density_gradient(routes->evaluators[ROUTE_JIT], routes->position, routes->other_grad);
    *x = centre - step;
    double below =
        funnel_log_density_gradient(routes->evaluators[ROUTE_JIT], routes->position, routes->other_grad);
    *x = centre;
    return (above - below) / (2 * step);
}

/* Richardson's extrapolation, at shorter steps until one agrees. No step can resolve a slope below the
 * rounding of the density divided by the step. */
static Worst compare_difference(Routes *routes, size_t coordinate, double logp) {
    static const double steps[] = {1e-3, 1e-4, 1e-5, 1e-6, 1e-7};
    Worst best = {.error = NAN};
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !(best.error < difference_tolerance / 100); i++) {
        double step = steps[i];
        double slope = (4 * central_difference(routes, coordinate, step) -
                        central_difference(routes, coordinate, 2 * step)) /
                       3;
        double rounding = 100 * DBL_EPSILON * fmax(1, fabs(logp)) / step;
        Worst seen = mismatch(routes->grad[coordinate], slope, rounding / difference_tolerance, coordinate);
        if (!(best.error <= seen.error)) best = seen;
    }
    return best;
}

Comparison routes_compare(Routes *routes, size_t points) {
    Comparison result = {.jit.tolerance = engine_tolerance,
                         .interp.tolerance = engine_tolerance,
                         .differences.tolerance = difference_tolerance};
    size_t dimension = routes->dimension;
    for (size_t point = 0; point < points; point++) {
        double logp = find_point(routes, ROUTE_UNOPTIMISED);
        if (!isfinite(logp)) break;
        result.points++;
        compare_route(routes, ROUTE_JIT, logp, &result.jit);
        compare_route(routes, ROUTE_INTERP, logp, &result.interp);
        /* Spread over all coordinates, and shifted by one at each point. */
        size_t count = dimension < DIFFERENCED_PER_POINT ? dimension : DIFFERENCED_PER_POINT;
        for (size_t i = 0; i < count; i++)
            note(&result.differences,
                 compare_difference(routes, (point + i * dimension / count) % dimension, logp));
    }
    return result;
}

static double time_batch(Routes *routes, Route route, size_t calls) {
    double start = command_clock();
    for (size_t i = 0; i < calls; i++)
        funnel_log_density_gradient(routes->evaluators[route], routes->position, routes->grad);
    return command_clock() - start;
}

double routes_nanoseconds(Routes *routes, Route route) {
    find_point(routes, route);
    size_t calls = 1;
    double best;
    while ((best = time_batch(routes, route, calls)) < batch_seconds) calls *= 2;
    double deadline = command_clock() + 1;
    for (int batch = 1; batch < TIMED_BATCHES && command_clock() < deadline; batch++)
        best = fmin(best, time_batch(routes, route, calls));
    return 1e9 * best / (double)calls;
}
