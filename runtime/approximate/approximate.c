/* Starts a fit, refines its coordinates, and judges it by the importance weights of its draws. */
#include "funnel/approximate.h"

#include "runtime/approximate/fitting.h"
#include "runtime/diagnostics/pareto.h"
#include "runtime/evidence/averages.h"
#include "runtime/evidence/job_fit.h"
#include "runtime/warmup/climb.h"

#include <math.h>
#include <string.h>

static const struct {
    Fitter *fit;
    size_t most_dense_size; /* 0 if the covariance is diagonal */
    const char *advice;
} methods[] = {
    [FUNNEL_LAPLACE] = {laplace_fit, 2000, "Try advi-full, or sample with mcmc-run."},
    [FUNNEL_ADVI] = {advi_fit, 0, "Try advi-full or laplace, or sample with mcmc-run."},
    [FUNNEL_ADVI_FULL] = {advi_fit, 500, "Sample with mcmc-run."},
};

enum { STARTS = 8, SITE_ROUNDS = 3, SITE_DRAWS = 128, FEWEST_PROPOSALS = 16000, PROPOSALS_PER_DRAW = 4 };
enum { MOST_PROPOSALS = 1 << 24 };

static const double LEAST_SITE_GAIN = 0.1;

/* The normal never draws a point whose length in z is this far beyond the usual one. */
static const double UNSEEN_DISTANCE = 6;

typedef struct {
    funnel_approximation_options options;
    Gaussian gaussian;
    double *ends;              /* of the climbs, with the sites at zero */
    double *precision, *shift; /* of the sites */
    const char *problem;
    Rng *streams; /* each gives its proposal again */
    double *log_ratios, *rows;
    const size_t *chosen;
} Study;

/* A rough Gaussian about the best of several climbs from random starts. */
static void climb_from_starts(Job *job, Study *study, bool dense) {
    size_t n = job->size;
    Gaussian *gaussian = &study->gaussian;
    *gaussian = (Gaussian){n, dense, job_numbers(job, n), job_numbers(job, dense ? n * n : n), 0};
    study->ends = job_numbers(job, STARTS * n);
    Chain chain = {.density = job->density,
                   .workspace = job->workers->workspace,
                   .rng = job_rng(job),
                   .position = (double *)lanes_new(&job->arena, n),
                   .grad = (double *)lanes_new(&job->arena, n)};
    Climb climb;
    Scout scout;
    climb_init(&climb, n, &job->arena);
    scout_init(&scout, n, &job->arena);
    double best = -INFINITY;
    for (; chain.index < STARTS; chain.index++) {
        funnel_error error;
        if (chain_start(&chain, job->seed, job->init, &error))
            job_fail(job, error.status, "%s", error.message);
        scout_start(&scout, &chain);
        climb_to_bulk(&climb, &scout, &chain);
        memcpy(study->ends + chain.index * n, chain.position, n * sizeof(double));
        double mass = scout_log_mass(&scout, &chain);
        if (chain.index && !(mass > best)) continue;
        best = mass;
        memcpy(gaussian->mean, chain.position, n * sizeof(double));
        for (size_t j = 0; j < n; j++)
            gaussian->factor[dense ? j * n + j : j] = ((double *)scout.metric.outer)[j];
    }
    fitting_measure(gaussian);
    job->sampler_evaluations += chain.evaluations;
}

/* Regresses each site's score on its value, over draws from the Gaussian. */
static void propose_sites(Job *job, const Gaussian *gaussian, double *precision, double *shift) {
    const DensitySites *sites = &job->density->sites;
    size_t count = sites->count;
    Worker *worker = job->workers;
    double *value = worker->vectors[2], *score = worker->vectors[3], seen = 0;
    struct Sums {
        double value, score, squares, products;
    } *sums = ARENA_NEW(&job->arena, struct Sums, count);
    Rng rng = job_rng(job);
    for (int i = 0; i < SITE_DRAWS; i++) {
        if (!isfinite(fitting_propose(worker, gaussian, &rng, worker->position))) continue;
        sites->observe(worker->workspace, value, score);
        seen++;
        for (size_t j = 0; j < count; j++) {
            double deviation = value[j] - sums[j].value;
            sums[j].value += deviation / seen;
            sums[j].score += (score[j] - sums[j].score) / seen;
            sums[j].squares += deviation * (value[j] - sums[j].value);
            sums[j].products += deviation * (score[j] - sums[j].score);
        }
    }
    for (size_t j = 0; j < count; j++) {
        double slope = -sums[j].products / sums[j].squares;
        if (!(slope > 0 && slope < INFINITY)) continue;
        precision[j] = slope;
        shift[j] = sums[j].score + slope * sums[j].value;
    }
}

