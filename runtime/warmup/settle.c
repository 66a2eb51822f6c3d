/* The first stage of warm-up, in which the chains may still be far from each other. */
#include "runtime/warmup/sampler.h"

#include "runtime/hamiltonian/step_size.h"

#include <math.h>
#include <string.h>

/* A chain is a stray if its log mass is this far below the best. That is beyond the error of the figure,
 * so chains in modes of like weight stay apart, and R-hat shows them. */
static const double STRAY_MARGIN = 25, STRAY_MARGIN_PER_DIMENSION = 0.5;

/* The step size keeps up with the chain, and a fall in energy is no error. */
double settle_step_size(double step_size, double acceptance) {
    static const double TARGET = 0.7, GAIN = 0.7;
    return step_size_update(step_size, acceptance, TARGET, GAIN);
}

/* Two log densities of a Gaussian differ with standard deviation sqrt(dim). */
bool settle_is_climbing(const Sampler *sampler) {
    const Window *window = &sampler->window;
    for (size_t i = 0; i < window->chains && window_length(window); i++) {
        double rise = sampler->chains[i].logp - *window_at(window, i, 0, WINDOW_LOGP);
        if (rise > 4 + 3 * sqrt((double)window->dim)) return true;
    }
    return false;
}

static double log_mass(const Sampler *sampler, size_t chain) {
    return scout_log_mass(&sampler->walkers[chain].scout, &sampler->chains[chain]);
}

bool settle_rescue_strays(Sampler *sampler) {
    size_t best = 0, dim = sampler->density->dim, size = dim + sampler->density->discrete_count;
    for (size_t i = 1; i < sampler->chain_count; i++)
        if (log_mass(sampler, i) > log_mass(sampler, best)) best = i;
    double least = log_mass(sampler, best) - STRAY_MARGIN - STRAY_MARGIN_PER_DIMENSION * (double)dim;
    bool rescued = false;
    for (size_t i = 0; i < sampler->chain_count; i++) {
        if (!(log_mass(sampler, i) < least)) continue;
        Chain *chain = &sampler->chains[i];
        Walker *walker = &sampler->walkers[i];
        memcpy(chain->position, sampler->chains[best].position, size * sizeof(double));
        memcpy(walker->scout.metric.outer, sampler->walkers[best].scout.metric.outer, dim * sizeof(double));
        walker->step_size = sampler->walkers[best].step_size;
        chain_evaluate(chain);
        scout_restart(&walker->scout, chain);
        rescued = true;
    }
    return rescued;
}

void settle_fit_sites(Sampler *sampler) {
    if (!coordinates_refit_sites(sampler)) return;
    for (size_t i = 0; i < sampler->chain_count; i++) {
        Scout *scout = &sampler->walkers[i].scout;
        for (size_t j = 0; j < sampler->sites.count; j++)
            ((double *)scout->metric.outer)[sampler->density->sites.coordinates[j]] = 1;
        scout_restart(scout, &sampler->chains[i]);
    }
}
