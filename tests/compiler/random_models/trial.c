#include "tests/compiler/random_models/trial.h"

#include <math.h>
#include <stdio.h>

#define ROUTE_TOLERANCE 1e-9

static const char *const scale_names[SCALES] = {[FUNNEL_UNCONSTRAINED] = "unconstrained",
                                                [FUNNEL_MODEL_SCALE] = "model scale",
                                                [FUNNEL_NON_CENTRED] = "non-centred"};

void trial_conclude(Trial *trial, Outcome outcome, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->finding->detail, sizeof trial->finding->detail, format, arguments);
    va_end(arguments);
    trial->finding->outcome = outcome;
    longjmp(trial->done, 1);
}

void trial_begin(Trial *trial, const char *route, funnel_scale scale) {
    snprintf(trial->finding->route, sizeof trial->finding->route, "%s, %s", route, scale_names[scale]);
}

double *trial_numbers(Trial *trial, size_t count) {
    return ARENA_NEW(&trial->source->arena, double, count + 1);
}

double result_size(Result result) {
    double largest = fabs(result.value);
    for (size_t i = 0; i < result.size; i++) largest = fmax(largest, fabs(result.grad[i]));
    return largest;
}

void trial_expect_near(Trial *trial, const char *what, double got, double expected, double size) {
    if (!(fabs(got - expected) <= ROUTE_TOLERANCE * (1 + size)))
        trial_conclude(trial, OUTCOME_DIFFERED, "%s is %.15g, not %.15g", what, got, expected);
}

void trial_expect_same(Trial *trial, Result got, Result expected) {
    trial_expect_near(trial, "the value", got.value, expected.value, result_size(expected));
    for (size_t i = 0; i < expected.size; i++)
        trial_expect_near(trial, arena_format(&trial->source->arena, "gradient[%zu]", i), got.grad[i],
                          expected.grad[i], result_size(expected));
}

double *trial_moved(Trial *trial, const double *direction, double step) {
    double *position =
        trial_numbers(trial, trial->reference.density->dim + trial->reference.density->discrete_count);
    for (size_t i = 0; i < trial->reference.density->dim + trial->reference.density->discrete_count; i++)
        position[i] = trial->position[i] + step * direction[i];
    return position;
}

Bench trial_bench(Trial *trial, const funnel_model *model, funnel_scale scale, unsigned needs) {
    funnel_error error;
    const Density *density = funnel_model_density(model, scale, needs, &error);
    if (!density) trial_conclude(trial, OUTCOME_REFUSED, "%s", error.message);
    return trial->benches[trial->bench_count++] = (Bench){density, density->workspace_new(density)};
}
