#include "runtime/evidence/path.h"

#include "runtime/random/variates.h"

#include <math.h>

enum { FREEDOM = 3 };

static const double LEAST_SCALE = 1.5; /* covers the box that chains start in */

/* Untrusted chains this far out have drifted away. Particles would give a finite answer for an infinite
 * integral. */
static const double DRIFTED = 1e6;

Path path_new(Job *job, const Sample *sample) {
    Path path = {.size = job->size};
    if (prior_is_drawn_exactly(job->density)) {
        job_set_sites(job, NULL, NULL);
        return path;
    }
    job_set_sites(job, sample->run.precision, sample->run.shift);
    size_t count = sample->first.count;
    double *scales = job_numbers(job, job->size);
    for (size_t j = 0; j < job->size; j++) {
        double square = 0;
        for (size_t i = 0; i < count; i++) square += pow(sample->run.positions[i * job->size + j], 2) / count;
        scales[j] = sqrt(LEAST_SCALE * LEAST_SCALE + square);
        if (sample->problem && !(scales[j] < DRIFTED))
            path.problem = "The chains drifted far away, so the integral may be infinite.";
        path.log_constant += log(2 / (M_PI * sqrt(FREEDOM) * scales[j]));
    }
    path.scales = scales;
    return path;
}

double path_draw(const Path *path, Worker *worker, double *point) {
    Rng *rng = &worker->rng;
    if (path->scales) {
        for (size_t j = 0; j < path->size; j++) {
            point[j] = path->scales[j] * rng_normal(rng);
            point[j] *= variate_student_scale(rng, FREEDOM);
        }
    } else {
        worker->density->parts.draw_prior(worker->workspace, rng, point);
        point_spread(worker->density, rng, point);
    }
    double excess;
    return path_evaluate(path, worker, point, 0, &excess, NULL) > -INFINITY ? excess : -INFINITY;
}

double path_evaluate(const Path *path, Worker *worker, const double *point, double b, double *excess,
                     double *grad) {
    if (!path->scales) return worker_evaluate(worker, point, b, excess, grad);
    double logp = worker_evaluate(worker, point, 1, excess, grad), log_base = path->log_constant, product = 1;
    for (size_t j = 0; j < path->size; j++) {
        double spread = FREEDOM * path->scales[j] * path->scales[j],
               factor = 1 + point[j] * point[j] / spread;
        if (grad) grad[j] = b * grad[j] - (1 - b) * (FREEDOM + 1) * point[j] / (spread * factor);
        product *= factor;
        if (product < 1e100 && j + 1 < path->size) continue;
        log_base -= (FREEDOM + 1) / 2.0 * log(product);
        product = 1;
    }
    *excess = isfinite(log_base) ? logp - log_base : -INFINITY;
    return !isfinite(log_base) ? -INFINITY : b ? log_base + b * *excess : log_base;
}
