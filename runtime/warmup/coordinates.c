/* Fitting the coordinates that all chains move in: the sites, and the metric on top of them. */
#include "runtime/warmup/sampler.h"

#include <math.h>

/* Centring must cut the Fisher divergence to this share, since a window may have missed a neck. Below
 * SMALL_LOSS it is not tried. */
static const double CENTRED_LOSS_SHARE = 0.5, SMALL_LOSS = 2;

/* The rank allowed never falls, since it may be what has made transitions cheap. */
static MetricQuality fit_into(Sampler *sampler, Metric *metric) {
    MetricBudget budget = {
        .rank = costs_affordable_rank(&sampler->costs, metric->dim, mixing_transition_cost(sampler)),
        .step_cost = sampler->costs.step,
    };
    if (budget.rank < sampler->tuning.rank) budget.rank = sampler->tuning.rank;
    sampler->tuning.rank = budget.rank;
    return metric_fit(&sampler->fit, &sampler->window, budget, metric);
}

/* A better metric allows larger steps at once. The energy error grows as the step size^2 times sqrt(loss). */
static void take_quality(Sampler *sampler, MetricQuality quality) {
    sampler->tuning.quality = quality;
    mixing_set_step_size(sampler, fmax(mixing_step_size(sampler), pow(1 + 4 * quality.loss, -0.25)));
}

void coordinates_refit_metric(Sampler *sampler) {
    take_quality(sampler, fit_into(sampler, &sampler->metric));
}

static bool can_fit_sites(const Sampler *sampler) {
    return sampler->sites.count && !sampler->tuning.centred &&
           window_length(&sampler->window) >= WINDOW_LEAST_LENGTH;
}

bool coordinates_refit_sites(Sampler *sampler) {
    if (!can_fit_sites(sampler)) return false;
    sites_propose_fitted(&sampler->sites, &sampler->window);
    return sites_adopt(&sampler->sites, sampler->chains, sampler->chain_count);
}

/* A fitted site takes what the data say of it to be the same wherever the other sites are. That fails under a
 * dense prior with strong data, as in a Gaussian process, where plain coordinates and a dense metric do well.
 */
bool coordinates_try_centring(Sampler *sampler) {
    double loss = sampler->tuning.quality.loss;
    if (!can_fit_sites(sampler) || loss < SMALL_LOSS ||
        !sites_propose_centred(&sampler->sites, &sampler->window, sampler->chains))
        return false;
    Metric centred = sampler->spare_metric;
    for (size_t j = 0; j < centred.width; j++) centred.outer[j] = sampler->metric.outer[j];
    MetricQuality quality = fit_into(sampler, &centred);
    if (!(quality.loss < CENTRED_LOSS_SHARE * loss) ||
        !sites_adopt(&sampler->sites, sampler->chains, sampler->chain_count))
        return false;
    sampler->spare_metric = sampler->metric;
    sampler->metric = centred;
    sampler->tuning.centred = true;
    take_quality(sampler, quality);
    return true;
}
