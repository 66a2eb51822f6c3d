/* How well the chains mixed in a window, and at what cost. The constants were measured on example models. */
#include "runtime/warmup/sampler.h"

#include <math.h>

/* On a Gaussian, 1 less the correlation that would explain the tail ESS of one transition. */
static const double NUTS_FORGETTING = 0.75, FIXED_FORGETTING = 0.95;

/* The correlation of the tails is about 1 - widest^-TAIL_POWER, where `widest` is 1 for a Gaussian. */
static const double TAIL_POWER = 7, MOST_TAIL_CORRELATION = 0.6;

/* A fixed orbit turns by this many quarter circles on a Gaussian, and never further than NUTS goes on
 * average. Its steps are at most MOST_STEP_GROWTH times those of NUTS. A rejection counts extra, since most
 * happen in the tails. */
static const double QUARTER_TURNS = 1.05, MOST_STEP_GROWTH = 1.1, REJECTION_WEIGHT = 1.5;

Tally mixing_tally(const Sampler *sampler) {
    Tally total = {0};
    for (size_t i = 0; i < sampler->chain_count; i++) {
        const Tally *tally = &sampler->walkers[i].tally;
        total.transitions += tally->transitions;
        total.evaluations += tally->evaluations;
        total.divergences += tally->divergences;
        total.saturations += tally->saturations;
        total.roughness += tally->roughness;
        total.travel += tally->travel;
    }
    return total;
}

double mixing_step_cost(const Sampler *sampler) {
    return sampler->costs.step + metric_cost(sampler->metric.dim, sampler->metric.rank);
}

double mixing_transition_cost(const Sampler *sampler) {
    Tally total = mixing_tally(sampler);
    return sampler->costs.transition +
           mixing_step_cost(sampler) * total.evaluations / fmax(total.transitions, 1);
}

double mixing_step_size(const Sampler *sampler) {
    double sum = 0;
    for (size_t i = 0; i < sampler->chain_count; i++) sum += log(sampler->walkers[i].step_size);
    return exp(sum / (double)sampler->chain_count);
}

void mixing_set_step_size(Sampler *sampler, double step_size) {
    for (size_t i = 0; i < sampler->chain_count; i++) sampler->walkers[i].step_size = step_size;
}

/* A short window seldom visits the tails, so their mixing is told from the fit of the metric. */
static double tail_forgetting(const Sampler *sampler) {
    const Tuning *tuning = &sampler->tuning;
    double forgetting = fmax(1 - MOST_TAIL_CORRELATION, pow(tuning->quality.widest, -TAIL_POWER));
    return fmin(1, forgetting * fmax(1, tuning->lengthening));
}

double mixing_seen_correlation(const Sampler *sampler) {
    return pow(window_correlation(&sampler->window), 1 / (double)sampler->tuning.repeats);
}

Mixing mixing_measure(const Sampler *sampler) {
    double in_tails =
        1 - tail_forgetting(sampler) * (sampler->tuning.steps ? FIXED_FORGETTING : NUTS_FORGETTING);
    return (Mixing){.cost = mixing_transition_cost(sampler),
                    .correlation = fmax(in_tails, mixing_seen_correlation(sampler))};
}

/* More steps over the same angle cost more and are rejected less. */
void mixing_plan_fixed_orbits(Sampler *sampler) {
    Tuning *tuning = &sampler->tuning;
    Tally nuts = mixing_tally(sampler);
    double largest = 2 * atan(MOST_STEP_GROWTH * tuning->best.step_size / 2), best = 0;
    double angle = QUARTER_TURNS * M_PI / 2 * sqrt(tuning->quality.widest);
    angle = fmin(angle, fmin(nuts.travel / nuts.transitions, ldexp(largest, (int)tuning->depth)));
    for (size_t steps = (size_t)fmax(1, ceil(angle / largest));; steps++) {
        double step_size = 2 * tan(angle / (double)steps / 2);
        double rejection = REJECTION_WEIGHT * step_size * step_size * nuts.roughness / nuts.transitions;
        Mixing mixing = {
            .cost = sampler->costs.transition + (double)steps * mixing_step_cost(sampler),
            .correlation = 1 - fmax(1 - rejection, 0.1) * tail_forgetting(sampler),
        };
        double efficiency = costs_best_efficiency(&sampler->costs, mixing);
        if (tuning->steps && !(efficiency > best)) return;
        best = efficiency;
        tuning->steps = steps;
        mixing_set_step_size(sampler, step_size);
    }
}
