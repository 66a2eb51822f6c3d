#include "runtime/evidence/loo_mixture.h"

#include "runtime/evidence/averages.h"
#include "runtime/evidence/stand_in.h"

#include <math.h>
#include <string.h>

enum { DRAWS = 2500, MOST_RUNS = 3 };

static const double MOST_WORK = 50000; /* coordinates times observations, the cost of a gradient */
static const double MOST_SE = 0.2, DIFFERENCE_STEP = 1e-7;

typedef struct {
    const Density *density;
    size_t count, parts; /* the last part is the posterior */
    const LeftOut *left_out;
} Mixture;

static double power_at(size_t step) {
    return -(double)(step + 1) / MIXTURE_STEPS;
}

void left_out_start(LeftOut *left_out, size_t count, const double *log_likelihoods, double *scratch) {
    for (size_t step = 0; step < MIXTURE_STEPS; step++) {
        for (size_t s = 0; s < count; s++) scratch[s] = power_at(step) * log_likelihoods[s];
        left_out->log_means[step] = log_sum_exp(count, scratch) - log(count);
    }
}

/* The log of the mixture's density over the posterior's. The scratch gets each part's term, and then the
 * observations' log likelihoods. */
static double tilt_at(const Mixture *mixture, void *workspace, const double *position, double *scratch) {
    double *terms = scratch, *logs = terms + mixture->parts;
    mixture->density->parts.pointwise(workspace, position, logs);
    for (const LeftOut *one = mixture->left_out; one < mixture->left_out + mixture->count; one++)
        for (size_t step = 0; step < MIXTURE_STEPS; step++)
            *terms++ = power_at(step) * logs[one->index] - one->log_means[step];
    *terms = log(mixture->count); /* every estimate leans on this part */
    return log_sum_exp(mixture->parts, scratch);
}

/* The tilt's gradient is by differences, which costs the sampler no exactness. */
static double mixture_density(const void *context, void *workspace, double *scratch, const double *position,
                              double *grad) {
    const Mixture *mixture = context;
    const Density *density = mixture->density;
    size_t size = density->dim + density->discrete_count;
    double logp = density->logp_grad(workspace, position, grad);
    if (!isfinite(logp)) return logp;
    double tilt = tilt_at(mixture, workspace, position, scratch + size),
           *moved = memcpy(scratch, position, size * sizeof *position);
    for (size_t j = 0; j < density->dim; j++) {
        moved[j] += DIFFERENCE_STEP * (0.01 + fabs(position[j]));
        grad[j] += (tilt_at(mixture, workspace, moved, scratch + size) - tilt) / (moved[j] - position[j]);
        moved[j] = position[j];
    }
    return logp + tilt;
}

/* Corrects each log mean by its part's share of the run. Returns whether the elpds are precise. */
static bool correct(Job *job, const Mixture *mixture, const Positions *run, LeftOut *left_out) {
    size_t n = run->chains * run->draws, parts = mixture->parts;
    double *shares = job_numbers(job, parts * n),
           *terms = job_numbers(job, parts + job->density->parts.observation_count);
    job_set_sites(job, run->precision, run->shift);
    for (size_t s = 0; s < n; s++) {
        double tilt = tilt_at(mixture, job->workers->workspace, run->positions + s * job->size, terms);
        for (size_t part = 0; part < parts; part++) shares[part * n + s] = terms[part] - tilt;
    }
    Estimate posterior = mean_of_chains(job, run->chains, n, shares + (parts - 1) * n);
    posterior.value -= log(mixture->count);
    bool precise = true;
    for (size_t part = 0; part + 1 < parts; part++) {
        Estimate change = estimate_ratio(mean_of_chains(job, run->chains, n, shares + part * n), posterior);
        left_out[part / MIXTURE_STEPS].log_means[part % MIXTURE_STEPS] += change.value;
        precise &= change.se <= MOST_SE;
    }
    return precise;
}

const char *left_out_refine(Job *job, size_t count, LeftOut *left_out) {
    Mixture mixture = {job->density, count, count * MIXTURE_STEPS + 1, left_out};
    size_t numbers = mixture.parts + job->density->parts.observation_count;
    if ((double)job->size * (double)numbers > MOST_WORK)
        return "the model is too large to mend that by a further run.";
    StandIn stand_in = {mixture_density, &mixture, job->size + numbers, .fits_sites = true};
    for (size_t runs = 1;; runs++) {
        Positions run = stand_in_sample(job, &stand_in, DRAWS);
        if (correct(job, &mixture, &run, left_out) && !run.problem) return NULL;
        if (runs < MOST_RUNS) continue;
        if (!run.problem) return "the run that was to mend that is too rough.";
        return arena_format(&job->arena, "the run that was to mend that is not to be trusted. %s",
                            run.problem);
    }
}
