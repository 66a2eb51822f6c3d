/* Sampling a model, and what else an evaluator can tell of it. A "point" has funnel_evaluator_point_size
 * numbers, on the evaluator's scale; a gradient has funnel_evaluator_gradient_size. The first call of each
 * kind may compile code, and later ones allocate nothing. */
#pragma once

#include "funnel/sample.h"

/* The density that a run with these options wants, which the model owns. */
FUNNEL_API const funnel_density *funnel_model_density_for(const funnel_model *model,
                                                          const funnel_sample_options *options,
                                                          funnel_error *error);

/* funnel_sample on that density. */
FUNNEL_API funnel_fit *funnel_model_sample(const funnel_model *model, const funnel_sample_options *options,
                                           funnel_error *error);

FUNNEL_API size_t funnel_evaluator_point_size(const funnel_evaluator *evaluator);
FUNNEL_API size_t funnel_evaluator_gradient_size(const funnel_evaluator *evaluator);

/* Restarts the stream for the calls that draw. Each new evaluator has a stream of its own. */
FUNNEL_API void funnel_evaluator_seed(funnel_evaluator *evaluator, uint64_t seed);

/* The log density at `count` points laid end to end, and their gradients unless `grads` is null. */
FUNNEL_API funnel_status funnel_log_densities(funnel_evaluator *evaluator, size_t count, const double *points,
                                              double *log_densities, double *grads, funnel_error *error);

/* The Hessian of the log density times `vector`, by extrapolating differences of the exact gradient. Fails
 * if that does not settle to six digits. */
FUNNEL_API funnel_status funnel_hessian_vector(funnel_evaluator *evaluator, const double *point,
                                               const double *vector, double *product, funnel_error *error);

/* Fills funnel_model_value_count values. Reported values that were summed out are drawn. */
FUNNEL_API void funnel_constrain(funnel_evaluator *evaluator, const double *point, double *values);

/* From funnel_model_parameter_count values. Fails, naming one that is NaN or outside its support. */
FUNNEL_API funnel_status funnel_unconstrain(funnel_evaluator *evaluator, const double *values, double *point,
                                            funnel_error *error);

/* The same, but where a value is NaN its coordinates stay as they are. */
FUNNEL_API funnel_status funnel_place(funnel_evaluator *evaluator, const double *values, double *point,
                                      funnel_error *error);

/* The log likelihood of each observation, borrowed until the evaluator's next call. Null on failure. */
FUNNEL_API const double *funnel_pointwise(funnel_evaluator *evaluator, const double *point, size_t *count,
                                          funnel_error *error);

/* Draws a point from the prior. Fails unless the `~` statements alone define it. */
FUNNEL_API funnel_status funnel_simulate_prior(funnel_evaluator *evaluator, double *point,
                                               funnel_error *error);

/* Fills funnel_model_value_count values. It keeps each of the funnel_model_parameter_count `given` that is
 * not NaN, and draws the others from their `~`, again if they break a declared constraint. The evaluator is
 * on FUNNEL_MODEL_SCALE; with the model option `simulates`, the draws include new data. */
FUNNEL_API funnel_status funnel_simulate(funnel_evaluator *evaluator, const double *given, double *values,
                                         funnel_error *error);
