/* Automatic differentiation variational inference: stochastic ascent of the ELBO of x = mean + factor z.
 *
 * Steps are taken in the coordinates z of the present Gaussian, which makes them free of units. There the
 * gradient of log p - log q is r = factor' g + z, which vanishes draw by draw when the fit is exact. The mean
 * moves by E r, and the factor by the lower triangle of E r z'. Each stage averages the second half of its
 * iterates. A stage that gains nothing halves the rate, and the ascent ends after a few of those. */
#include "runtime/approximate/fitting.h"
#include "runtime/linalg/linalg.h"
#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

enum { FEWEST_PAIRS = 8, STAGE_STEPS = 60, MOST_STAGES = 100, IDLE_STAGES = 4, MOST_NEWTON_SIZE = 200 };

static const double FIRST_RATE = 0.25, LEAST_RATE = 1e-5, LEAST_GAIN = 0.005, LARGEST_LOSS = 1;

/* Momentum carries the mean along ridges that independent normals cannot turn to face. */
static const double MOMENTUM = 0.9;

/* Of one step in any row, in standard deviations. */
static const double LONGEST_MOVE = 1, LONGEST_STRETCH = 0.3;

typedef struct {
    Job *job;
    Rng rng;
    Gaussian now;
    size_t n, pairs, factor_size;
    double *noise, *residuals; /* a row for each pair of draws, z and -z */
    double *pull, *velocity, *stretch, *spare;
} Ascent;

/* Fills `pull` and `stretch`. A pair with an impossible draw asks for a narrower normal. */
static void estimate_gradient(Ascent *ascent) {
    size_t n = ascent->n;
    Worker *worker = ascent->job->workers;
    double *offset = worker->vectors[0], *grad = worker->vectors[1], *const *pulls = worker->vectors + 2;
    double share = 0.5 / (double)ascent->pairs;
    memset(ascent->pull, 0, n * sizeof(double));
    memset(ascent->stretch, 0, ascent->factor_size * sizeof(double));
    for (size_t pair = 0; pair < ascent->pairs; pair++) {
        double *z = ascent->noise + pair * n, *residual = ascent->residuals + pair * n;
        rng_normals(&ascent->rng, n, z);
        gaussian_stretch(&ascent->now, z, offset);
        for (int side = 0; side < 2; side++) {
            double sign = side ? -1 : 1;
            for (size_t j = 0; j < n; j++) worker->position[j] = ascent->now.mean[j] + sign * offset[j];
            if (isfinite(fitting_evaluate(worker, worker->position, grad)))
                gaussian_pull_back(&ascent->now, grad, pulls[side]);
            else
                for (size_t j = 0; j < n; j++) pulls[side][j] = -2 * sign * z[j];
        }
        for (size_t j = 0; j < n; j++) {
            ascent->pull[j] += share * (pulls[0][j] + pulls[1][j]);
            residual[j] = share * (pulls[0][j] - pulls[1][j] + 2 * z[j]);
        }
        for (size_t j = 0; !ascent->now.dense && j < n; j++) ascent->stretch[j] += residual[j] * z[j];
    }
    if (ascent->now.dense)
        linalg_add_transposed_product(n, ascent->pairs, n, ascent->residuals, ascent->noise, ascent->stretch);
}

static double clip(double x, double limit) {
    return fmin(fmax(x, -limit), limit);
}

static void stretch_factor(Ascent *ascent, double rate) {
    size_t n = ascent->n;
    double *factor = ascent->now.factor;
    if (!ascent->now.dense) {
        for (size_t j = 0; j < n; j++) factor[j] *= exp(clip(rate * ascent->stretch[j] / 2, LONGEST_STRETCH));
        return;
    }
    for (size_t i = 0; i < n; i++) {
        double *row = ascent->stretch + i * n;
        double row_rate = fmin(rate, LONGEST_STRETCH / sqrt(kernels()->dot(i + 1, row, row)));
        for (size_t j = 0; j < n; j++)
            row[j] = j < i ? row_rate * row[j] : j > i ? 0 : exp(row_rate * row[j] / 2);
    }
    linalg_multiply(n, n, n, factor, ascent->stretch, ascent->spare);
    memcpy(factor, ascent->spare, n * n * sizeof *factor);
}

