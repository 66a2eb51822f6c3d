#include "tests/compiler/random_models/trial.h"
#include "tests/support/fenced.h"

#include <math.h>
#include <string.h>

#define DIFFERENCE_TOLERANCE 1e-5
#define EXTREME 1e7
enum { DIRECTIONS = 3 };

static funnel_model *compile(Trial *trial, int spelling, funnel_model_options options) {
    const char *text = random_model_text(trial->source, spelling);
    funnel_error error;
    funnel_model *model = funnel_model_new(text, strlen(text), trial->data, &options, &error);
    if (!model) trial_conclude(trial, OUTCOME_REFUSED, "%s", error.message);
    trial->models[trial->model_count++] = model;
    if (funnel_model_position_size(model) != funnel_model_position_size(trial->models[0]))
        trial_conclude(trial, OUTCOME_DIFFERED, "the positions differ in size");
    return model;
}

static funnel_evaluator *evaluator_of(Trial *trial, const funnel_model *model, funnel_scale scale) {
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, scale, &error);
    if (!evaluator) trial_conclude(trial, OUTCOME_REFUSED, "%s", error.message);
    return trial->evaluators[trial->evaluator_count++] = evaluator;
}

static const double *point_at(Trial *trial, const double *position, funnel_scale scale) {
    if (scale != FUNNEL_MODEL_SCALE || !trial->reference.density->values) return position;
    double *values = trial_numbers(trial, trial->reference.density->value_count);
    trial->reference.density->values(trial->reference.workspace, position, &trial->rng, values);
    return values;
}

static Result evaluate(Trial *trial, funnel_evaluator *evaluator, const double *position,
                       funnel_scale scale) {
    size_t discrete = trial->reference.density->discrete_count;
    size_t size = scale == FUNNEL_MODEL_SCALE ? funnel_model_parameter_count(trial->models[0]) - discrete
                                              : trial->reference.density->dim;
    Result result = {.grad = trial_numbers(trial, size + discrete), .size = size};
    bool at_end = trial->source->seed % 5;
    Fenced point = fenced_new(size + discrete, at_end), grad = fenced_new(size, at_end);
    memcpy(point.numbers, point_at(trial, position, scale), (size + discrete) * sizeof(double));
    result.value = funnel_log_density_gradient(evaluator, point.numbers, grad.numbers);
    memcpy(result.grad, grad.numbers, size * sizeof(double));
    fenced_free(point);
    fenced_free(grad);
    return result;
}

/* Steps are taken in the position, so that on the model's scale they keep to the constraints. */
static double difference_error(Trial *trial, funnel_evaluator *evaluator, funnel_scale scale, Result at,
                               const double *direction, double step) {
    const double *ahead = trial_moved(trial, direction, step), *behind = trial_moved(trial, direction, -step);
    double change =
        evaluate(trial, evaluator, ahead, scale).value - evaluate(trial, evaluator, behind, scale).value;
    ahead = point_at(trial, ahead, scale);
    behind = point_at(trial, behind, scale);
    double size = step + 1e-9 * fabs(at.value);
    for (size_t i = 0; i < at.size; i++) {
        change -= at.grad[i] * (ahead[i] - behind[i]);
        size += fabs(at.grad[i] * (ahead[i] - behind[i]));
    }
    return fabs(change) / size;
}

/* A kink may lie within one step, so any of three sizes may agree. */
static void check_differences(Trial *trial, funnel_evaluator *evaluator, funnel_scale scale, Result at) {
    trial_begin(trial, "finite differences", scale);
    double *direction =
        trial_numbers(trial, trial->reference.density->dim + trial->reference.density->discrete_count);
    for (int k = 0; k < DIRECTIONS; k++) {
        rng_normals(&trial->rng, trial->reference.density->dim, direction);
        double error = INFINITY;
        for (int digits = 5; digits <= 7 && error > DIFFERENCE_TOLERANCE; digits++)
            error = fmin(error, difference_error(trial, evaluator, scale, at, direction, pow(10, -digits)));
        if (error > DIFFERENCE_TOLERANCE)
            trial_conclude(trial, OUTCOME_DIFFERED, "the relative error is %g", error);
    }
}

