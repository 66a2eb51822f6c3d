#include "runtime/approximate/fitting.h"

#include "runtime/simd/kernels.h"

#include <math.h>

enum { ELBO_DRAWS = 256 };

double fitting_evaluate(Worker *worker, const double *position, double *grad) {
    size_t n = worker->density->dim;
    worker->evaluations++;
    double logp = worker->density->logp_grad(worker->workspace, position, grad);
    return isfinite(logp + kernels()->dot(n, grad, grad)) ? logp : -INFINITY;
}

double fitting_propose(Worker *worker, const Gaussian *gaussian, Rng *rng, double *position) {
    double *z = worker->vectors[0];
    rng_normals(rng, gaussian->size, z);
    gaussian_place(gaussian, z, position);
    return fitting_evaluate(worker, position, worker->vectors[1]) -
           gaussian_log_density(gaussian, kernels()->dot(gaussian->size, z, z));
}

double fitting_elbo(Job *job, const Gaussian *gaussian) {
    Rng rng;
    rng_init(&rng, job->seed, 0, RNG_CHECK);
    double sum = 0;
    for (int i = 0; i < ELBO_DRAWS; i++)
        sum += fitting_propose(job->workers, gaussian, &rng, job->workers->position);
    return sum / ELBO_DRAWS;
}

void fitting_measure(Gaussian *gaussian) {
    gaussian->log_det = 0;
    for (size_t j = 0; j < gaussian->size; j++)
        gaussian->log_det += log(gaussian->factor[gaussian->dense ? j * gaussian->size + j : j]);
}