static void take_step(Ascent *ascent, double rate) {
    size_t n = ascent->n;
    double momentum = ascent->now.dense ? 0 : MOMENTUM;
    estimate_gradient(ascent);
    for (size_t j = 0; j < n; j++)
        ascent->velocity[j] = clip(momentum * ascent->velocity[j] + rate * ascent->pull[j], LONGEST_MOVE);
    gaussian_stretch(&ascent->now, ascent->velocity, ascent->spare);
    kernels()->axpy(n, 1, ascent->spare, ascent->now.mean);
    stretch_factor(ascent, rate);
}

static void copy_numbers(const Ascent *ascent, const Gaussian *from, Gaussian *to) {
    memcpy(to->mean, from->mean, ascent->n * sizeof(double));
    memcpy(to->factor, from->factor, ascent->factor_size * sizeof(double));
    to->log_det = from->log_det;
}

static void run_stage(Ascent *ascent, double rate, size_t half, Gaussian *average) {
    memset(ascent->velocity, 0, ascent->n * sizeof(double));
    memset(average->mean, 0, ascent->n * sizeof(double));
    memset(average->factor, 0, ascent->factor_size * sizeof(double));
    for (size_t i = 0; i < 2 * half; i++) {
        take_step(ascent, rate);
        if (i < half) continue;
        kernels()->axpy(ascent->n, 1.0 / half, ascent->now.mean, average->mean);
        kernels()->axpy(ascent->factor_size, 1.0 / half, ascent->now.factor, average->factor);
    }
    fitting_measure(average);
}

/* Newton's method crosses an ill-conditioned density far sooner, and its result is kept if the ELBO says so.
 * Independent normals then get the conditional standard deviations. */
static void start_from_laplace(Job *job, const Ascent *ascent, Gaussian *gaussian) {
    size_t n = gaussian->size;
    Gaussian start = {n, true, job_numbers(job, n), job_numbers(job, n * n), 0};
    memcpy(start.mean, gaussian->mean, n * sizeof(double));
    for (size_t i = 0; i < ascent->factor_size; i++)
        start.factor[gaussian->dense ? i : i * (n + 1)] = gaussian->factor[i];
    if (laplace_fit(job, &start)) return;
    if (!gaussian->dense) {
        double *sds = job_numbers(job, n), *axis = job_numbers(job, n);
        for (size_t j = 0; j < n; j++) {
            memset(axis, 0, n * sizeof *axis);
            axis[j] = 1;
            linalg_solve_lower(n, 1, start.factor, axis, ascent->spare);
            sds[j] = 1 / sqrt(kernels()->dot(n, ascent->spare, ascent->spare));
        }
        start = (Gaussian){n, false, start.mean, sds, 0};
        fitting_measure(&start);
    }
    if (fitting_elbo(job, &start) > fitting_elbo(job, gaussian)) copy_numbers(ascent, &start, gaussian);
}

const char *advi_fit(Job *job, Gaussian *gaussian) {
    size_t n = gaussian->size, size = gaussian->dense ? n * n : n;
    size_t pairs = FEWEST_PAIRS + (gaussian->dense ? n / 4 : 0);
    Ascent ascent = {job,
                     job_rng(job),
                     gaussian_copy(job, gaussian),
                     n,
                     pairs,
                     size,
                     .noise = job_numbers(job, pairs * n),
                     .residuals = job_numbers(job, pairs * n),
                     .pull = job_numbers(job, n),
                     .velocity = job_numbers(job, n),
                     .stretch = job_numbers(job, size),
                     .spare = job_numbers(job, size)};
    if (n <= MOST_NEWTON_SIZE) start_from_laplace(job, &ascent, gaussian);
    Gaussian average = gaussian_copy(job, gaussian);
    double rate = FIRST_RATE, elbo = fitting_elbo(job, gaussian);
    for (int stage = 0, idle = 0; stage < MOST_STAGES && rate > LEAST_RATE; stage++) {
        copy_numbers(&ascent, gaussian, &ascent.now);
        run_stage(&ascent, rate, (size_t)STAGE_STEPS / 2 * (size_t)(1 + idle), &average);
        double reached = fitting_elbo(job, &average), gain = reached == elbo ? 0 : reached - elbo;
        if (!(gain > -LARGEST_LOSS) || !isfinite(average.log_det)) {
            rate /= 4;
            continue;
        }
        copy_numbers(&ascent, &average, gaussian);
        elbo = reached;
        if (gain > LEAST_GAIN) continue;
        if (++idle == IDLE_STAGES) return NULL;
        rate /= 2;
    }
    return "The ELBO did not settle: the posterior may be improper, or far from normal.";
}