/* From the coordinates of one setting of the sites to those of another, which the job is left with. */
static void move_point(Job *job, const Study *from, const Study *to, double *point) {
    const DensitySites *sites = &job->density->sites;
    Worker *worker = job->workers;
    job_set_sites(job, from->precision, from->shift);
    sites->to_plain(worker->workspace, point, worker->position);
    job_set_sites(job, to->precision, to->shift);
    sites->from_plain(worker->workspace, worker->position, point);
}

/* A site's new coordinate is nearly standard, and independent of the rest. */
static void standardise_sites(const DensitySites *sites, Gaussian *gaussian) {
    for (size_t k = 0, n = gaussian->size; k < sites->count; k++) {
        size_t j = sites->coordinates[k];
        if (gaussian->dense) memset(gaussian->factor + j * n, 0, n * sizeof(double));
        gaussian->factor[gaussian->dense ? j * n + j : j] = 1;
    }
    fitting_measure(gaussian);
}

/* Moves the sites between centred and non-centred for as long as that raises the ELBO. */
static void refine_sites(Job *job, Study *study, Fitter *fit) {
    const DensitySites *sites = &job->density->sites;
    for (int round = 0; sites->count && round < SITE_ROUNDS; round++) {
        double elbo = fitting_elbo(job, &study->gaussian);
        Study trial = *study;
        trial.precision = job_numbers(job, sites->count);
        trial.shift = job_numbers(job, sites->count);
        trial.gaussian = gaussian_copy(job, &study->gaussian);
        propose_sites(job, &study->gaussian, trial.precision, trial.shift);
        move_point(job, study, &trial, trial.gaussian.mean);
        standardise_sites(sites, &trial.gaussian);
        trial.problem = fit(job, &trial.gaussian);
        double gain = fitting_elbo(job, &trial.gaussian) - elbo;
        if (gain > 0 && (study->problem || !trial.problem)) *study = trial;
        job_set_sites(job, study->precision, study->shift);
        if (!(gain > LEAST_SITE_GAIN) || study->precision != trial.precision) return;
    }
}

static void weigh(void *context, Worker *worker, size_t i) {
    const Study *study = context;
    study->streams[i] = worker->rng;
    study->log_ratios[i] = fitting_propose(worker, &study->gaussian, &worker->rng, worker->position);
}

static void write_values(Worker *worker, const double *position, double *values) {
    const Density *density = worker->density;
    if (density->values)
        density->values(worker->workspace, position, &worker->rng, values);
    else
        memcpy(values, position, density->value_count * sizeof *values);
}

static void write_draw(void *context, Worker *worker, size_t i) {
    const Study *study = context;
    Rng rng = study->streams[study->chosen ? study->chosen[i] : i];
    rng_normals(&rng, study->gaussian.size, worker->vectors[0]);
    gaussian_place(&study->gaussian, worker->vectors[0], worker->position);
    write_values(worker, worker->position, study->rows + i * worker->density->value_count);
}

/* Weights see only where the normal goes. A climb may have ended elsewhere, and as high as its draws are. */
static bool misses_a_mode(Job *job, const Study *study, double log_integral) {
    const Gaussian *gaussian = &study->gaussian;
    double typical = log_integral + gaussian_log_density(gaussian, (double)job->size);
    for (size_t i = 0; i < STARTS; i++) {
        double *end = study->ends + i * job->size;
        if (job->density->sites.count) move_point(job, &(Study){0}, study, end);
        double logp = fitting_evaluate(job->workers, end, job->workers->vectors[0]);
        double length = sqrt(gaussian_distance(gaussian, end, job->workers->vectors));
        if (length > sqrt((double)job->size) + UNSEEN_DISTANCE && logp > typical - UNSEEN_DISTANCE)
            return true;
    }
    return false;
}

