#include "runtime/evidence/jumps.h"

#include "runtime/random/variates.h"

#include <math.h>
#include <string.h>

enum { FEWEST_POINTS = 4 };

/* Seeds clusters as k-means++ does, which favours small and distant ones, and labels each point by its
 * nearest. */
static const size_t *cluster(Job *job, size_t count, const double *points, const double *scales) {
    size_t n = job->size, *labels = ARENA_NEW(&job->arena, size_t, count);
    double *distances = job_numbers(job, count);
    Rng rng = job_rng(job);
    for (size_t part = 0; part < JUMPS_MOST_PARTS; part++) {
        const double *seed =
            points + n * (part ? variate_category(&rng, count, distances) : rng_below(&rng, count));
        for (size_t i = 0; i < count; i++) {
            double distance = 0;
            for (size_t j = 0; j < n; j++) distance += pow((points[i * n + j] - seed[j]) / scales[j], 2);
            if (part && !(distance < distances[i])) continue;
            distances[i] = distance;
            labels[i] = part;
        }
    }
    return labels;
}

/* With gradients, a fit to any piece of a Gaussian mode recovers the whole mode. */
Jumps jumps_fit(Job *job, GaussianFit *fits, size_t count, const double *points, const double *grads,
                double *spare) {
    Jumps jumps = {0};
    if (!gaussian_fit(fits, count, points, grads)) return jumps;
    const size_t n = job->size, *labels = cluster(job, count, points, fits->gaussian.factor);
    double *own_grads = spare + count * n, total = 0;
    for (size_t part = 0; part < JUMPS_MOST_PARTS; part++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++) {
            if (labels[i] != part) continue;
            memcpy(spare + size * n, points + i * n, n * sizeof *spare);
            memcpy(own_grads + size++ * n, grads + i * n, n * sizeof *spare);
        }
        GaussianFit *fit = fits + (size > 3 * n);
        if (size < FEWEST_POINTS || !gaussian_fit(fit, size, spare, own_grads)) continue;
        jumps.parts[jumps.count] = gaussian_copy(job, &fit->gaussian);
        total += jumps.weights[jumps.count++] = sqrt((double)size);
    }
    for (size_t part = 0; part < jumps.count; part++) jumps.weights[part] /= total;
    return jumps;
}

static double log_density(const Jumps *jumps, Worker *worker, const double *point) {
    double logs[JUMPS_MOST_PARTS], top = -INFINITY, sum = 0;
    for (size_t k = 0; k < jumps->count; k++) {
        logs[k] = gaussian_log_density(jumps->parts + k,
                                       gaussian_distance(jumps->parts + k, point, worker->vectors));
        top = logs[k] > top ? logs[k] : top;
    }
    for (size_t k = 0; k < jumps->count; k++) sum += jumps->weights[k] * exp(logs[k] - top);
    return top + log(sum);
}

double jumps_move(const Jumps *jumps, const Path *path, double b, Worker *worker, double *point,
                  double *excess) {
    if (!jumps->count) return 0;
    double *z = worker->vectors[0], *trial = worker->vectors[2], trial_excess;
    rng_normals(&worker->rng, path->size, z);
    gaussian_place(jumps->parts + variate_category(&worker->rng, jumps->count, jumps->weights), z, trial);
    double gain = path_evaluate(path, worker, trial, b, &trial_excess, NULL) -
                  path_evaluate(path, worker, point, b, excess, NULL);
    double chance = exp(gain + log_density(jumps, worker, point) - log_density(jumps, worker, trial));
    if (rng_uniform(&worker->rng) < chance) {
        memcpy(point, trial, path->size * sizeof *point);
        *excess = trial_excess;
    }
    return chance > 0 ? fmin(1, chance) : 0;
}
