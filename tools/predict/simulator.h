/* A model run forwards. Values that are given are kept; the others, data too, are drawn from their `~`. */
#pragma once

#include "funnel/evaluate.h"
#include "tools/predict/model_text.h"

/* Where the values of each simulation come from: the draws of a fit, with its summed-out labels drawn back.
 */
typedef struct {
    const funnel_fit *fit;
    funnel_model *model;
    funnel_evaluator *evaluator;
    size_t *columns; /* by the fitted model's parameter: its column in the fit */
    size_t *sources; /* by the simulator's value: the fitted model's, or NO_COLUMN */
    double *point, *values;
} Posterior;

/* All zero is empty. */
typedef struct {
    char *text; /* with the summaries of data frozen */
    funnel_model *model;
    funnel_evaluator *evaluator;
    char *graph;
    size_t parameter_count, value_count;
    double *fixed; /* by parameter: the caller's value for every simulation, or NaN */
    double *given, *values;
    Posterior posterior;
} Simulator;

/* `more_data`, unless null, is the source's data with rows added. Clear the simulator either way. */
funnel_status simulator_init(Simulator *simulator, const ModelText *source, const funnel_data *more_data,
                             funnel_error *error);
void simulator_clear(Simulator *simulator);

/* From now on, each value that the fit has comes from one of its draws. That includes the missing cells that
 * it imputed only if `with_imputed`. */
funnel_status simulator_use_fit(Simulator *simulator, const ModelText *source, const funnel_fit *fit,
                                bool with_imputed, funnel_error *error);

/* Whether a value is neither fixed nor from the fit. */
bool simulator_draws(const Simulator *simulator, size_t value);

/* Fails if something is to be drawn whose distribution is more than its `~`. */
funnel_status simulator_check(const Simulator *simulator, funnel_error *error);

bool simulator_has_data(const Simulator *simulator);

/* Whether part of the likelihood has no `~`, and so cannot be simulated. */
bool simulator_has_bare_likelihood(const Simulator *simulator);

/* Fills `values`. Each seed and index has a stream of its own. The chain and draw matter only with a fit. */
funnel_status simulator_run(Simulator *simulator, uint64_t seed, size_t index, size_t chain, size_t draw,
                            funnel_error *error);

static inline uint64_t seed_of_repeat(uint64_t seed, size_t index) {
    return seed * 0x9e3779b97f4a7c15U + index;
}
