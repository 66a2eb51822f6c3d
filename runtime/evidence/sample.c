#include "runtime/evidence/sample.h"

#include "runtime/random/variates.h"
#include "runtime/simd/kernels.h"
#include "runtime/special/special.h"

#include <math.h>
#include <string.h>

enum {
    MOST_DENSE_SIZE = 1000,
    PROPOSALS_PER_DRAW = 2, /* of the second halves; a proposal costs far less than a draw */
    MOST_GROWTH = 16,
    MOST_NUMBERS = 1 << 25,
};

static const double LONGER_SECONDS = 10;
static const double STUDENT_FREEDOM = 4;

static Measures measures_new(Job *job, size_t count) {
    return (Measures){count, job_numbers(job, count), job_numbers(job, count), job_numbers(job, count)};
}

typedef struct {
    const Sample *sample;
    const Gaussian *gaussian;
    const double *points;
    Measures measures;
    double *grads;
    Proposal proposal;
} Task;

static size_t point_size(const Worker *worker) {
    return worker->density->dim + worker->density->discrete_count;
}

static void evaluate(void *context, Worker *worker, size_t i) {
    const Task *task = context;
    size_t at = i * point_size(worker);
    task->measures.logp[i] =
        worker_evaluate(worker, task->points + at, task->sample->weight, task->measures.log_likelihood + i,
                        task->grads ? task->grads + at : NULL);
}

static void locate(void *context, Worker *worker, size_t i) {
    const Task *task = context;
    task->measures.distance[i] =
        gaussian_distance(task->gaussian, task->points + i * point_size(worker), worker->vectors);
}

/* The variance of the log ratio at the first halves from `start` on. */
static double misfit(Job *job, const Sample *sample, const Gaussian *gaussian, size_t start) {
    size_t count = sample->first.count - start;
    Task task = {.gaussian = gaussian,
                 .points = sample->run.positions + start * job->size,
                 .measures = measures_new(job, count)};
    job_each(job, count, locate, &task);
    for (size_t i = 0; i < count; i++)
        task.measures.logp[i] = sample->first.logp[start + i] + task.measures.distance[i] / 2;
    return variance_of(count, task.measures.logp);
}

/* Tries each way of fitting on all chains but the last, and lets that one choose. */
static bool choose_gaussian(Job *job, Sample *sample, const double *grads) {
    size_t training = sample->first.count - sample->first.count / sample->run.chains;
    double least = INFINITY;
    for (int dense = 0; dense <= (job->size <= MOST_DENSE_SIZE); dense++) {
        GaussianFit fit = gaussian_fit_new(job, dense);
        for (int scored = 0; scored <= 1; scored++) {
            if (!gaussian_fit(&fit, training, sample->run.positions, scored ? grads : NULL)) continue;
            double found = misfit(job, sample, &fit.gaussian, training);
            if (!(found < least)) continue;
            least = found;
            sample->gaussian = gaussian_copy(job, &fit.gaussian);
        }
    }
    return least < INFINITY;
}

static double *split_halves(Job *job, const Positions *run) {
    size_t half = run->draws / 2, length = half * job->size;
    double *points = job_numbers(job, 2 * run->chains * length);
    for (size_t c = 0; c < run->chains; c++)
        for (size_t part = 0; part < 2; part++)
            memcpy(points + (part * run->chains + c) * length,
                   run->positions + c * run->draws * job->size + part * length, length * sizeof *points);
    Rng rng = job_rng(job);
    for (size_t i = 0; i < 2 * run->chains * half; i++)
        point_spread(job->density, &rng, points + i * job->size);
    return points;
}

static double prior_alone(const void *context, void *workspace, double *scratch, const double *position,
                          double *grad) {
    const Density *density = context;
    return density->parts.tempered(workspace, position, 0, scratch, grad);
}

