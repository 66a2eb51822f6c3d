/* The mode by Newton's method, and the normal with the curvature there. The Hessian comes from differences of
 * the gradient along the axes of the last normal, in which it is near the identity whatever the units are. */
#include "runtime/approximate/fitting.h"
#include "runtime/linalg/linalg.h"
#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

enum { MOST_ITERATIONS = 200, MOST_HALVINGS = 40, STEPS_PER_HESSIAN = 5 };

/* In standard deviations. The search ends with a Newton step under FINAL_STEP. */
static const double DIFFERENCE = 1e-3, FINAL_STEP = 1e-4;
static const double FIRST_DAMPING = 0.25, MOST_DAMPING = 1e300, SETTLED_CURVATURE = 0.01;

typedef struct {
    Job *job;
    size_t n;
    double *position, *grad, logp;
    double *axes; /* in rows; the covariance is axes' axes */
    double *curvature, *root, *spare, *scratch;
} Newton;

static void measure_along(void *context, Worker *worker, size_t i) {
    const Newton *newton = context;
    size_t n = newton->n;
    double *point = worker->position, *const *grads = worker->vectors;
    bool finite = true;
    for (int side = 0; side < 2; side++) {
        memcpy(point, newton->position, n * sizeof *point);
        kernels()->axpy(n, side ? DIFFERENCE : -DIFFERENCE, newton->axes + i * n, point);
        finite &= isfinite(fitting_evaluate(worker, point, grads[side])) != 0;
    }
    for (size_t j = 0; j < n; j++)
        newton->spare[i * n + j] = finite ? (grads[0][j] - grads[1][j]) / (2 * DIFFERENCE) : NAN;
}

/* Minus the Hessian, in the axes. Returns its largest difference from the identity. */
static double measure_curvature(Newton *newton) {
    size_t n = newton->n;
    double *curvature = memset(newton->curvature, 0, n * n * sizeof(double)), largest = 0;
    job_each(newton->job, n, measure_along, newton);
    linalg_add_product_transposed(n, n, n, newton->spare, newton->axes, curvature);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            double both = (curvature[i * n + j] + curvature[j * n + i]) / 2;
            if (!isfinite(both)) return NAN;
            curvature[i * n + j] = curvature[j * n + i] = both;
            largest = fmax(largest, fabs(both - (i == j)));
        }
    return largest;
}

static bool factorise(Newton *newton, double added) {
    size_t n = newton->n;
    for (size_t i = 0; i < n; i++) newton->curvature[i * n + i] += added;
    linalg_cholesky(n, newton->curvature, newton->root, newton->scratch);
    return isfinite(newton->root[n * n - 1]);
}

/* Turns the axes into those of the curvature, with as much added to it as makes it safely positive. */
static void turn_axes(Newton *newton) {
    size_t n = newton->n;
    double damping = FIRST_DAMPING;
    if (!factorise(newton, 0)) {
        while (!factorise(newton, damping) && damping < MOST_DAMPING) damping *= 4;
        factorise(newton, damping);
    }
    linalg_solve_lower(n, n, newton->root, newton->axes, newton->spare);
    memcpy(newton->axes, newton->spare, n * n * sizeof(double));
}

/* Returns the length of the full step, or 0 if no part of it is an ascent. */
static double ascend(Newton *newton) {
    size_t n = newton->n;
    Worker *worker = newton->job->workers;
    double *pull = worker->vectors[0], *direction = worker->vectors[1], *grad = worker->vectors[2];
    linalg_multiply(n, n, 1, newton->axes, newton->grad, pull);
    linalg_multiply(1, n, n, pull, newton->axes, direction);
    double slope = kernels()->dot(n, pull, pull), rounding = 1e-14 * fabs(newton->logp);
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        double share = ldexp(1, -halvings);
        memcpy(worker->position, newton->position, n * sizeof(double));
        kernels()->axpy(n, share, direction, worker->position);
        double logp = fitting_evaluate(worker, worker->position, grad);
        if (!(logp - newton->logp + rounding >= share * slope / 10)) continue;
        newton->logp = logp;
        memcpy(newton->position, worker->position, n * sizeof(double));
        memcpy(newton->grad, grad, n * sizeof(double));
        return sqrt(slope);
    }
    return 0;
}

static bool adopt_axes(Newton *newton, Gaussian *gaussian) {
    size_t n = newton->n;
    memset(newton->spare, 0, n * n * sizeof(double));
    linalg_add_transposed_product(n, n, n, newton->axes, newton->axes, newton->spare);
    linalg_cholesky(n, newton->spare, newton->root, newton->scratch);
    if (!isfinite(newton->root[n * n - 1])) return false;
    memcpy(gaussian->mean, newton->position, n * sizeof(double));
    memcpy(gaussian->factor, newton->root, n * n * sizeof(double));
    fitting_measure(gaussian);
    return true;
}

const char *laplace_fit(Job *job, Gaussian *gaussian) {
    size_t n = gaussian->size;
    Newton newton = {job,
                     n,
                     arena_copy(&job->arena, gaussian->mean, n, sizeof(double)),
                     job_numbers(job, n),
                     .axes = job_numbers(job, n * n),
                     .curvature = job_numbers(job, n * n),
                     .root = job_numbers(job, n * n),
                     .spare = job_numbers(job, n * n),
                     .scratch = job_numbers(job, linalg_scratch_size(n, n))};
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) newton.axes[j * n + i] = gaussian->factor[i * n + j];
    newton.logp = fitting_evaluate(job->workers, newton.position, newton.grad);
    for (int i = 0, stalls = 0; i < MOST_ITERATIONS && stalls < 3; i++) {
        double change = measure_curvature(&newton);
        if (isnan(change)) break;
        turn_axes(&newton);
        double step = ascend(&newton);
        if (step < FINAL_STEP && change < SETTLED_CURVATURE && adopt_axes(&newton, gaussian)) return NULL;
        stalls = step < FINAL_STEP ? stalls + 1 : 0;
        for (int k = 1; k < STEPS_PER_HESSIAN && step >= FINAL_STEP; k++) step = ascend(&newton);
    }
    return "No smooth mode was found: the density may rise without limit, be flat in some direction, or peak "
           "at a corner or a wall.";
}
