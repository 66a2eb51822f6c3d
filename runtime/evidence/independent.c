/* The job's density is the one that is drawn from. Both models' densities are compared on the model's own
 * scale, so neither's transforms enter the ratio. */
#include "funnel/independent.h"

#include "runtime/evidence/averages.h"
#include "runtime/evidence/job_fit.h"
#include "runtime/support/error.h"

#include <math.h>
#include <string.h>

enum { BATCH = 4096, STEPS_OUT = 4096, MOST_PROPOSALS = 1 << 23 };

/* Effective proposals for each resampled draw, so that the draws are as good as independent. */
static const double WANTED_SURPLUS = 20, LEAST_SURPLUS = 2;

typedef struct {
    Job *job;
    funnel_independent_options options;
    funnel_independent *result;
    const Density *target;
    Worker *targets, *proposers; /* on the model's scale, by thread */
    size_t *sources;             /* of each of the target's parameters, among the proposal's values */
    double *batch, *log_ratios;  /* the first has the latest proposals, the second all */
    double *kept, *rows;
    size_t kept_count;
    bool *escapes;
    const char *problem;
} Study;

static const Density *variant(const Density *density, funnel_scale scale, unsigned needs,
                              funnel_error *error) {
    if (density->variant) return density->variant(density, scale, needs, error);
    error_set(error, FUNNEL_BAD_USAGE, "independent draws need the density of a model");
    return NULL;
}

static Worker *on_model_scale(Job *job, const Density *density) {
    funnel_error error;
    const Density *scaled = variant(density, FUNNEL_MODEL_SCALE, FUNNEL_NEEDS_VALUE, &error);
    if (!scaled) job_fail(job, error.status, "%s", error.message);
    if (scaled->discrete_count)
        job_fail(job, FUNNEL_BAD_INPUT, "a proposal cannot give %s, which is discrete",
                 scaled->value_names[scaled->continuous_value_count]);
    return job_new_workers(job, scaled, job->threads);
}

/* The search starts after the last match, since the two models mostly have one order. */
static size_t *match_names(Job *job, const Density *target, const Density *proposal) {
    size_t count = proposal->continuous_value_count,
           *sources = ARENA_NEW(&job->arena, size_t, target->continuous_value_count);
    for (size_t i = 0, at = 0; i < target->continuous_value_count; i++) {
        size_t tries = 0;
        while (tries < count &&
               strcmp(target->value_names[i], proposal->value_names[(at + tries) % count]) != 0)
            tries++;
        if (tries == count)
            job_fail(job, FUNNEL_BAD_INPUT, "the proposal has no `~` for %s", target->value_names[i]);
        at = sources[i] = (at + tries) % count;
    }
    if (count != target->continuous_value_count)
        job_fail(job, FUNNEL_BAD_INPUT, "the proposal has %zu parameter values and the model only %zu", count,
                 target->continuous_value_count);
    return sources;
}

static void draw_values(Worker *worker, double *values) {
    worker->density->parts.draw_prior(worker->workspace, &worker->rng, worker->position);
    worker->density->values(worker->workspace, worker->position, &worker->rng, values);
}

static void draw_from_prior(void *context, Worker *worker, size_t i) {
    const Study *study = context;
    draw_values(worker, study->rows + i * study->target->value_count);
}

static void propose(void *context, Worker *worker, size_t i) {
    const Study *study = context;
    size_t n = study->target->continuous_value_count, thread = worker - study->job->workers;
    const Worker *target = study->targets + thread, *proposer = study->proposers + thread;
    double *values = worker->vectors[0], *point = study->batch + i * n;
    draw_values(worker, values);
    for (size_t j = 0; j < n; j++) point[j] = values[study->sources[j]];
    double ratio = target->density->logp(target->workspace, point) -
                   proposer->density->logp(proposer->workspace, values);
    study->log_ratios[study->result->proposals + i] = isfinite(ratio) ? ratio : -INFINITY;
}

static void keep(Study *study, size_t slot, size_t proposal) {
    size_t n = study->target->continuous_value_count;
    memcpy(study->kept + slot * n, study->batch + proposal * n, n * sizeof *study->kept);
}

