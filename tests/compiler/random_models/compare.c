#include "tests/compiler/random_models/compare.h"

#include "funnel/model.h"
#include "runtime/density.h"
#include "runtime/random/rng.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define ROUTE_TOLERANCE 1e-9
#define DIFFERENCE_TOLERANCE 1e-5
#define EXTREME 1e7
enum { SCALES = 3, DIRECTIONS = 3, MAX_MODELS = 8, MAX_EVALUATORS = 24 };

static const char *const scale_names[SCALES] = {[FUNNEL_UNCONSTRAINED] = "unconstrained",
                                                [FUNNEL_MODEL_SCALE] = "model scale",
                                                [FUNNEL_NON_CENTRED] = "non-centred"};

typedef struct {
    double value, *grad;
    size_t size;
} Result;

/* The first finding jumps to `done`, where the models and evaluators are freed. */
typedef struct {
    RandomModel *source;
    Finding *finding;
    jmp_buf done;
    Rng rng;
    funnel_data *data;
    funnel_model *models[MAX_MODELS];
    funnel_evaluator *evaluators[MAX_EVALUATORS];
    size_t model_count, evaluator_count;
    const Density *reference, *whole; /* unoptimised, and optimised with every entry point */
    void *reference_workspace, *whole_workspace;
    double *position;
} Trial;

__attribute__((format(printf, 3, 4), noreturn)) static void conclude(Trial *trial, Outcome outcome,
                                                                     const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->finding->detail, sizeof trial->finding->detail, format, arguments);
    va_end(arguments);
    trial->finding->outcome = outcome;
    longjmp(trial->done, 1);
}

static void begin(Trial *trial, const char *route, funnel_scale scale) {
    snprintf(trial->finding->route, sizeof trial->finding->route, "%s, %s", route, scale_names[scale]);
}

static double *numbers(Trial *trial, size_t count) {
    return ARENA_NEW(&trial->source->arena, double, count + 1);
}

static funnel_model *compile(Trial *trial, int spelling, funnel_model_options options) {
    const char *text = random_model_text(trial->source, spelling);
    funnel_error error;
    funnel_model *model = funnel_model_new(text, strlen(text), trial->data, &options, &error);
    if (!model) conclude(trial, OUTCOME_REFUSED, "%s", error.message);
    trial->models[trial->model_count++] = model;
    if (funnel_model_position_size(model) != funnel_model_position_size(trial->models[0]))
        conclude(trial, OUTCOME_DIFFERED, "the positions differ in size");
    return model;
}

static funnel_evaluator *evaluator_of(Trial *trial, const funnel_model *model, funnel_scale scale) {
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, scale, &error);
    if (!evaluator) conclude(trial, OUTCOME_REFUSED, "%s", error.message);
    return trial->evaluators[trial->evaluator_count++] = evaluator;
}

static const Density *density_of(Trial *trial, const funnel_model *model, unsigned needs) {
    funnel_error error;
    const Density *density = funnel_model_density(model, FUNNEL_UNCONSTRAINED, needs, &error);
    if (!density) conclude(trial, OUTCOME_REFUSED, "%s", error.message);
    return density;
}

static const double *point_at(Trial *trial, const double *position, funnel_scale scale) {
    if (scale != FUNNEL_MODEL_SCALE || !trial->reference->values) return position;
    double *values = numbers(trial, trial->reference->value_count);
    trial->reference->values(trial->reference_workspace, position, &trial->rng, values);
    return values;
}

static Result evaluate(Trial *trial, funnel_evaluator *evaluator, const double *position,
                       funnel_scale scale) {
    size_t discrete = trial->reference->discrete_count;
    size_t size = scale == FUNNEL_MODEL_SCALE ? funnel_model_parameter_count(trial->models[0]) - discrete
                                              : trial->reference->dim;
    Result result = {.grad = numbers(trial, size + discrete), .size = size};
    result.value = funnel_log_density_gradient(evaluator, point_at(trial, position, scale), result.grad);
    return result;
}

static double magnitude(Result result) {
    double largest = fabs(result.value);
    for (size_t i = 0; i < result.size; i++) largest = fmax(largest, fabs(result.grad[i]));
    return largest;
}

