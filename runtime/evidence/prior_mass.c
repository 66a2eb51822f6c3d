#include "runtime/evidence/prior_mass.h"

#include "runtime/evidence/from_sample.h"

#include <math.h>

enum { START_TRIES = 100, FIRST_DRAWS = 4000, MOST_DRAWS = 200000, SAMPLER_DRAWS = 2000 };

/* The second distance is for coordinates whose exp would overflow at the first. */
static const double FAR = 1e15, FAR_FOR_EXP = 300;

/* From `distance` to twice that; NaN if the prior is not finite at both. */
static double fall_along(Worker *worker, double *point, size_t coordinate, double distance) {
    double kept = point[coordinate], values[2], log_likelihood;
    for (int i = 0; i < 2; i++) {
        point[coordinate] = (i + 1) * distance;
        values[i] = worker_evaluate(worker, point, 0, &log_likelihood, NULL);
    }
    point[coordinate] = kept;
    return isfinite(values[0] + values[1]) ? values[0] - values[1] : NAN;
}

/* A tail no lighter than 1 / x has infinite mass. */
static bool has_infinite_tail(Worker *worker, double *point, size_t coordinate, double sign) {
    double fall = fall_along(worker, point, coordinate, sign * FAR);
    if (!isnan(fall)) return fall <= M_LN2 + 1e-9;
    return fall_along(worker, point, coordinate, sign * FAR_FOR_EXP) <= 1e-9;
}

static bool find_possible_point(Job *job, double *point) {
    const Density *density = job->density;
    Rng rng = job_rng(job);
    for (int tries = 0; tries < START_TRIES; tries++) {
        double log_likelihood;
        rng_normals(&rng, density->dim, point);
        for (size_t i = 0; i < density->discrete_count; i++)
            point[density->dim + i] = fmin(fmax(0, density->discrete_lower[i]), density->discrete_upper[i]);
        if (worker_evaluate(job->workers, point, 0, &log_likelihood, NULL) > -INFINITY) return true;
    }
    return false;
}

void prior_refuse_improper(Job *job) {
    const Density *density = job->density;
    double *point = job_numbers(job, job->size);
    if (prior_is_drawn_exactly(density) || !find_possible_point(job, point)) return;
    for (size_t j = 0; j < density->dim; j++) {
        if (!has_infinite_tail(job->workers, point, j, 1) && !has_infinite_tail(job->workers, point, j, -1))
            continue;
        const char *name = density->coordinate_names[j];
        if (!density->parts.has_likelihood)
            job_fail(job, FUNNEL_BAD_INPUT,
                     "the density is improper: it does not fall away as %s goes to an end of "
                     "its range, so its integral is infinite",
                     name);
        job_fail(job, FUNNEL_BAD_INPUT,
                 "the prior of %s is improper, so the model has no evidence\n"
                 "hint: give it a proper prior with `~`; the evidence depends on how wide that prior is",
                 name);
    }
}

const char *prior_doubt(Job *job) {
    if (prior_is_drawn_exactly(job->density)) return NULL;
    double *origin = job_numbers(job, job->size);
    for (size_t j = 0; j < job->density->dim; j++)
        if (has_infinite_tail(job->workers, origin, j, 1) || has_infinite_tail(job->workers, origin, j, -1))
            return arena_format(
                &job->arena, "The density has a ridge without end along %s, so its integral may be infinite.",
                job->density->coordinate_names[j]);
    return NULL;
}

static void weigh_draw(void *context, Worker *worker, size_t i) {
    double *log_weights = context, *point = worker->vectors[0], log_likelihood;
    double drawn = worker->density->parts.draw_prior(worker->workspace, &worker->rng, point);
    log_weights[i] =
        isfinite(drawn) ? worker_evaluate(worker, point, 0, &log_likelihood, NULL) - drawn : -INFINITY;
}

static Estimate weigh_draws(Job *job, size_t count) {
    double *log_weights = job_numbers(job, count);
    job_each(job, count, weigh_draw, log_weights);
    return mean_of_importance(job, count, log_weights, false);
}

/* Weighs draws from the `~` statements, unless that would take too many. */
static Estimate mass_by_importance(Job *job, double wanted_se) {
    job_set_sites(job, NULL, NULL);
    Estimate mass = weigh_draws(job, FIRST_DRAWS);
    double needed = 1.2 * FIRST_DRAWS * pow(mass.se / wanted_se, 2);
    if (mass.problem || mass.se <= wanted_se) return mass;
    return needed <= MOST_DRAWS ? weigh_draws(job, (size_t)needed)
                                : (Estimate){mass.value, mass.se, "Too few draws."};
}

Estimate prior_mass(Job *job, double wanted_se) {
    const DensityParts *parts = &job->density->parts;
    if (prior_is_drawn_exactly(job->density)) return (Estimate){0};
    if (prior_can_be_drawn(job->density)) {
        Estimate mass = mass_by_importance(job, wanted_se);
        if (!mass.problem) return mass;
    }
    Sample sample = sample_new(job, 0, SAMPLER_DRAWS);
    Estimate mass = estimate_from_sample(job, estimate_by_bridge, &sample, wanted_se);
    if (!mass.problem) return mass;
    if (parts->flat_parameter)
        job_fail(job, FUNNEL_BAD_INPUT,
                 "%s has no `~`, and the prior may be improper: its mass could not be found. %s\n"
                 "hint: give each parameter a proper prior with `~`",
                 parts->flat_parameter, mass.problem);
    Estimate rough = weigh_draws(job, MOST_DRAWS);
    if (!rough.problem && rough.se < 0.1) return rough;
    job_fail(job, FUNNEL_BAD_INPUT,
             "the prior does not integrate to 1 as it is written, and its mass could not be found. %s\n"
             "hint: write the prior with `~` alone, and truncate with `x ~ D(..) in (a, b)`",
             mass.problem);
}
