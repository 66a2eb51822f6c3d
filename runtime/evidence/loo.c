/* Leave-one-out prediction from posterior draws, by Pareto-smoothed importance sampling. */
#include "funnel/evidence.h"

#include "runtime/cut/cut_kernel.h"
#include "runtime/diagnostics/pareto.h"
#include "runtime/evidence/averages.h"
#include "runtime/evidence/loo_mixture.h"
#include "runtime/support/error.h"

#include <math.h>
#include <string.h>

enum { CHUNK_NUMBERS = 1 << 25 };

static const double MOST_NUMBERS = 0x1p31; /* draws times observations */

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
    LeftOut *left_out;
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

static bool is_hard(const Study *study, size_t observation) {
    return !(study->k_hats[observation] <= study->loo->k_limit);
}

static void smooth_observation(void *context, Worker *worker, size_t index) {
    Study *study = context;
    size_t n = study->draws, i = study->first + index, thread = worker - study->job->workers;
    double *logs = study->log_likelihoods + index * n, *weights = study->scratch[thread];
    double *scratch = weights + n;
    for (size_t s = 0; s < n; s++) weights[s] = -logs[s];
    if (pareto_smooth(weights, n, study->efficiency, weights, study->k_hats + i, NULL))
        study->statuses[thread] = FUNNEL_NO_MEMORY;
    study->left_out[i].index = i;
    if (is_hard(study, i)) left_out_start(study->left_out + i, n, logs, scratch);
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
        study->scratch[i] = job_numbers(job, observations + 2 * study->draws);
    job_each(job, study->draws, place_draw, study);
    check_workers(study);
    for (study->first = 0; study->first < observations; study->first += chunk) {
        study->count = observations - study->first < chunk ? observations - study->first : chunk;
        job_each(job, study->draws, evaluate_draw, study);
        job_each(job, study->count, smooth_observation, study);
    }
    check_workers(study);
}

static void mend(Study *study) {
    funnel_loo *loo = study->loo;
    size_t hard = 0;
    bool finite = true;
    for (size_t i = 0; i < loo->count; i++) {
        if (is_hard(study, i)) study->left_out[hard++] = study->left_out[i];
        finite &= isfinite(study->elpds[i]) != 0;
    }
    loo->high_k_count = hard;
    if (!finite) loo->problem = "The log likelihood of an observation is not finite at some draws.";
    if (loo->count == 1 && study->job->density->parts.observed_count > 1)
        loo->problem = "The likelihood is a single term, so no observation can be left out alone.";
    if (!study->fit->verdict.trusted)
        loo->problem = "The run's draws are not to be trusted; mcmc-summary says why.";
    if (loo->problem || !hard) return;
    const char *problem = left_out_refine(study->job, hard, study->left_out);
    if (problem) {
        loo->problem = arena_format(
            &study->job->arena,
            "Pareto smoothing fails for %zu of %zu observations (the first is number %zu), and %s", hard,
            loo->count, study->left_out->index + 1, problem);
        return;
    }
    loo->by_mixture = true;
    for (const LeftOut *one = study->left_out; one < study->left_out + hard; one++)
        study->elpds[one->index] = -one->log_means[MIXTURE_STEPS - 1];
}

static void run_study(Job *job, void *context, void *result) {
    Study *study = context;
    study->job = job;
    funnel_loo *loo = study->loo = result;
    check_fit(job, study->fit);
    study->draws = study->fit->chains * study->fit->draws;
    study->efficiency = mean_efficiency(study);
    loo->count = job->density->parts.observation_count;
    loo->k_limit = pareto_k_limit(study->draws);
    loo->elpds = study->elpds = job_numbers(job, loo->count);
    loo->k_hats = study->k_hats = job_numbers(job, loo->count);
    study->fitted = job_numbers(job, loo->count);
    study->left_out = ARENA_NEW(&job->arena, LeftOut, loo->count);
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
    if (cut_made(fit)) {
        error_set(
            error, FUNNEL_BAD_INPUT,
            "leave-one-out needs draws from the ordinary posterior, and these were made with an influence");
        return NULL;
    }
    Job job = {.density = density, .seed = fit->seed, .threads = threads, .error = error};
    return job_produce(&job, sizeof(funnel_loo), run_study, &(Study){.fit = fit});
}

void funnel_loo_free(funnel_loo *loo) {
    job_free_result(loo);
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
