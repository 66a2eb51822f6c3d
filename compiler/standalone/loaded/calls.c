/* The calls that evaluate the model. */
#include "compiler/standalone/loaded/library.h"
#include "runtime/random/rng.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>

bs_rng *bs_rng_construct(unsigned seed, char **message) {
    (void)message;
    Rng *rng = malloc(sizeof *rng);
    if (rng) rng_init(rng, seed, 0, RNG_REPORTED);
    return rng;
}

void bs_rng_destruct(bs_rng *rng) {
    free(rng);
}

int bs_param_constrain(bs_model *model, bool transformed, bool generated, const double *point, double *values,
                       bs_rng *rng, char **message) {
    funnel_error error;
    Loan *loan = library_borrow(model, WITH_JACOBIAN, &error);
    if (loan) {
        if (rng) funnel_evaluator_seed(loan->evaluator, rng_bits(rng));
        funnel_constrain(loan->evaluator, point, loan->scratch);
        for (int i = 0; i < bs_param_num(model, transformed, generated); i++)
            values[i] = loan->scratch[model->order[i]];
    }
    return library_finish(model, loan, loan ? FUNNEL_OK : error.status, &error, message);
}

int bs_param_unconstrain(bs_model *model, const double *values, double *point, char **message) {
    funnel_error error;
    Loan *loan = library_borrow(model, WITH_JACOBIAN, &error);
    for (size_t i = 0; loan && i < model->parameter_count; i++) loan->scratch[model->order[i]] = values[i];
    funnel_status status =
        loan ? funnel_unconstrain(loan->evaluator, loan->scratch, point, &error) : error.status;
    return library_finish(model, loan, status, &error, message);
}

/* Into the loan's scratch. */
static funnel_status read_values(const bs_model *model, Loan *loan, const char *json, funnel_error *error) {
    funnel_data *given = loan ? library_read_json(json, error) : NULL;
    if (!given) return FUNNEL_BAD_INPUT;
    funnel_status status = funnel_model_read_point(model->models[WITH_JACOBIAN], given, loan->scratch, error);
    funnel_data_free(given);
    return status;
}

int bs_param_unconstrain_json(bs_model *model, const char *json, double *point, char **message) {
    funnel_error error;
    Loan *loan = library_borrow(model, WITH_JACOBIAN, &error);
    funnel_status status = read_values(model, loan, json, &error);
    if (!status) status = funnel_unconstrain(loan->evaluator, loan->scratch, point, &error);
    return library_finish(model, loan, status, &error, message);
}

static bool is_usable(const bs_model *model, Loan *loan, const double *point) {
    double *grad = loan->scratch + model->value_count;
    bool usable = isfinite(funnel_log_density_gradient(loan->evaluator, point, grad));
    for (size_t i = 0; i < model->dimension; i++) usable &= isfinite(grad[i]);
    return usable;
}

static funnel_status find_start(const bs_model *model, Loan *loan, Rng *rng, double radius, int tries,
                                double *point, funnel_error *error) {
    error_set(error, FUNNEL_BAD_INPUT,
              "the density and its gradient were not finite at any of %d starting points", tries);
    for (int attempt = 0; attempt < tries; attempt++) {
        for (size_t i = 0; i < model->dimension; i++) point[i] = radius * (2 * rng_uniform(rng) - 1);
        if (!funnel_place(loan->evaluator, loan->scratch, point, error) && is_usable(model, loan, point))
            return FUNNEL_OK;
    }
    return FUNNEL_BAD_INPUT;
}

int bs_param_initialize(bs_model *model, const char *json, bs_rng *rng, double radius, int tries,
                        bool jacobian, double *point, char **message) {
    funnel_error error;
    Loan *loan = library_borrow(model, (Jacobian)jacobian, &error);
    funnel_status status = read_values(model, loan, json, &error);
    if (!status) status = find_start(model, loan, rng, radius, tries, point, &error);
    return library_finish(model, loan, status, &error, message);
}

/* `grad` may be null. */
static funnel_status evaluate(const Loan *loan, const double *point, double *logp, double *grad,
                              funnel_error *error) {
    double value = NAN;
    funnel_status status =
        loan ? funnel_log_densities(loan->evaluator, 1, point, &value, grad, error) : FUNNEL_BAD_INPUT;
    if (logp) *logp = isnan(value) ? -INFINITY : value;
    return status;
}

int bs_log_density_gradient(bs_model *model, bool propto, bool jacobian, const double *point, double *logp,
                            double *grad, char **message) {
    (void)propto;
    funnel_error error;
    Loan *loan = library_borrow(model, (Jacobian)jacobian, &error);
    return library_finish(model, loan, evaluate(loan, point, logp, grad, &error), &error, message);
}

int bs_log_density(bs_model *model, bool propto, bool jacobian, const double *point, double *logp,
                   char **message) {
    return bs_log_density_gradient(model, propto, jacobian, point, logp, NULL, message);
}

int bs_log_density_hessian_vector_product(bs_model *model, bool propto, bool jacobian, const double *point,
                                          const double *vector, double *logp, double *product,
                                          char **message) {
    (void)propto;
    funnel_error error;
    Loan *loan = library_borrow(model, (Jacobian)jacobian, &error);
    funnel_status status = evaluate(loan, point, logp, NULL, &error);
    if (!status) status = funnel_hessian_vector(loan->evaluator, point, vector, product, &error);
    return library_finish(model, loan, status, &error, message);
}

int bs_log_density_hessian(bs_model *model, bool propto, bool jacobian, const double *point, double *logp,
                           double *grad, double *hessian, char **message) {
    (void)propto;
    funnel_error error;
    Loan *loan = library_borrow(model, (Jacobian)jacobian, &error);
    funnel_status status = evaluate(loan, point, logp, grad, &error);
    size_t n = model->dimension;
    for (size_t i = 0; !status && i < n; i++) {
        double *axis = memset(loan->scratch, 0, n * sizeof *axis);
        axis[i] = 1;
        status = funnel_hessian_vector(loan->evaluator, point, axis, hessian + i * n, &error);
        for (size_t j = 0; j < i; j++)
            hessian[i * n + j] = hessian[j * n + i] = (hessian[i * n + j] + hessian[j * n + i]) / 2;
    }
    return library_finish(model, loan, status, &error, message);
}
