/* Below, p is the unnormalised density, q a proposal's, and r = p / q. */
#include "runtime/evidence/from_sample.h"

#include <math.h>

enum { BRIDGE_ROUNDS = 1000, MOST_EXTENSIONS = 3 };

/* A larger error rests on a few dozen terms at most, and is itself a guess. */
static const double MOST_SE = 0.15;

static Estimate mean_of_second(Job *job, const Sample *sample, const double *logs) {
    return mean_of_chains(job, sample->run.chains, sample->second.count, logs);
}

/* Meng and Wong's (1996) optimal bridge: Z = E_q[r / (s r + (1 - s) Z)] / E_p[1 / (s r + (1 - s) Z)], where s
 * is the chains' share of the effective draws. */
Estimate estimate_by_bridge(Job *job, const Sample *sample) {
    Measures proposals = sample_propose(job, sample, PROPOSE_GAUSSIAN);
    const double *drawn = sample_log_ratios(job, sample, &sample->second, PROPOSE_GAUSSIAN);
    const double *proposed = sample_log_ratios(job, sample, &proposals, PROPOSE_GAUSSIAN);
    size_t n = sample->second.count, m = proposals.count;
    double *above = job_numbers(job, m), *below = job_numbers(job, n);
    double log_z = quantile(job, n, drawn, 0.5), share = (double)n / (double)(n + 2 * m);
    for (int round = 0; round < BRIDGE_ROUNDS; round++) {
        double above_sum = 0, below_sum = 0;
        for (size_t i = 0; i < m; i++)
            above_sum += above[i] = 1 / (share + (1 - share) * exp(log_z - proposed[i]));
        for (size_t i = 0; i < n; i++)
            below_sum += below[i] = 1 / (share * exp(drawn[i] - log_z) + 1 - share);
        double change = log(above_sum / m) - log(below_sum / n);
        if (!isfinite(change)) break;
        log_z += change;
        if (fabs(change) > 1e-9 + 1e-14 * fabs(log_z)) continue;
        for (size_t i = 0; i < m; i++) above[i] = log(above[i]);
        for (size_t i = 0; i < n; i++) below[i] = log(below[i]);
        return (Estimate){
            log_z, hypot(mean_of_independent(m, above).se, mean_of_second(job, sample, below).se), NULL};
    }
    return (Estimate){log_z, INFINITY, "The posterior and the Gaussian fitted to it hardly overlap."};
}

/* Metodiev et al. (arXiv 2305.08952): 1 / Z = E_p[q / p] for q uniform on a region. The ellipsoid is cut down
 * to where p is as high as at most draws, which bounds the terms, and leaves out space that no chain would
 * visit. */
Estimate estimate_by_thames(Job *job, const Sample *sample) {
    double least = quantile(job, sample->first.count, sample->first.logp, 0.05);
    Measures ball = sample_propose(job, sample, PROPOSE_BALL);
    double *inside = job_numbers(job, ball.count),
           *terms = sample_log_ratios(job, sample, &sample->second, PROPOSE_BALL);
    for (size_t i = 0; i < ball.count; i++) inside[i] = ball.logp[i] >= least ? 0 : -INFINITY;
    for (size_t i = 0; i < sample->second.count; i++)
        terms[i] = sample->second.logp[i] >= least ? -terms[i] : -INFINITY;
    return estimate_ratio(mean_of_independent(ball.count, inside), mean_of_second(job, sample, terms));
}

Estimate estimate_by_importance(Job *job, const Sample *sample) {
    Measures proposals = sample_propose(job, sample, PROPOSE_STUDENT);
    return mean_of_importance(job, proposals.count,
                              sample_log_ratios(job, sample, &proposals, PROPOSE_STUDENT), true);
}

/* Chib and Jeliazkov (2001), for an independence sampler and a point t whose r is typical:
 * Z = r(t) E_q[min(1, r / r(t))] / E_p[min(1, r(t) / r)]. */
Estimate estimate_by_chib(Job *job, const Sample *sample) {
    double pivot = quantile(job, sample->first.count,
                            sample_log_ratios(job, sample, &sample->first, PROPOSE_GAUSSIAN), 0.5);
    Measures proposals = sample_propose(job, sample, PROPOSE_GAUSSIAN);
    double *leaving = sample_log_ratios(job, sample, &proposals, PROPOSE_GAUSSIAN);
    double *arriving = sample_log_ratios(job, sample, &sample->second, PROPOSE_GAUSSIAN);
    for (size_t i = 0; i < proposals.count; i++) leaving[i] = fmin(pivot, leaving[i]);
    for (size_t i = 0; i < sample->second.count; i++) arriving[i] = fmin(0, pivot - arriving[i]);
    return estimate_ratio(mean_of_independent(proposals.count, leaving),
                          mean_of_second(job, sample, arriving));
}

static Estimate mean_inverse_likelihood(Job *job, const Sample *sample, double least) {
    double *terms = job_numbers(job, sample->second.count);
    for (size_t i = 0; i < sample->second.count; i++)
        terms[i] = sample->second.log_likelihood[i] >= least ? -sample->second.log_likelihood[i] : -INFINITY;
    return mean_of_second(job, sample, terms);
}

/* Lenk (2009): Z = prior(A) / E_p[1(A) / L], where A is the level set of L that holds 90% of the draws. */
Estimate estimate_by_lenk(Job *job, const Sample *sample) {
    double least = quantile(job, sample->first.count, sample->first.log_likelihood, 0.1);
    Measures proposals = sample_propose(job, sample, PROPOSE_STUDENT);
    double *prior = sample_log_ratios(job, sample, &proposals, PROPOSE_STUDENT);
    for (size_t i = 0; i < proposals.count; i++)
        prior[i] = proposals.log_likelihood[i] >= least ? prior[i] - proposals.log_likelihood[i] : -INFINITY;
    return estimate_ratio(mean_of_importance(job, proposals.count, prior, false),
                          mean_inverse_likelihood(job, sample, least));
}

Estimate estimate_by_harmonic_mean(Job *job, const Sample *sample) {
    Estimate inverse = mean_inverse_likelihood(job, sample, -INFINITY);
    return (Estimate){
        0 - inverse.value, inverse.se,
        "The harmonic mean is here for teaching. Its variance is usually infinite, and it overstates "
        "the evidence by an amount that its error does not show."};
}

Estimate estimate_from_sample(Job *job, SampleEstimator *estimator, Sample *sample, double wanted_se) {
    job_set_sites(job, sample->run.precision, sample->run.shift);
    Estimate estimate = estimator(job, sample);
    for (int round = 0; round < MOST_EXTENSIONS && !estimate.problem; round++) {
        size_t draws = sample_longer(job, sample, estimate.se, wanted_se);
        if (!draws) break;
        *sample = sample_new(job, sample->weight, draws);
        estimate = estimator(job, sample);
    }
    if (sample->problem) estimate.problem = sample->problem;
    if (!estimate.problem && !(estimate.se <= MOST_SE))
        estimate.problem = "A few draws carry most of the weight, so the error cannot be measured.";
    return estimate;
}
