#include "runtime/evidence/gaussian.h"

#include "runtime/linalg/linalg.h"
#include "runtime/linalg/spectral.h"
#include "runtime/simd/kernels.h"
#include "runtime/special/special.h"

#include <math.h>
#include <string.h>

enum { BLOCK_POINTS = 128 };

GaussianFit gaussian_fit_new(Job *job, bool dense) {
    size_t n = job->size, square = dense ? n * n : 0;
    return (GaussianFit){
        .gaussian = {n, dense, job_numbers(job, n), job_numbers(job, dense ? square : n), 0},
        .block = job_numbers(job, dense ? BLOCK_POINTS * n : 0),
        .squares = {job_numbers(job, square), job_numbers(job, square), job_numbers(job, square)},
        .scales = job_numbers(job, n),
        .pull = job_numbers(job, n),
        .scratch =
            job_numbers(job, 3 * n + (dense ? linalg_scratch_size(n, 0) + linalg_eigen_scratch_size(n) : 0)),
    };
}

static void moments(size_t count, size_t n, const double *rows, double *means, double *sds) {
    memset(means, 0, n * sizeof *means);
    memset(sds, 0, n * sizeof *sds);
    for (size_t i = 0; i < count; i++) kernels()->axpy(n, 1.0 / count, rows + i * n, means);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < n; j++) sds[j] += (rows[i * n + j] - means[j]) * (rows[i * n + j] - means[j]);
    for (size_t j = 0; j < n; j++) sds[j] = sqrt(sds[j] / count);
}

/* Of the rows, after each column is multiplied by its scale to the power 1 or -1. */
static void covariance(const GaussianFit *fit, size_t count, const double *rows, const double *means,
                       int power, double *out) {
    size_t n = fit->gaussian.size;
    memset(out, 0, n * n * sizeof *out);
    for (size_t first = 0; first < count; first += BLOCK_POINTS) {
        size_t size = count - first < BLOCK_POINTS ? count - first : BLOCK_POINTS;
        for (size_t i = 0; i < size; i++) {
            for (size_t j = 0; j < n; j++) {
                double centred = rows[(first + i) * n + j] - means[j];
                fit->block[i * n + j] = power > 0 ? centred * fit->scales[j] : centred / fit->scales[j];
            }
        }
        linalg_add_transposed_product(n, size, n, fit->block, fit->block, out);
    }
    for (size_t i = 0; i < n * n; i++) out[i] /= count;
}

static bool fit_factor(GaussianFit *fit, size_t count, const double *points, const double *grads) {
    Gaussian *gaussian = &fit->gaussian;
    size_t n = gaussian->size;
    double *spread = fit->squares[0];
    covariance(fit, count, points, gaussian->mean, -1, spread);
    if (grads) {
        covariance(fit, count, grads, fit->pull, 1, fit->squares[1]);
        if (!linalg_balance(n, spread, fit->squares[1], fit->squares[2], fit->scratch)) return false;
    }
    linalg_cholesky(n, spread, gaussian->factor, fit->scratch);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) gaussian->factor[i * n + j] *= fit->scales[i];
    return true;
}

bool gaussian_fit(GaussianFit *fit, size_t count, const double *points, const double *grads) {
    Gaussian *gaussian = &fit->gaussian;
    size_t n = gaussian->size;
    moments(count, n, points, gaussian->mean, fit->scales);
    if (grads) moments(count, n, grads, fit->pull, fit->scratch);
    for (size_t j = 0; grads && j < n; j++)
        if (fit->scratch[j] > 0 && isfinite(fit->scratch[j]))
            fit->scales[j] = sqrt(fit->scales[j] / fit->scratch[j]);
    if (!gaussian->dense)
        memcpy(gaussian->factor, fit->scales, n * sizeof *fit->scales);
    else if (!fit_factor(fit, count, points, grads))
        return false;
    gaussian->log_det = 0;
    for (size_t j = 0; j < n; j++)
        gaussian->log_det += log(gaussian->factor[gaussian->dense ? j * n + j : j]);
    if (grads) {
        gaussian_pull_back(gaussian, fit->pull, fit->scratch);
        gaussian_stretch(gaussian, fit->scratch, fit->scratch + n);
        kernels()->axpy(n, 1, fit->scratch + n, gaussian->mean);
    }
    return isfinite(gaussian->log_det);
}

Gaussian gaussian_copy(Job *job, const Gaussian *gaussian) {
    Gaussian copy = *gaussian;
    copy.mean = arena_copy(&job->arena, copy.mean, copy.size, sizeof(double));
    copy.factor =
        arena_copy(&job->arena, copy.factor, copy.size * (copy.dense ? copy.size : 1), sizeof(double));
    return copy;
}

void gaussian_stretch(const Gaussian *gaussian, const double *z, double *out) {
    if (gaussian->dense)
        linalg_multiply(gaussian->size, gaussian->size, 1, gaussian->factor, z, out);
    else
        for (size_t j = 0; j < gaussian->size; j++) out[j] = gaussian->factor[j] * z[j];
}

void gaussian_pull_back(const Gaussian *gaussian, const double *grad, double *out) {
    if (gaussian->dense)
        linalg_multiply(1, gaussian->size, gaussian->size, grad, gaussian->factor, out);
    else
        gaussian_stretch(gaussian, grad, out);
}

void gaussian_place(const Gaussian *gaussian, const double *z, double *point) {
    gaussian_stretch(gaussian, z, point);
    for (size_t j = 0; j < gaussian->size; j++) point[j] += gaussian->mean[j];
}

double gaussian_distance(const Gaussian *gaussian, const double *point, double *const *scratch) {
    size_t n = gaussian->size;
    double *centred = scratch[0], *z = scratch[1];
    for (size_t j = 0; j < n; j++) centred[j] = point[j] - gaussian->mean[j];
    if (gaussian->dense)
        linalg_solve_lower(n, 1, gaussian->factor, centred, z);
    else
        for (size_t j = 0; j < n; j++) z[j] = centred[j] / gaussian->factor[j];
    return kernels()->dot(n, z, z);
}

double gaussian_log_density(const Gaussian *gaussian, double distance) {
    return -(distance + gaussian->size * LOG_TWO_PI) / 2 - gaussian->log_det;
}
