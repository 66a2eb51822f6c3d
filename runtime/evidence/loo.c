/* Leave-one-out prediction from posterior draws. Where Pareto smoothing fails, one more run samples a mixture
 * of the posteriors that leave those observations out (Silva and Zanella, arXiv 2209.09190), whose weights
 * are bounded. The smoothed estimates serve to give its parts about equal shares. */
#include "funnel/evidence.h"

#include "runtime/diagnostics/pareto.h"
#include "runtime/evidence/averages.h"
#include "runtime/evidence/stand_in.h"
#include "runtime/support/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_NUMBERS = 1 << 25, MIXTURE_DRAWS = 2500 };

static const double MOST_NUMBERS = 0x1p31;     /* draws times observations */
static const double MOST_MIXTURE_WORK = 50000; /* coordinates times observations, the cost of its gradient */
static const double MOST_MIXTURE_SE = 0.2, DIFFERENCE_STEP = 1e-7;

typedef struct {
    funnel_loo loo;
    Arena arena;
} Owned;

typedef struct {
    Job *job;
    const funnel_fit *fit;
    funnel_loo *loo;
    size_t draws;
    double efficiency;
    double *positions, **scratch; /* the second by worker */
    funnel_status *statuses;      /* by worker */
    size_t first, count;          /* the chunk of observations at hand */
    double *log_likelihoods;      /* observation by observation */
    double *elpds, *k_hats, *fitted;
    LIST(size_t) hard;
} Study;

static void check_fit(Job *job, const funnel_fit *fit) {
    const Density *density = job->density;
    for (size_t i = 0; i < density->continuous_value_count + density->discrete_count; i++)
        if (i >= fit->value_count || strcmp(fit->names[i], density->value_names[i]) != 0)
            job_fail(job, FUNNEL_BAD_INPUT,
                     "leave-one-out needs draws of every parameter, and the run did not keep %s",
                     density->value_names[i]);
    for (size_t i = fit->value_count; i < fit->column_count; i++)
        if (!strcmp(fit->names[i], "log_weight__"))
            job_fail(job, FUNNEL_BAD_INPUT, "leave-one-out needs draws of equal weight");
    size_t observations = density->parts.observation_count;
    if (!observations) job_fail(job, FUNNEL_BAD_INPUT, "the model has no observations to leave out");
    if (!fit->draws) job_fail(job, FUNNEL_BAD_INPUT, "the run has no draws");
    if ((double)(fit->chains * fit->draws) * (double)observations > MOST_NUMBERS)
        job_fail(job, FUNNEL_BAD_INPUT,
                 "leave-one-out takes at most %.0f draws times observations, not %zu times %zu", MOST_NUMBERS,
                 fit->chains * fit->draws, observations);
}

static double mean_efficiency(const Study *study) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < study->fit->value_count; i++) {
        double ess = pow(study->fit->summaries[i].sd / study->fit->summaries[i].mcse, 2);
        sum += isfinite(ess) ? ess : 0;
        count += isfinite(ess) != 0;
    }
    return count ? sum / count / (double)study->draws : 1;
}

static void place_draw(void *context, Worker *worker, size_t draw) {
    Study *study = context;
    const funnel_fit *fit = study->fit;
    const double *row = fit->rows[draw / fit->draws] + draw % fit->draws * fit->column_count;
    double *position = study->positions + draw * study->job->size;
    funnel_error error;
    if (!worker->density->place)
        memcpy(position, row, study->job->size * sizeof *row);
    else if (worker->density->place(worker->workspace, row, position, &error))
        study->statuses[worker - study->job->workers] = error.status;
}

static void evaluate_draw(void *context, Worker *worker, size_t draw) {
    Study *study = context;
    double *all = study->scratch[worker - study->job->workers];
    worker->density->parts.pointwise(worker->workspace, study->positions + draw * study->job->size, all);
    for (size_t i = 0; i < study->count; i++)
        study->log_likelihoods[i * study->draws + draw] = all[study->first + i];
}