static void expect_near(Trial *trial, const char *what, double got, double expected, double size) {
    if (!(fabs(got - expected) <= ROUTE_TOLERANCE * (1 + size)))
        conclude(trial, OUTCOME_DIFFERED, "%s is %.15g, not %.15g", what, got, expected);
}

static void expect_same(Trial *trial, Result got, Result expected) {
    expect_near(trial, "the value", got.value, expected.value, magnitude(expected));
    for (size_t i = 0; i < expected.size; i++)
        expect_near(trial, arena_format(&trial->source->arena, "gradient[%zu]", i), got.grad[i],
                    expected.grad[i], magnitude(expected));
}

static double *moved(Trial *trial, const double *direction, double step) {
    double *position = numbers(trial, trial->reference->dim + trial->reference->discrete_count);
    for (size_t i = 0; i < trial->reference->dim + trial->reference->discrete_count; i++)
        position[i] = trial->position[i] + step * direction[i];
    return position;
}

/* Steps are taken in the position, so that on the model's scale they keep to the constraints. */
static double difference_error(Trial *trial, funnel_evaluator *evaluator, funnel_scale scale, Result at,
                               const double *direction, double step) {
    const double *ahead = moved(trial, direction, step), *behind = moved(trial, direction, -step);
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
    begin(trial, "finite differences", scale);
    double *direction = numbers(trial, trial->reference->dim + trial->reference->discrete_count);
    for (int k = 0; k < DIRECTIONS; k++) {
        rng_normals(&trial->rng, trial->reference->dim, direction);
        double error = INFINITY;
        for (int digits = 5; digits <= 7 && error > DIFFERENCE_TOLERANCE; digits++)
            error = fmin(error, difference_error(trial, evaluator, scale, at, direction, pow(10, -digits)));
        if (error > DIFFERENCE_TOLERANCE)
            conclude(trial, OUTCOME_DIFFERED, "the relative error is %g", error);
    }
}

static void choose_position(Trial *trial) {
    const Density *density = trial->reference;
    trial->position = numbers(trial, density->dim + density->discrete_count);
    for (size_t i = 0; i < density->dim; i++) trial->position[i] = 1.6 * rng_uniform(&trial->rng) - 0.8;
    for (size_t i = 0; i < density->discrete_count; i++)
        trial->position[density->dim + i] =
            fmin(density->discrete_lower[i] + (double)rng_below(&trial->rng, 3), density->discrete_upper[i]);
}

/* The other entry points must add up to the density. */
static void check_parts(Trial *trial, const funnel_model *model, Result expected) {
    begin(trial, "entry points", FUNNEL_UNCONSTRAINED);
    const Density *density = trial->whole =
        density_of(trial, model,
                   FUNNEL_NEEDS_GRADIENT | FUNNEL_NEEDS_VALUE | FUNNEL_NEEDS_COORDINATES |
                       FUNNEL_NEEDS_PARTS | FUNNEL_NEEDS_POINTWISE);
    void *workspace = trial->whole_workspace = density->workspace_new(density);
    double size = magnitude(expected), likelihood = 0;
    if (density->logp)
        expect_near(trial, "logp", density->logp(workspace, trial->position), expected.value, size);
    if (density->parts.tempered) {
        Result got = {.grad = numbers(trial, expected.size)};
        got.value = density->parts.tempered(workspace, trial->position, 1, &likelihood, got.grad);
        expect_same(trial, got, expected);
        double half = density->parts.tempered(workspace, trial->position, 0.5, &likelihood, NULL);
        expect_near(trial, "the density at half weight", half + likelihood / 2, expected.value, size);
    }
    if (density->logp_touching && density->dim) {
        size_t coordinate = rng_below(&trial->rng, density->dim);
        double *direction = numbers(trial, density->dim + density->discrete_count);
        direction[coordinate] = 1;
        const double *other = moved(trial, direction, 0.1);
        double change = density->logp_touching(workspace, other, coordinate) -
                        density->logp_touching(workspace, trial->position, coordinate);
        expect_near(trial, "the change in one coordinate's terms", change,
                    density->logp_grad(workspace, other, direction) - expected.value, size);
    }
}