Sample sample_new(Job *job, double weight, size_t draws) {
    StandIn posterior = {.fits_sites = true}, prior = {prior_alone, job->density, .scratch_size = 1};
    Sample sample = {weight, .run = stand_in_sample(job, weight ? &posterior : &prior, draws)};
    if (sample.run.problem)
        sample.problem = arena_format(&job->arena, "The draws from the %s are not to be trusted. %s",
                                      weight ? "posterior" : "prior", sample.run.problem);
    job_set_sites(job, sample.run.precision, sample.run.shift);
    size_t count = sample.run.chains * (sample.run.draws / 2);
    sample.run.positions = split_halves(job, &sample.run);
    sample.first = measures_new(job, count);
    sample.second = measures_new(job, count);

    Task first = {&sample, &sample.gaussian, sample.run.positions, sample.first,
                  .grads = job_numbers(job, count * job->size)};
    Task second = {&sample, &sample.gaussian, first.points + count * job->size, .measures = sample.second};
    job_each(job, count, evaluate, &first);
    job_each(job, count, evaluate, &second);
    if (!choose_gaussian(job, &sample, first.grads)) {
        sample.gaussian = gaussian_fit_new(job, false).gaussian;
        for (size_t j = 0; j < job->size; j++) sample.gaussian.factor[j] = 1;
        if (!sample.problem) sample.problem = "The draws do not vary, or are not finite.";
    }
    job_each(job, count, locate, &first);
    job_each(job, count, locate, &second);
    return sample;
}

size_t sample_longer(const Job *job, const Sample *sample, double se, double wanted_se) {
    if (sample->problem || se <= wanted_se) return 0;
    double draws = (double)sample->run.draws, numbers = draws * (double)(sample->run.chains * job->size);
    double growth = fmin(fmax(1.3 * pow(se / wanted_se, 2), 2), fmin(MOST_GROWTH, MOST_NUMBERS / numbers));
    growth = fmin(growth, job_evaluations_in(job, LONGER_SECONDS) / (double)job_evaluations(job));
    return growth >= 2 ? (size_t)(growth * draws) : 0;
}

static void propose(void *context, Worker *worker, size_t i) {
    const Task *task = context;
    size_t size = point_size(worker);
    double *z = worker->vectors[0], *point = worker->vectors[1], scale = 1;
    rng_normals(&worker->rng, size, z);
    double distance = kernels()->dot(size, z, z);
    if (task->proposal == PROPOSE_STUDENT) scale = variate_student_scale(&worker->rng, STUDENT_FREEDOM);
    if (task->proposal == PROPOSE_BALL)
        scale = sqrt((size + 1) / distance) * pow(rng_uniform(&worker->rng), 1.0 / size);
    for (size_t j = 0; j < size; j++) z[j] *= scale;
    gaussian_place(task->gaussian, z, point);
    task->measures.distance[i] = distance * scale * scale;
    task->measures.logp[i] =
        worker_evaluate(worker, point, task->sample->weight, task->measures.log_likelihood + i, NULL);
}

Measures sample_propose(Job *job, const Sample *sample, Proposal proposal) {
    Task task = {sample, &sample->gaussian,
                 .measures = measures_new(job, PROPOSALS_PER_DRAW * sample->second.count),
                 .proposal = proposal};
    job_each(job, task.measures.count, propose, &task);
    return task.measures;
}

double proposal_log_density(const Gaussian *gaussian, Proposal proposal, double distance) {
    double half = (double)gaussian->size / 2, freedom = STUDENT_FREEDOM;
    switch (proposal) {
    case PROPOSE_GAUSSIAN: break;
    case PROPOSE_STUDENT:
        return special_log_rising(freedom / 2, half) - half * log(freedom * M_PI) - gaussian->log_det -
               (freedom / 2 + half) * log1p(distance / freedom);
    case PROPOSE_BALL:
        if (distance > 2 * half + 1) return -INFINITY;
        return special_lgamma(half + 1) - half * log((2 * half + 1) * M_PI) - gaussian->log_det;
    }
    return gaussian_log_density(gaussian, distance);
}

double *sample_log_ratios(Job *job, const Sample *sample, const Measures *measures, Proposal proposal) {
    double *ratios = job_numbers(job, measures->count);
    for (size_t i = 0; i < measures->count; i++)
        ratios[i] =
            measures->logp[i] - proposal_log_density(&sample->gaussian, proposal, measures->distance[i]);
    return ratios;
}