/* Smooths the weights. */
static void measure_weights(Job *job, size_t count, double *logs, funnel_approximation *result) {
    for (size_t i = 0; i < count; i++) result->elbo += logs[i] / (double)count;
    result->elbo_se = sqrt(variance_of(count, logs) / (double)count);
    result->k_hat = -INFINITY;
    if (!weights_are_harmless(count, logs, mean_of_independent(count, logs).value) &&
        pareto_smooth(logs, count, 1, logs, &result->k_hat, NULL))
        job_fail(job, FUNNEL_NO_MEMORY, "out of memory");
    Estimate integral = mean_of_independent(count, logs);
    result->log_integral = integral.value;
    result->se = integral.se;
    result->proposals = count;
    result->effective_proposals = effective_count(count, logs);
}

static const char *judge(Job *job, const Study *study, const funnel_approximation *result) {
    double limit = pareto_k_limit(result->proposals);
    if (study->problem) return study->problem;
    if (!(result->k_hat <= limit))
        return arena_format(&job->arena, "The normal misfits the posterior: k-hat is %.2f, over %.2f.",
                            result->k_hat, limit);
    if (result->effective_proposals < (double)result->proposals / (2 * PROPOSALS_PER_DRAW))
        return arena_format(&job->arena,
                            "The normal misfits the posterior: %zu of its draws are worth only %.0f.",
                            (size_t)result->proposals, result->effective_proposals);
    if (misses_a_mode(job, study, result->log_integral))
        return "The posterior has another mode or a long ridge, which the normal does not reach.";
    return NULL;
}

static void check_request(Job *job, const funnel_approximation_options *options) {
    const Density *density = job->density;
    if ((size_t)options->method >= sizeof methods / sizeof *methods)
        job_fail(job, FUNNEL_BAD_USAGE, "there is no such method");
    if (options->draws > MOST_PROPOSALS / PROPOSALS_PER_DRAW)
        job_fail(job, FUNNEL_BAD_USAGE, "there may be at most %d draws", MOST_PROPOSALS / PROPOSALS_PER_DRAW);
    if (density->discrete_count)
        job_fail(job, FUNNEL_BAD_INPUT, "a normal cannot stand for %s, which is discrete and not summed out",
                 density->coordinate_names[density->dim]);
    if (!density->dim) job_fail(job, FUNNEL_BAD_INPUT, "the model has no continuous parameter");
    size_t most = methods[options->method].most_dense_size;
    if (most && density->dim > most)
        job_fail(job, FUNNEL_BAD_INPUT,
                 "the model has %zu coordinates, and this method takes at most %zu; advi has "
                 "no limit",
                 density->dim, most);
}

static void approximate(Job *job, void *context, void *product) {
    Study *study = context;
    funnel_approximation *result = product;
    size_t method = study->options.method, draws = study->options.draws;
    check_request(job, &study->options);
    study->rows = job_rows(job, job->density, draws);
    climb_from_starts(job, study, methods[method].most_dense_size);
    study->problem = methods[method].fit(job, &study->gaussian);
    refine_sites(job, study, methods[method].fit);

    size_t count =
        PROPOSALS_PER_DRAW * draws > FEWEST_PROPOSALS ? PROPOSALS_PER_DRAW * draws : FEWEST_PROPOSALS;
    study->streams = ARENA_NEW(&job->arena, Rng, count);
    study->log_ratios = job_numbers(job, count);
    job_each(job, count, weigh, study);
    measure_weights(job, count, study->log_ratios, result);
    const char *problem = judge(job, study, result);
    if (problem)
        problem = arena_format(&job->arena, "%s %s", problem, methods[method].advice);
    else
        study->chosen = job_resample(job, count, study->log_ratios, draws);
    job_each(job, draws, write_draw, study);
    double *centre = job_numbers(job, job->density->value_count);
    job->workers->rng = job_rng(job);
    write_values(job->workers, study->gaussian.mean, centre);
    result->centre = centre;
    result->fit = job_fit(job, job->density, draws, study->rows,
                          problem ? INFINITY : result->effective_proposals, problem);
    result->fit.gradients = job_evaluations(job);
}

funnel_approximation *funnel_approximation_new(const funnel_density *density,
                                               const funnel_approximation_options *options,
                                               funnel_error *error) {
    Study study = {.options = options ? *options : (funnel_approximation_options){0}};
    if (!study.options.draws) study.options.draws = FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS;
    Job job = {.density = density,
               .seed = study.options.seed,
               .threads = study.options.threads,
               .init = study.options.init,
               .error = error};
    return job_produce(&job, sizeof(funnel_approximation), approximate, &study);
}

void funnel_approximation_free(funnel_approximation *approximation) {
    job_free_result(approximation);
}
