/* The G-Wishart integral by Atay-Kayis and Massam's method. With T'T the inverse of the rate, K = F'F and
 * F = U T for upper triangular T, F and U. The diagonal of U and its elements on edges are independent, the
 * zeros of K fix the rest, and the integral is a constant times the mean of exp(-their squares / 2). */
#include "runtime/evidence/job_fit.h"
#include "runtime/graphical/integral.h"
#include "runtime/linalg/linalg.h"
#include "runtime/random/variates.h"
#include "runtime/simd/kernels.h"
#include "runtime/special/special.h"

#include <math.h>

enum { FIRST_DRAWS = 4096, MOST_DRAWS = 1 << 22, FEWEST_EFFECTIVE = 200 };

static const double BUDGET_NANOSECONDS = 2e9, MOST_GROWTH = 16;

typedef struct {
    Job *job;
    const Integral *integral;
    double *root;   /* T' */
    double *shapes; /* half the degrees of freedom of each U_ii^2 */
    double *rooms;  /* by thread: F', and a row of U */
    double *logs;
} Completion;

static size_t room_size(size_t p) {
    return p * (p + 1) + ARENA_LARGE_ALIGNMENT;
}

static void draw(void *context, Worker *worker, size_t index) {
    const Completion *completion = context;
    const Kernels *vector = kernels();
    size_t p = completion->integral->size;
    double *f = completion->rooms + (size_t)(worker - completion->job->workers) * room_size(p),
           *u = f + p * p;
    double squares = 0;
    for (size_t i = 0; i < p; i++) {
        u[i] = sqrt(variate_gamma(&worker->rng, completion->shapes[i], 0.5));
        f[i * p + i] = u[i] * completion->root[i * p + i];
        for (size_t j = i + 1; j < p; j++) {
            const double *t = completion->root + j * p;
            double earlier = vector->dot(j - i, u + i, t + i);
            if (completion->integral->edges[i * p + j]) {
                u[j] = rng_normal(&worker->rng);
                f[j * p + i] = earlier + u[j] * t[j];
            } else {
                f[j * p + i] = -vector->dot(i, f + i * p, f + j * p) / f[i * p + i];
                u[j] = (f[j * p + i] - earlier) / t[j];
                squares += u[j] * u[j];
            }
        }
    }
    completion->logs[index] = isfinite(squares) ? -squares / 2 : -INFINITY;
}

/* Returns the log of the constant. */
static double prepare(Job *job, Completion *completion) {
    const Integral *integral = completion->integral;
    size_t p = integral->size;
    double *inverse = job_numbers(job, p * p), *scratch = job_numbers(job, inversion_scratch_size(p)),
           sum = 0;
    completion->root = job_numbers(job, p * p);
    completion->shapes = job_numbers(job, p);
    invert_definite(p, integral->rate, inverse, scratch);
    linalg_cholesky(p, inverse, completion->root, scratch);
    for (size_t i = 0; i < p; i++) {
        double later = 0, all = 0;
        for (size_t j = 0; j < p; j++) {
            all += integral->edges[i * p + j];
            later += j > i && integral->edges[i * p + j];
        }
        double shape = completion->shapes[i] = integral->power + 1 + later / 2;
        sum += later / 2 * LOG_TWO_PI + shape * M_LN2 + special_lgamma(shape) +
               (2 * integral->power + 2 + all) * log(completion->root[i * p + i]);
    }
    return sum;
}

/* A complete graph leaves nothing to average. */
Estimate integral_of_wishart(Job *job, const Integral *integral, double wanted_se) {
    (void)wanted_se;
    return (Estimate){prepare(job, &(Completion){.integral = integral}), 0, NULL};
}

Estimate integral_by_atay_kayis(Job *job, const Integral *integral, double wanted_se) {
    double p = (double)integral->size, most = fmin(MOST_DRAWS, BUDGET_NANOSECONDS / (p * p * (15 + p / 20)));
    Completion completion = {job, integral,
                             .rooms = job_numbers(job, job->threads * room_size(integral->size))};
    double constant = prepare(job, &completion);
    for (size_t count = FIRST_DRAWS;;) {
        completion.logs = job_numbers(job, count);
        job_each(job, count, draw, &completion);
        Estimate estimate = mean_of_independent(count, completion.logs);
        double effective = effective_count(count, completion.logs);
        estimate.value += constant;
        if (effective < FEWEST_EFFECTIVE)
            estimate.problem =
                arena_format(&job->arena,
                             "The %zu weights are worth only %.0f, as happens with many variables or "
                             "rows. Use telescoping.",
                             count, effective);
        double wanted = fmax(pow(estimate.se / wanted_se, 2), FEWEST_EFFECTIVE / effective);
        double growth = fmin(fmin(fmax(1.3 * wanted, 2), MOST_GROWTH), most / (double)count);
        bool is_hopeless = count > FIRST_DRAWS && effective * most < FEWEST_EFFECTIVE * (double)count * 2;
        if (wanted <= 1 || growth < 1.5 || is_hopeless) return estimate;
        count = (size_t)(growth * (double)count);
    }
}
