/* Sampling a model in one call. */
#include "funnel/evaluate.h"

const funnel_density *funnel_model_density_for(const funnel_model *model,
                                               const funnel_sample_options *options, funnel_error *error) {
    funnel_scale scale;
    unsigned needs;
    if (funnel_sample_needs(options, &scale, &needs, error)) return NULL;
    return funnel_model_density(model, scale, needs, error);
}

funnel_fit *funnel_model_sample(const funnel_model *model, const funnel_sample_options *options,
                                funnel_error *error) {
    const funnel_density *density = funnel_model_density_for(model, options, error);
    return density ? funnel_sample(density, options, error) : NULL;
}
