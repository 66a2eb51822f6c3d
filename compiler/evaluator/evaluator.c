/* One thread's access to a model: a workspace for each kind of density that it has asked for. */
#include "funnel/evaluate.h"
#include "runtime/density.h"
#include "runtime/random/rng.h"
#include "runtime/support/error.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { USE_GRADIENT, USE_VALUE, USE_POINTWISE, USE_PRIOR, USE_SIMULATION, USE_COUNT } Use;

static const unsigned needs_of[USE_COUNT] = {FUNNEL_NEEDS_GRADIENT, FUNNEL_NEEDS_VALUE,
                                             FUNNEL_NEEDS_POINTWISE, FUNNEL_NEEDS_PARTS,
                                             FUNNEL_NEEDS_SIMULATION};

typedef struct {
    const Density *density;
    void *workspace;
} Access;

enum { SCRATCH_POINTS = 4 };

struct funnel_evaluator {
    Access access[USE_COUNT];
    const funnel_model *model;
    funnel_scale scale;
    size_t point_size, gradient_size;
    Rng rng;
    double *scratch, *log_likelihoods;
};

static const Access *access_for(funnel_evaluator *evaluator, Use use, funnel_error *error) {
    Access *access = &evaluator->access[use];
    if (access->workspace) return access;
    access->density = funnel_model_density(evaluator->model, evaluator->scale, needs_of[use], error);
    if (!access->density) return NULL;
    access->workspace = access->density->workspace_new(access->density);
    if (access->workspace) return access;
    error_no_memory(error);
    return NULL;
}

static funnel_status status_of(const funnel_error *error) {
    return error ? error->status : FUNNEL_BAD_INPUT;
}

funnel_evaluator *funnel_evaluator_new(const funnel_model *model, funnel_scale scale, funnel_error *error) {
    funnel_evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (!evaluator) {
        error_no_memory(error);
        return NULL;
    }
    evaluator->model = model;
    evaluator->scale = scale;
    const Access *access = access_for(evaluator, USE_GRADIENT, error);
    if (access) {
        evaluator->gradient_size = access->density->dim;
        evaluator->point_size = access->density->dim + access->density->discrete_count;
        evaluator->scratch = calloc(SCRATCH_POINTS * evaluator->point_size + 1, sizeof(double));
        uint64_t seed;
        arc4random_buf(&seed, sizeof seed);
        funnel_evaluator_seed(evaluator, seed);
        if (evaluator->scratch) return evaluator;
        error_no_memory(error);
    }
    funnel_evaluator_free(evaluator);
    return NULL;
}

void funnel_evaluator_free(funnel_evaluator *evaluator) {
    if (!evaluator) return;
    for (const Access *access = evaluator->access; access < evaluator->access + USE_COUNT; access++)
        if (access->workspace) access->density->workspace_free(access->workspace);
    free(evaluator->scratch);
    free(evaluator->log_likelihoods);
    free(evaluator);
}

size_t funnel_evaluator_point_size(const funnel_evaluator *evaluator) {
    return evaluator->point_size;
}

size_t funnel_evaluator_gradient_size(const funnel_evaluator *evaluator) {
    return evaluator->gradient_size;
}

void funnel_evaluator_seed(funnel_evaluator *evaluator, uint64_t seed) {
    rng_init(&evaluator->rng, seed, 0, RNG_PREDICTION);
}

double funnel_log_density_gradient(funnel_evaluator *evaluator, const double *point, double *grad) {
    const Access *access = &evaluator->access[USE_GRADIENT];
    return access->density->logp_grad(access->workspace, point, grad);
}

funnel_status funnel_log_densities(funnel_evaluator *evaluator, size_t count, const double *points,
                                   double *log_densities, double *grads, funnel_error *error) {
    const Access *access = access_for(evaluator, grads ? USE_GRADIENT : USE_VALUE, error);
    if (!access) return status_of(error);
    for (size_t i = 0; i < count; i++) {
        const double *point = points + i * evaluator->point_size;
        log_densities[i] =
            grads ? access->density->logp_grad(access->workspace, point, grads + i * evaluator->gradient_size)
                  : access->density->logp(access->workspace, point);
    }
    return FUNNEL_OK;
}

/* The fourth-order central difference of the gradient. Returns the largest gradient met, or NaN. */
static double difference(funnel_evaluator *evaluator, const double *point, const double *vector, double step,
                         double *slope) {
    static const double offsets[] = {-2, -1, 1, 2}, weights[] = {1, -8, 8, -1};
    size_t n = evaluator->gradient_size;
    double *moved = evaluator->scratch, *grad = moved + evaluator->point_size, largest = 0;
    memcpy(moved, point, evaluator->point_size * sizeof *moved);
    memset(slope, 0, n * sizeof *slope);
    for (int k = 0; k < 4; k++) {
        for (size_t i = 0; i < n; i++) moved[i] = point[i] + offsets[k] * step * vector[i];
        if (!isfinite(funnel_log_density_gradient(evaluator, moved, grad))) return NAN;
        for (size_t i = 0; i < n; i++) {
            if (!isfinite(grad[i])) return NAN;
            slope[i] += weights[k] * grad[i] / (12 * step);
            largest = fmax(largest, fabs(grad[i]));
        }
    }
    return largest;
}

