/* PMC picks a parent by weight and adds a normal step with twice the parents' covariance (Beaumont, Cornuet,
 * Marin and Robert). A small share of proposals comes from the prior, which bounds the weights. */
#include "runtime/abc/population.h"

#include "runtime/evidence/averages.h"
#include "runtime/evidence/gaussian.h"
#include "runtime/evidence/job_fit.h"
#include "runtime/linalg/linalg.h"
#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

enum { LARGEST_BATCH = 8192, SMALLEST_BATCH = 512, BATCH_NUMBERS = 1 << 22, SPREAD_SAMPLE = 2048 };

static const double PRIOR_SHARE = 0.05;

typedef struct {
    Job *job;
    const AbcModel *model;
    const Population *parents;
    Population *population;
    size_t batch_size;
    double *batch, *distances;
    double *givens; /* by thread, each with NaN for what is drawn */

    /* The parents, resampled to equal weights. */
    size_t centre_count;
    Gaussian step;
    double *centres, *whitened, *terms; /* the second is by column, and the third by thread */
} Generation;

double *population_weights(Job *job, const Population *population) {
    double *weights = job_numbers(job, population->count);
    double log_total = log_sum_exp(population->count, population->log_weights);
    for (size_t i = 0; i < population->count; i++) weights[i] = exp(population->log_weights[i] - log_total);
    return weights;
}

void population_moments(Job *job, const Population *population, size_t first, size_t count, double *mean,
                        double *factor) {
    const double *weights = population_weights(job, population), *rows = population->rows + first;
    double *covariance = job_numbers(job, count * count), *gap = job_numbers(job, count);
    memcpy(mean, rows, count * sizeof *mean);
    for (size_t i = 0; i < population->count; i++)
        for (size_t j = 0; j < count; j++)
            mean[j] += weights[i] * (rows[i * population->width + j] - rows[j]);
    for (size_t i = 0; i < population->count; i++) {
        for (size_t j = 0; j < count; j++)
            gap[j] = sqrt(weights[i]) * (rows[i * population->width + j] - mean[j]);
        linalg_add_transposed_product(count, 1, count, gap, gap, covariance);
    }
    for (double *variance = covariance; variance < covariance + count * count; variance += count + 1)
        *variance = *variance > 0 ? *variance * (1 + 1e-9) : 1;
    linalg_cholesky(count, covariance, factor, job_numbers(job, linalg_scratch_size(count, 0)));
}

static void whiten(const Generation *generation, const double *point, Worker *worker, double *z) {
    const Gaussian *step = &generation->step;
    for (size_t j = 0; j < step->size; j++) worker->vectors[0][j] = point[j] - step->mean[j];
    linalg_solve_lower(step->size, 1, step->factor, worker->vectors[0], z);
}

static void prepare_parents(Job *job, Generation *generation) {
    const Population *parents = generation->parents;
    size_t n = generation->model->proposed_count, count = generation->centre_count = parents->count;
    Gaussian *step = &generation->step;
    *step = (Gaussian){n, true, job_numbers(job, n), job_numbers(job, n * n), 0};
    population_moments(job, parents, 0, n, step->mean, step->factor);
    for (size_t j = 0; j < n * n; j++) step->factor[j] *= M_SQRT2;
    for (size_t j = 0; j < n; j++) step->log_det += log(step->factor[j * n + j]);
    if (!isfinite(step->log_det)) {
        generation->parents = NULL;
        return;
    }
    const size_t *chosen = job_resample(job, count, parents->log_weights, count);
    generation->centres = job_numbers(job, count * n);
    generation->whitened = job_numbers(job, count * n);
    generation->terms = job_numbers(job, count * job->threads);
    for (size_t i = 0; i < count; i++) {
        double *z = job->workers->vectors[1];
        memcpy(generation->centres + i * n, parents->rows + chosen[i] * parents->width, n * sizeof(double));
        whiten(generation, generation->centres + i * n, job->workers, z);
        for (size_t j = 0; j < n; j++) generation->whitened[j * count + i] = z[j];
    }
}

/* The simulator's input with these proposed values, or with none. */
static const double *give(const Generation *generation, const Worker *worker, const double *point) {
    const AbcModel *model = generation->model;
    double *given = generation->givens + (size_t)(worker - generation->job->workers) * generation->job->size;
    for (size_t j = 0; j < model->proposed_count; j++) given[model->saved.items[j]] = point ? point[j] : NAN;
    return given;
}

double abc_distance(const AbcModel *model, const double *scales, const double *row) {
    double sum = 0;
    for (size_t j = 0; j < model->summaries.count; j++) {
        double gap = row[model->saved.count + j] / scales[j];
        sum += gap * gap;
    }
    return sqrt(sum);
}