static void accept_some(Study *study, Rng *rng, const double *log_ratios) {
    for (size_t i = 0; i < BATCH && study->kept_count < study->options.draws; i++)
        if (-rng_exponential(rng) < log_ratios[i] - study->options.log_envelope)
            keep(study, study->kept_count++, i);
}

/* Each slot holds one of all proposals so far, chosen by weight. `log_total` counts this batch. */
static void resample_some(Study *study, Rng *rng, const double *log_ratios, double log_total) {
    double reached[BATCH], sum = 0;
    for (size_t i = 0; i < BATCH; i++) reached[i] = sum += exp(log_ratios[i] - log_total);
    for (size_t slot = 0; slot < study->options.draws; slot++) {
        double u = rng_uniform(rng) * (study->kept_count ? 1 : sum);
        if (!(u < sum)) continue;
        size_t low = 0, high = BATCH - 1;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (reached[middle] > u)
                high = middle;
            else
                low = middle + 1;
        }
        keep(study, slot, low);
    }
    if (sum > 0) study->kept_count = study->options.draws;
}

static void propose_enough(Study *study) {
    funnel_independent *result = study->result;
    Rng rng = job_rng(study->job);
    double log_total = -INFINITY, log_squares = -INFINITY, draws = (double)study->options.draws;
    result->largest_log_ratio = -INFINITY;
    for (bool enough = false; !enough && result->proposals < MOST_PROPOSALS; result->proposals += BATCH) {
        job_each(study->job, BATCH, propose, study);
        double *log_ratios = study->log_ratios + result->proposals, squares[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            squares[i] = 2 * log_ratios[i];
            result->largest_log_ratio = fmax(result->largest_log_ratio, log_ratios[i]);
        }
        log_total = log_sum_exp(2, (double[]){log_total, log_sum_exp(BATCH, log_ratios)});
        log_squares = log_sum_exp(2, (double[]){log_squares, log_sum_exp(BATCH, squares)});
        result->effective_proposals = exp(2 * log_total - log_squares);
        if (study->options.has_envelope)
            accept_some(study, &rng, log_ratios);
        else
            resample_some(study, &rng, log_ratios, log_total);
        enough = study->options.has_envelope ? study->kept_count == study->options.draws
                                             : result->effective_proposals >= WANTED_SURPLUS * draws;
    }
}

/* A Metropolis move of one coordinate from a draw, as far as another draw times a random factor. If it is
 * accepted where no proposal can be, the posterior has mass there. */
static void step_out(void *context, Worker *worker, size_t i) {
    const Study *study = context;
    size_t n = study->target->continuous_value_count, thread = worker - study->job->workers;
    const Worker *target = study->targets + thread, *proposer = study->proposers + thread;
    Rng *rng = &worker->rng;
    size_t moved = i % n;
    double *values = worker->vectors[0], *point = worker->vectors[1];
    memcpy(point, study->kept + rng_below(rng, study->kept_count) * n, n * sizeof *point);
    double before = target->density->logp(target->workspace, point);
    double reach = point[moved] - study->kept[rng_below(rng, study->kept_count) * n + moved];
    point[moved] += reach * rng_normal(rng);
    for (size_t j = 0; j < n; j++) values[study->sources[j]] = point[j];
    double gain = target->density->logp(target->workspace, point) - before;
    study->escapes[i] =
        gain > -rng_exponential(rng) && proposer->density->logp(proposer->workspace, values) == -INFINITY;
}

static const char *find_uncovered(Study *study) {
    size_t n = study->target->continuous_value_count, count = n ? STEPS_OUT + n : 0;
    study->escapes = ARENA_NEW(&study->job->arena, bool, count);
    job_each(study->job, count, step_out, study);
    for (size_t i = 0; i < count; i++)
        if (study->escapes[i])
            return arena_format(
                &study->job->arena,
                "The posterior has values of %s that the proposal never gives. Widen its range.",
                study->target->value_names[i % n]);
    return NULL;
}