funnel_status funnel_hessian_vector(funnel_evaluator *evaluator, const double *point, const double *vector,
                                    double *product, funnel_error *error) {
    size_t n = evaluator->gradient_size;
    double *slope = evaluator->scratch + 2 * evaluator->point_size, *earlier = slope + n, length = 0,
           best = INFINITY;
    for (size_t i = 0; i < n; i++) length = fmax(length, fabs(vector[i]));
    bool has_earlier = false;
    /* Shorter and shorter steps, keeping the estimate that the next one changes least. */
    for (int halvings = 6; halvings <= 36 && best > 1e-10; halvings += 2) {
        double step = ldexp(1, -halvings) / (length > 0 ? length : 1);
        double rounding = 16 * DBL_EPSILON * difference(evaluator, point, vector, step, slope) / step;
        double change = 0, size = 0;
        for (size_t i = 0; i < n; i++) {
            change = fmax(change, fabs(slope[i] - earlier[i]));
            size = fmax(size, fabs(slope[i]));
        }
        bool is_flat = halvings == 8 && fmax(size, change) <= rounding;
        double doubt = is_flat ? 0 : fmax(change, rounding / 16) / size;
        if (has_earlier && !isnan(rounding) && doubt < best) {
            best = doubt;
            memcpy(product, slope, n * sizeof *product);
        }
        has_earlier = !isnan(rounding);
        memcpy(earlier, slope, n * sizeof *earlier);
    }
    if (best <= 1e-6) return FUNNEL_OK;
    return error_set(error, FUNNEL_BAD_INPUT,
                     "the gradient is not finite and smooth enough near this point to give the Hessian");
}

void funnel_constrain(funnel_evaluator *evaluator, const double *point, double *values) {
    const Access *access = &evaluator->access[USE_GRADIENT];
    if (access->density->values)
        access->density->values(access->workspace, point, &evaluator->rng, values);
    else
        memcpy(values, point, evaluator->point_size * sizeof *values);
}

funnel_status funnel_place(funnel_evaluator *evaluator, const double *values, double *point,
                           funnel_error *error) {
    const Access *access = &evaluator->access[USE_GRADIENT];
    return access->density->place(access->workspace, values, point, error);
}

funnel_status funnel_unconstrain(funnel_evaluator *evaluator, const double *values, double *point,
                                 funnel_error *error) {
    for (size_t i = 0; i < funnel_model_parameter_count(evaluator->model); i++)
        if (isnan(values[i]))
            return error_set(error, FUNNEL_BAD_INPUT, "there is no value for %s",
                             funnel_model_value_name(evaluator->model, i));
    memset(point, 0, evaluator->point_size * sizeof *point);
    return funnel_place(evaluator, values, point, error);
}

const double *funnel_pointwise(funnel_evaluator *evaluator, const double *point, size_t *count,
                               funnel_error *error) {
    const Access *access = access_for(evaluator, USE_POINTWISE, error);
    if (!access) return NULL;
    const DensityParts *parts = &access->density->parts;
    if (!parts->pointwise) {
        error_set(error, FUNNEL_BAD_INPUT,
                  "this model's likelihood does not split into one term per observation");
        return NULL;
    }
    if (!evaluator->log_likelihoods)
        evaluator->log_likelihoods = calloc(parts->observation_count + 1, sizeof(double));
    if (!evaluator->log_likelihoods) {
        error_no_memory(error);
        return NULL;
    }
    parts->pointwise(access->workspace, point, evaluator->log_likelihoods);
    *count = parts->observation_count;
    return evaluator->log_likelihoods;
}

funnel_status funnel_simulate_prior(funnel_evaluator *evaluator, double *point, funnel_error *error) {
    const Access *access = access_for(evaluator, USE_PRIOR, error);
    if (!access) return status_of(error);
    const DensityParts *parts = &access->density->parts;
    if (parts->flat_parameter)
        return error_set(error, FUNNEL_BAD_INPUT, "%s has no ~ statement, so there is no prior to draw from",
                         parts->flat_parameter);
    if (!parts->draw_prior || !parts->prior_is_exact)
        return error_set(error, FUNNEL_BAD_INPUT,
                         "the prior has constraints or terms besides its ~ statements, so it "
                         "cannot be drawn from directly; sample the model without its likelihood");
    parts->draw_prior(access->workspace, &evaluator->rng, point);
    return FUNNEL_OK;
}

funnel_status funnel_simulate(funnel_evaluator *evaluator, const double *given, double *values,
                              funnel_error *error) {
    enum { MAX_TRIES = 10000 };
    if (evaluator->scale != FUNNEL_MODEL_SCALE)
        return error_set(error, FUNNEL_BAD_USAGE, "simulating needs an evaluator on the model's scale");
    const Access *access = access_for(evaluator, USE_SIMULATION, error);
    if (!access) return status_of(error);
    if (!access->density->parts.simulate)
        return error_set(error, FUNNEL_BAD_INPUT,
                         "the model's ~ statements have no order in which they can be drawn");
    size_t count = funnel_model_parameter_count(evaluator->model), lacking = count;
    for (int i = 0; i < MAX_TRIES; i++) {
        bool inside = access->density->parts.simulate(access->workspace, given, &evaluator->rng, values);
        for (lacking = 0; lacking < count && !isnan(values[lacking]);) lacking++;
        if (inside && lacking == count) return FUNNEL_OK;
        if (lacking < count && access->density->parts.flat_parameter && i) break;
    }
    if (lacking == count)
        return error_set(error, FUNNEL_BAD_INPUT,
                         "%d draws in a row broke a constraint, or a given value does", MAX_TRIES);
    return error_set(error, FUNNEL_BAD_INPUT,
                     "%s has no value, and cannot be drawn: it has no ~, an argument of its ~ is invalid, or "
                     "its ~ draws it together with values that are given",
                     funnel_model_value_name(evaluator->model, lacking));
}
