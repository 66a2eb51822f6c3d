/* How heavy a tail is: the generalised Pareto fit of Pareto-smoothed importance sampling (Vehtari, Simpson,
 * Gelman, Yao and Gabry; the estimator is Zhang and Stephens's). A shape k means moments below 1 / k exist.
 */
#pragma once

#include "funnel/error.h"

/* Finds k for importance weights given as logs, of which `efficiency` is the ESS per draw. Unless `smoothed`
 * is null it receives the logs with their tail replaced by the fit; it may be the input. k is NaN if there
 * are too few weights or one is NaN or +Inf, and -Inf if the tail is all ties. Fails only for lack of memory.
 */
funnel_status pareto_smooth(const double *log_weights, size_t count, double efficiency, double *smoothed,
                            double *k, funnel_error *error);

/* Estimates from `count` weights are unreliable above this k. */
double pareto_k_limit(size_t count);