static const char *judge(Study *study) {
    Job *job = study->job;
    funnel_independent *result = study->result;
    const funnel_independent_options *options = &study->options;
    Estimate integral = mean_of_importance(job, result->proposals, study->log_ratios, false);
    result->log_integral = integral.value;
    result->se = integral.se;
    if (!options->has_envelope) {
        if (integral.problem)
            return arena_format(&job->arena, "%s Make the proposal wider.", integral.problem);
        bool few = result->effective_proposals < LEAST_SURPLUS * (double)options->draws;
        return few ? "A few proposals carry most of the weight. Bring the proposal nearer to the posterior."
                   : NULL;
    }
    if (result->largest_log_ratio > options->log_envelope + 1e-9 * (1 + fabs(options->log_envelope)))
        return arena_format(
            &job->arena,
            "The envelope is broken: the log ratio reached %.6g, above the bound of %.6g. "
            "Raise the bound, and give the proposal tails at least as heavy as the posterior's.",
            result->largest_log_ratio, options->log_envelope);
    if (study->kept_count == options->draws) return NULL;
    return arena_format(&job->arena, "Only %zu proposals were accepted. The largest log ratio was %.6g.",
                        study->kept_count, result->largest_log_ratio);
}

static void add_reported(void *context, Worker *worker, size_t i) {
    const Study *study = context;
    const Worker *target = study->targets + (worker - study->job->workers);
    target->density->values(target->workspace, study->kept + i * study->target->continuous_value_count,
                            &worker->rng, study->rows + i * study->target->value_count);
}

static void draw_by_proposal(Job *job, Study *study) {
    if (job->density->parts.has_likelihood)
        job_fail(job, FUNNEL_BAD_INPUT, "a proposal may have no data left of `~`");
    study->targets = on_model_scale(job, study->target);
    study->proposers = on_model_scale(job, job->density);
    study->sources = match_names(job, study->target, job->density);
    study->batch = job_numbers(job, BATCH * study->target->continuous_value_count);
    study->kept = job_numbers(job, study->options.draws * study->target->continuous_value_count);
    study->log_ratios = job_numbers(job, MOST_PROPOSALS);
    propose_enough(study);
    if (!study->kept_count)
        job_fail(job, FUNNEL_BAD_INPUT, "none of %d proposals was accepted; the largest log ratio was %.6g",
                 MOST_PROPOSALS, study->result->largest_log_ratio);
    job_each(job, study->kept_count, add_reported, study);
    study->problem = judge(study) ?: find_uncovered(study);
}

static void run_study(Job *job, void *context, void *result) {
    Study *study = context;
    study->job = job;
    study->result = result;
    const DensityParts *parts = &job->density->parts;
    const char *source = study->options.proposal ? "proposal" : "prior";
    if (!prior_can_be_drawn(job->density))
        job_fail(job, FUNNEL_BAD_INPUT, "cannot draw from the %s: %s has no `~`", source,
                 parts->flat_parameter);
    if (!parts->prior_is_exact)
        job_fail(job, FUNNEL_BAD_INPUT,
                 "cannot draw from the %s: a constraint, a `logprior` or an energy term changes what its `~` "
                 "statements say",
                 source);
    study->rows = job_rows(job, study->target, study->options.draws);
    if (study->options.proposal)
        draw_by_proposal(job, study);
    else
        job_each(job, study->kept_count = study->options.draws, draw_from_prior, study);
    study->result->fit =
        job_fit(job, study->target, study->kept_count, study->rows, INFINITY, study->problem);
}

funnel_independent *funnel_independent_new(const funnel_density *density,
                                           const funnel_independent_options *options, funnel_error *error) {
    Study study = {.options = options ? *options : (funnel_independent_options){0}, .target = density};
    if (!study.options.draws) study.options.draws = FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS;
    const Density *source = variant(study.options.proposal ? study.options.proposal : density,
                                    FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_PARTS, error);
    if (!source) return NULL;
    Job job = {
        .density = source, .seed = study.options.seed, .threads = study.options.threads, .error = error};
    return job_produce(&job, sizeof(funnel_independent), run_study, &study);
}

void funnel_independent_free(funnel_independent *independent) {
    job_free_result(independent);
}
