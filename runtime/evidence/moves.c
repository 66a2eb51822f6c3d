#include "runtime/evidence/tempering.h"

#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

static const double LEAST_SHARE = 0.6; /* a move takes a random share of its step, so that none resonates */

double stage_move(const Path *path, const Stage *stage, double b, size_t first, size_t moves, Worker *worker,
                  double *point, double *excess) {
    const Kernels *kernel = kernels();
    size_t n = path->size, bytes = n * sizeof *point;
    double *grad = worker->vectors[0], *start_force = worker->vectors[1], *force = worker->vectors[2];
    double *momentum = worker->vectors[3], *trial = worker->vectors[4], *velocity = worker->vectors[5];
    jumps_move(&stage->jumps, path, b, worker, point, excess);
    double logp = path_evaluate(path, worker, point, b, excess, grad), acceptance = 0;
    if (logp == -INFINITY) return 0;
    gaussian_pull_back(&stage->shape, grad, start_force);
    for (size_t move = first; move < first + moves; move++) {
        size_t fineness = 1 + move % STAGE_FINENESSES, leaps = fineness * stage->leaps;
        double step =
            stage->step / (double)fineness * (LEAST_SHARE + (1 - LEAST_SHARE) * rng_uniform(&worker->rng));
        rng_normals(&worker->rng, n, momentum);
        double energy = kernel->dot(n, momentum, momentum) / 2 - logp, trial_logp = logp,
               trial_excess = *excess;
        memcpy(trial, point, bytes);
        for (size_t j = 0; j < n; j++) momentum[j] += step / 2 * start_force[j];
        for (size_t leap = 1; leap <= leaps && trial_logp > -INFINITY; leap++) {
            gaussian_stretch(&stage->shape, momentum, velocity);
            for (size_t j = 0; j < n; j++) trial[j] += step * velocity[j];
            trial_logp = path_evaluate(path, worker, trial, b, &trial_excess, grad);
            gaussian_pull_back(&stage->shape, grad, force);
            for (size_t j = 0; j < n; j++) momentum[j] += (leap < leaps ? step : step / 2) * force[j];
        }
        double chance = exp(energy + trial_logp - kernel->dot(n, momentum, momentum) / 2);
        if (!(chance > 0)) continue;
        acceptance += fmin(1, chance);
        if (rng_uniform(&worker->rng) >= chance) continue;
        memcpy(point, trial, bytes);
        memcpy(start_force, force, bytes);
        logp = trial_logp;
        *excess = trial_excess;
    }
    return acceptance / (double)moves;
}

double population_resample(Rng *rng, size_t count, const double *excess, double rise, double *weights,
                           size_t *parents) {
    for (size_t i = 0; i < count; i++) weights[i] = rise * excess[i];
    double log_mean = log_sum_exp(count, weights) - log(count), reached = -rng_uniform(rng);
    size_t filled = 0;
    for (size_t i = 0; i < count && log_mean > -INFINITY; i++)
        for (reached += exp(weights[i] - log_mean); filled < count && (double)filled < reached;)
            parents[filled++] = i;
    for (; filled < count; filled++) parents[filled] = filled ? parents[filled - 1] : 0;
    return log_mean;
}