static void smooth_observation(void *context, Worker *worker, size_t index) {
    Study *study = context;
    size_t n = study->draws, i = study->first + index, thread = worker - study->job->workers;
    double *logs = study->log_likelihoods + index * n, *weights = study->scratch[thread];
    for (size_t s = 0; s < n; s++) weights[s] = -logs[s];
    if (pareto_smooth(weights, n, study->efficiency, weights, study->k_hats + i, NULL))
        study->statuses[thread] = FUNNEL_NO_MEMORY;
    study->fitted[i] = log_sum_exp(n, logs) - log(n);
    for (size_t s = 0; s < n; s++) logs[s] += weights[s];
    study->elpds[i] = log_sum_exp(n, logs) - log_sum_exp(n, weights);
}

static void check_workers(const Study *study) {
    for (size_t i = 0; i < study->job->threads; i++)
        if (study->statuses[i])
            job_fail(study->job, study->statuses[i],
                     study->statuses[i] == FUNNEL_NO_MEMORY
                         ? "out of memory"
                         : "a stored draw lies outside the model's support");
}

static void smooth_all(Study *study) {
    Job *job = study->job;
    size_t observations = study->loo->count, chunk = CHUNK_NUMBERS / study->draws + 1;
    study->positions = job_numbers(job, study->draws * job->size);
    study->log_likelihoods = job_numbers(job, study->draws * (chunk < observations ? chunk : observations));
    study->statuses = ARENA_NEW(&job->arena, funnel_status, job->threads);
    study->scratch = ARENA_NEW(&job->arena, double *, job->threads);
    for (size_t i = 0; i < job->threads; i++)
        study->scratch[i] = job_numbers(job, observations + study->draws);
    job_each(job, study->draws, place_draw, study);
    check_workers(study);
    for (study->first = 0; study->first < observations; study->first += chunk) {
        study->count = observations - study->first < chunk ? observations - study->first : chunk;
        job_each(job, study->draws, evaluate_draw, study);
        job_each(job, study->count, smooth_observation, study);
    }
    check_workers(study);
}

/* The log of the mixture's density over the posterior's, which is one of its parts. `logs` has room for the
 * observations, and `terms` for one more than the hard ones. */
static double mixture_tilt(const Study *study, void *workspace, const double *position, double *logs,
                           double *terms) {
    study->job->density->parts.pointwise(workspace, position, logs);
    for (size_t h = 0; h < study->hard.count; h++)
        terms[h] = study->elpds[study->hard.items[h]] - logs[study->hard.items[h]];
    terms[study->hard.count] = 0;
    return log_sum_exp(study->hard.count + 1, terms);
}

/* The tilt's gradient is by differences, which costs the sampler no exactness. */
static double mixture_density(const void *context, void *workspace, double *scratch, const double *position,
                              double *grad) {
    const Study *study = context;
    const Density *density = study->job->density;
    double *moved = scratch, *logs = moved + study->job->size, *terms = logs + study->loo->count;
    double logp = density->logp_grad(workspace, position, grad);
    if (!isfinite(logp)) return logp;
    double tilt = mixture_tilt(study, workspace, position, logs, terms);
    memcpy(moved, position, study->job->size * sizeof *moved);
    for (size_t j = 0; j < density->dim; j++) {
        moved[j] += DIFFERENCE_STEP * (0.01 + fabs(position[j]));
        grad[j] += (mixture_tilt(study, workspace, moved, logs, terms) - tilt) / (moved[j] - position[j]);
        moved[j] = position[j];
    }
    return logp + tilt;
}

/* Returns a problem, or null. */
static const char *estimate_hard(Study *study) {
    Job *job = study->job;
    size_t hard = study->hard.count;
    StandIn mixture = {mixture_density, study, job->size + study->loo->count + hard + 1, true};
    Positions run = stand_in_sample(job, &mixture, MIXTURE_DRAWS);
    if (run.problem)
        return arena_format(&job->arena, "the run that was to mend that is not to be trusted. %s",
                            run.problem);
    job_set_sites(job, run.precision, run.shift);
    size_t n = run.chains * run.draws;
    double *shares = job_numbers(job, (hard + 1) * n), *terms = job_numbers(job, hard + 1);
    for (size_t s = 0; s < n; s++) {
        double tilt = mixture_tilt(study, job->workers->workspace, run.positions + s * job->size,
                                   study->scratch[0], terms);
        for (size_t h = 0; h <= hard; h++) shares[h * n + s] = terms[h] - tilt;
    }
    Estimate whole = mean_of_chains(job, run.chains, n, shares + hard * n);
    bool precise = true;
    for (size_t h = 0; h < hard; h++) {
        Estimate change = estimate_ratio(whole, mean_of_chains(job, run.chains, n, shares + h * n));
        study->elpds[study->hard.items[h]] += change.value;
        precise &= change.se <= MOST_MIXTURE_SE;
    }
    study->loo->by_mixture = true;
    return precise ? NULL : "the run that was to mend that is too rough.";
}