static void choose_position(Trial *trial) {
    const Density *density = trial->reference.density;
    trial->position = trial_numbers(trial, density->dim + density->discrete_count);
    for (size_t i = 0; i < density->dim; i++) trial->position[i] = 1.6 * rng_uniform(&trial->rng) - 0.8;
    for (size_t i = 0; i < density->discrete_count; i++)
        trial->position[density->dim + i] =
            fmin(density->discrete_lower[i] + (double)rng_below(&trial->rng, 3), density->discrete_upper[i]);
}

static void compare_interpreters(Trial *trial, Result expected[SCALES]) {
    funnel_model_options options = {.engine = FUNNEL_ENGINE_INTERP, .unoptimised = true};
    trial_begin(trial, "unoptimised interpreter", FUNNEL_UNCONSTRAINED);
    const funnel_model *plain = compile(trial, 0, options);
    trial->reference = trial_bench(trial, plain, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_GRADIENT);
    choose_position(trial);

    options.unoptimised = false;
    trial_begin(trial, "optimised interpreter", FUNNEL_UNCONSTRAINED);
    const funnel_model *optimised = compile(trial, 0, options);
    for (funnel_scale scale = 0; scale <= FUNNEL_NON_CENTRED; scale++) {
        /* Non-centring is a pass, so it has no unoptimised form. */
        trial_begin(trial, "reference", scale);
        funnel_evaluator *reference =
            evaluator_of(trial, scale == FUNNEL_NON_CENTRED ? optimised : plain, scale);
        expected[scale] = evaluate(trial, reference, trial->position, scale);
        if (!isfinite(expected[scale].value) || result_size(expected[scale]) > EXTREME)
            trial_conclude(trial, OUTCOME_EXTREME, "the value is %g", expected[scale].value);
        check_differences(trial, reference, scale, expected[scale]);
        trial_begin(trial, "optimised interpreter", scale);
        trial_expect_same(trial,
                          evaluate(trial, evaluator_of(trial, optimised, scale), trial->position, scale),
                          expected[scale]);
    }

    trial_begin(trial, "other spelling", FUNNEL_UNCONSTRAINED);
    funnel_evaluator *other = evaluator_of(trial, compile(trial, 1, options), FUNNEL_UNCONSTRAINED);
    trial_expect_same(trial, evaluate(trial, other, trial->position, FUNNEL_UNCONSTRAINED),
                      expected[FUNNEL_UNCONSTRAINED]);
    check_entry_points(trial, optimised, expected[FUNNEL_UNCONSTRAINED]);
}

/* Each model meets every width and every scale; the seed sets how they pair up. */
static void compare_widths(Trial *trial, const Result expected[SCALES]) {
    for (int power = 0; power < 4; power++) {
        funnel_scale scale = (funnel_scale)((trial->source->seed + power) % SCALES);
        trial_begin(trial, arena_format(&trial->source->arena, "JIT at width %d", 1 << power), scale);
        funnel_evaluator *evaluator =
            evaluator_of(trial, compile(trial, 0, (funnel_model_options){.vector_width = 1 << power}), scale);
        evaluate(trial, evaluator, trial_moved(trial, trial->position, 1), scale); /* soils the workspace */
        trial_expect_same(trial, evaluate(trial, evaluator, trial->position, scale), expected[scale]);
    }
}

void compare_routes(RandomModel *model, Finding *finding) {
    Trial *trial = ARENA_NEW(&model->arena, Trial, 1);
    *trial = (Trial){.source = model, .finding = finding, .data = funnel_data_new()};
    rng_init(&trial->rng, model->seed, 1, RNG_CHECK);
    if (!setjmp(trial->done)) {
        funnel_error error;
        LIST_EACH (array, model->arrays)
            if (random_model_declares(model, array) &&
                funnel_data_add(trial->data, array->name, array->rank, array->dims, array->values, &error))
                trial_conclude(trial, OUTCOME_REFUSED, "%s", error.message);
        Result expected[SCALES];
        compare_interpreters(trial, expected);
        compare_widths(trial, expected);
        finding->outcome = OUTCOME_AGREED;
    }
    for (size_t i = 0; i < trial->bench_count; i++)
        trial->benches[i].density->workspace_free(trial->benches[i].workspace);
    for (size_t i = 0; i < trial->evaluator_count; i++) funnel_evaluator_free(trial->evaluators[i]);
    for (size_t i = 0; i < trial->model_count; i++) funnel_model_free(trial->models[i]);
    funnel_data_free(trial->data);
}