static void compare_interpreters(Trial *trial, Result expected[SCALES]) {
    funnel_model_options options = {.engine = FUNNEL_ENGINE_INTERP, .unoptimised = true};
    begin(trial, "unoptimised interpreter", FUNNEL_UNCONSTRAINED);
    const funnel_model *plain = compile(trial, 0, options);
    trial->reference = density_of(trial, plain, FUNNEL_NEEDS_GRADIENT);
    trial->reference_workspace = trial->reference->workspace_new(trial->reference);
    choose_position(trial);

    options.unoptimised = false;
    begin(trial, "optimised interpreter", FUNNEL_UNCONSTRAINED);
    const funnel_model *optimised = compile(trial, 0, options);
    for (funnel_scale scale = 0; scale <= FUNNEL_NON_CENTRED; scale++) {
        /* Non-centring is a pass, so only finite differences can vouch for it. */
        begin(trial, "reference", scale);
        funnel_evaluator *reference =
            evaluator_of(trial, scale == FUNNEL_NON_CENTRED ? optimised : plain, scale);
        expected[scale] = evaluate(trial, reference, trial->position, scale);
        if (!isfinite(expected[scale].value) || magnitude(expected[scale]) > EXTREME)
            conclude(trial, OUTCOME_EXTREME, "the value is %g", expected[scale].value);
        check_differences(trial, reference, scale, expected[scale]);
        begin(trial, "optimised interpreter", scale);
        expect_same(trial, evaluate(trial, evaluator_of(trial, optimised, scale), trial->position, scale),
                    expected[scale]);
    }

    begin(trial, "other spelling", FUNNEL_UNCONSTRAINED);
    funnel_evaluator *other = evaluator_of(trial, compile(trial, 1, options), FUNNEL_UNCONSTRAINED);
    expect_same(trial, evaluate(trial, other, trial->position, FUNNEL_UNCONSTRAINED),
                expected[FUNNEL_UNCONSTRAINED]);
    check_parts(trial, optimised, expected[FUNNEL_UNCONSTRAINED]);
}

/* Each model meets every width and every scale; the seed sets how they pair up. */
static void compare_widths(Trial *trial, const Result expected[SCALES]) {
    for (int power = 0; power < 4; power++) {
        funnel_scale scale = (funnel_scale)((trial->source->seed + power) % SCALES);
        begin(trial, arena_format(&trial->source->arena, "JIT at width %d", 1 << power), scale);
        funnel_evaluator *evaluator =
            evaluator_of(trial, compile(trial, 0, (funnel_model_options){.vector_width = 1 << power}), scale);
        for (int call = 0; call < 2; call++) /* the second finds what the first left in the workspace */
            expect_same(trial, evaluate(trial, evaluator, trial->position, scale), expected[scale]);
    }
}

void compare_routes(RandomModel *model, Finding *finding) {
    Trial *trial = ARENA_NEW(&model->arena, Trial, 1);
    *trial = (Trial){.source = model, .finding = finding, .data = funnel_data_new()};
    rng_init(&trial->rng, model->seed, 1, RNG_CHECK);
    if (!setjmp(trial->done)) {
        funnel_error error;
        LIST_EACH (array, model->arrays)
            if (funnel_data_add(trial->data, array->name, array->rank, array->dims, array->values, &error))
                conclude(trial, OUTCOME_REFUSED, "%s", error.message);
        Result expected[SCALES];
        compare_interpreters(trial, expected);
        compare_widths(trial, expected);
        finding->outcome = OUTCOME_AGREED;
    }
    if (trial->reference_workspace) trial->reference->workspace_free(trial->reference_workspace);
    if (trial->whole_workspace) trial->whole->workspace_free(trial->whole_workspace);
    for (size_t i = 0; i < trial->evaluator_count; i++) funnel_evaluator_free(trial->evaluators[i]);
    for (size_t i = 0; i < trial->model_count; i++) funnel_model_free(trial->models[i]);
    funnel_data_free(trial->data);
}