static void mend(Study *study) {
    Job *job = study->job;
    funnel_loo *loo = study->loo;
    bool finite = true;
    for (size_t i = 0; i < loo->count; i++) {
        if (!(study->k_hats[i] <= loo->k_limit)) LIST_PUSH(&job->arena, study->hard, i);
        finite &= isfinite(study->elpds[i]) != 0;
    }
    loo->high_k_count = study->hard.count;
    if (!study->fit->verdict.trusted) {
        loo->problem = "The run's draws are not to be trusted; mcmc-summary says why.";
    } else if (!finite) {
        loo->problem = "The log likelihood of an observation is not finite at some draws.";
    } else if (study->hard.count) {
        bool affordable = (double)job->size * (double)loo->count <= MOST_MIXTURE_WORK;
        const char *problem =
            affordable ? estimate_hard(study) : "the model is too large to mend that by a further run.";
        if (problem)
            loo->problem = arena_format(
                &job->arena,
                "Pareto smoothing fails for %zu of %zu observations (the first is number %zu), and %s",
                study->hard.count, loo->count, study->hard.items[0] + 1, problem);
    }
}

static void run_study(Job *job, void *context) {
    Study *study = context;
    funnel_loo *loo = study->loo;
    check_fit(job, study->fit);
    study->draws = study->fit->chains * study->fit->draws;
    study->efficiency = mean_efficiency(study);
    loo->count = job->density->parts.observation_count;
    loo->k_limit = pareto_k_limit(study->draws);
    loo->elpds = study->elpds = job_numbers(job, loo->count);
    loo->k_hats = study->k_hats = job_numbers(job, loo->count);
    study->fitted = job_numbers(job, loo->count);
    smooth_all(study);
    mend(study);
    loo->elpd = funnel_loo_difference(loo, NULL, &loo->se);
    for (size_t i = 0; i < loo->count; i++) loo->p_loo += study->fitted[i] - study->elpds[i];
}

funnel_loo *funnel_loo_new(const funnel_density *density, const funnel_fit *fit, size_t threads,
                           funnel_error *error) {
    if (!density->logp_grad || (density->parts.observation_count && !density->parts.pointwise)) {
        error_set(error, FUNNEL_BAD_USAGE, "leave-one-out needs a model's density with FUNNEL_LOO_NEEDS");
        return NULL;
    }
    Owned *owned = calloc(1, sizeof *owned);
    if (!owned) {
        error_no_memory(error);
        return NULL;
    }
    Job job = {.density = density, .seed = fit->seed, .threads = threads, .error = error};
    funnel_status status = job_run(&job, run_study, &(Study){.job = &job, .fit = fit, .loo = &owned->loo});
    job_end(&job);
    owned->arena = job.arena;
    if (status == FUNNEL_OK) return &owned->loo;
    funnel_loo_free(&owned->loo);
    return NULL;
}

void funnel_loo_free(funnel_loo *loo) {
    Owned *owned = (Owned *)loo;
    if (owned) arena_clear(&owned->arena);
    free(owned);
}

double funnel_loo_difference(const funnel_loo *first, const funnel_loo *second, double *se) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < first->count; i++) sum += first->elpds[i] - (second ? second->elpds[i] : 0);
    for (size_t i = 0; i < first->count; i++)
        squares += pow(first->elpds[i] - (second ? second->elpds[i] : 0) - sum / (double)first->count, 2);
    *se = sqrt(squares);
    return sum;
}

const double *funnel_density_observed(const funnel_density *density, size_t *count) {
    *count = density->parts.observed_count;
    return density->parts.observed;
}