static void simulate(void *context, Worker *worker, size_t i) {
    const Generation *generation = context;
    const AbcModel *model = generation->model;
    const Density *simulator = worker->density;
    double *point = NULL, *values = worker->vectors[2],
           *row = generation->batch + i * generation->population->width;
    generation->distances[i] = NAN;
    if (generation->parents && rng_uniform(&worker->rng) > PRIOR_SHARE) {
        Gaussian about = generation->step;
        about.mean = generation->centres + about.size * rng_below(&worker->rng, generation->centre_count);
        rng_normals(&worker->rng, about.size, worker->vectors[0]);
        gaussian_place(&about, worker->vectors[0], point = worker->vectors[1]);
    }
    const double *given = give(generation, worker, point);
    if (point && !isfinite(simulator->logp(worker->workspace, given))) return;
    if (!simulator->parts.simulate(worker->workspace, given, &worker->rng, values)) return;
    for (size_t j = 0; j < model->saved.count; j++) row[j] = values[model->saved.items[j]];
    for (size_t j = 0; j < model->summaries.count; j++)
        row[model->saved.count + j] = values[model->summaries.items[j]] - model->observed[j];
    generation->distances[i] = abc_distance(model, generation->population->scales, row);
}

static void weigh(void *context, Worker *worker, size_t i) {
    const Generation *generation = context;
    size_t count = generation->centre_count;
    const double *row = generation->population->rows + i * generation->population->width;
    double *z = worker->vectors[1],
           *terms = generation->terms + (size_t)(worker - generation->job->workers) * count;
    whiten(generation, row, worker, z);
    memset(terms, 0, count * sizeof *terms);
    for (size_t j = 0; j < generation->step.size; j++)
        for (size_t k = 0; k < count; k++) {
            double gap = z[j] - generation->whitened[j * count + k];
            terms[k] -= gap * gap / 2;
        }
    kernels()->exp(count, terms);
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += terms[k];
    double log_near = log(sum / (double)count) + gaussian_log_density(&generation->step, 0);
    double log_prior = worker->density->logp(worker->workspace, give(generation, worker, row));
    double ratio = exp(log_near - log_prior);
    generation->population->log_weights[i] = -log(PRIOR_SHARE + (1 - PRIOR_SHARE) * (ratio > 0 ? ratio : 0));
}

/* The median distance from the median, or the mean distance if most are at the median. */
static void measure_spreads(Job *job, const Generation *generation) {
    const AbcModel *model = generation->model;
    Population *population = generation->population;
    double *column = job_numbers(job, SPREAD_SAMPLE);
    for (size_t j = 0; j < model->summaries.count; j++) {
        size_t count = 0;
        for (size_t i = 0; i < generation->batch_size && count < SPREAD_SAMPLE; i++)
            if (isfinite(generation->distances[i]))
                column[count++] = generation->batch[i * population->width + model->saved.count + j];
        double spread = 0, mean = 0;
        if (count) {
            double median = quantile_in_place(count, column, 0.5);
            for (size_t i = 0; i < count; i++) mean += (column[i] = fabs(column[i] - median)) / (double)count;
            spread = quantile_in_place(count, column, 0.5);
        }
        population->spreads[j] = spread > 0 ? spread : mean > 0 ? mean : population->scales[j];
    }
}

Population population_new(Job *job, const AbcModel *model, const Population *parents, const double *scales,
                          double tolerance, size_t wanted, double budget) {
    size_t k = model->summaries.count, width = model->saved.count + k;
    Population population = {.width = width,
                             .rows = job_numbers(job, wanted * width),
                             .log_weights = job_numbers(job, wanted),
                             .scales = arena_copy(&job->arena, scales, k, sizeof *scales),
                             .tolerance = tolerance,
                             .spreads = job_numbers(job, k)};
    size_t size =
        (size_t)fmax(SMALLEST_BATCH, fmin(LARGEST_BATCH, (double)BATCH_NUMBERS / (double)job->size));
    size = (size_t)fmax(SMALLEST_BATCH, fmin((double)size, (double)BATCH_NUMBERS / (double)width));
    Generation generation = {job,
                             model,
                             parents,
                             &population,
                             size,
                             .batch = job_numbers(job, size * width),
                             .distances = job_numbers(job, size),
                             .givens = job_numbers(job, job->threads * job->size)};
    for (size_t i = 0; i < job->threads * job->size; i++) generation.givens[i] = NAN;
    if (parents) prepare_parents(job, &generation);
    do {
        job_each(job, size, simulate, &generation);
        for (size_t i = 0; i < size && population.count < wanted && (double)population.proposals < budget;
             i++) {
            population.proposals++;
            if (generation.distances[i] <= tolerance && isfinite(generation.distances[i]))
                memcpy(population.rows + population.count++ * width, generation.batch + i * width,
                       width * sizeof(double));
        }
    } while (population.count < wanted && (double)population.proposals < budget);
    measure_spreads(job, &generation);
    if (generation.parents) job_each(job, population.count, weigh, &generation);
    return population;
}
