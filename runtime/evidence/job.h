/* What the estimators share: memory, random streams, and the density on several threads. A failure jumps out
 * of job_run, so only the calling thread may allocate or fail.
 *
 * A point is a position in which each sampled whole number k has become k + u, for a uniform u. That leaves
 * every integral as it was, and lets the estimators treat all coordinates as continuous. */
#pragma once

#include "runtime/density.h"
#include "runtime/random/rng.h"
#include "runtime/support/arena.h"

enum { WORKER_VECTORS = 8 };

typedef struct {
    _Alignas(ARENA_LARGE_ALIGNMENT) const Density *density;
    void *workspace;
    Rng rng; /* the stream of the task at hand */
    double *position;
    double *vectors[WORKER_VECTORS]; /* scratch for tasks, each long enough for a point or for the values */
    uint64_t evaluations;
} Worker;

typedef struct {
    Arena arena;
    const Density *density;
    size_t size; /* of a point */
    uint64_t seed, streams;
    size_t threads;
    const double *init;
    Worker *workers;
    LIST(Worker *) all_workers;
    uint64_t sampler_evaluations;
    void *held; /* released with `release` if the job fails */
    void (*release)(void *held);
    funnel_error *error;
} Job;

/* The caller sets `density`, `seed`, and optionally `threads`, `init` and `error`. Whatever the outcome it
 * later calls job_end, and clears the arena when it is done with the results. */
funnel_status job_run(Job *job, void (*body)(Job *job, void *context), void *context);
void job_end(Job *job);

/* For a job that is over when it returns: runs and ends it, and gives the result that `body` fills, or
 * null on failure. The result keeps the arena until job_free_result. */
void *job_produce(Job *job, size_t result_size, void (*body)(Job *job, void *context, void *result),
                  void *context);
void job_free_result(void *result);

/* Besides the job's own, of which there is one for each thread. */
Worker *job_new_workers(Job *job, const Density *density, size_t count);

_Noreturn void job_fail(Job *job, funnel_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline double *job_numbers(Job *job, size_t count) {
    return ARENA_NEW(&job->arena, double, count);
}

/* Each call gives a new stream. */
Rng job_rng(Job *job);

/* Runs a task for each index, on streams that do not depend on the threads. */
typedef void JobTask(void *context, Worker *worker, size_t index);
void job_each(Job *job, size_t count, JobTask *task, void *context);

/* The settings of DensitySites for all workers; null means zeros. */
void job_set_sites(Job *job, const double *precision, const double *shift);

uint64_t job_evaluations(const Job *job);

/* How many evaluations take about so long. It reads no clock, so results stay repeatable. */
double job_evaluations_in(const Job *job, double seconds);

/* log prior + weight * log likelihood at a point, or -Inf where it is impossible. `grad` may be null. */
double worker_evaluate(Worker *worker, const double *point, double weight, double *log_likelihood,
                       double *grad);

/* Whether `draw_prior` gives every parameter, and whether what it gives is the prior itself. */
static inline bool prior_can_be_drawn(const Density *density) {
    return density->parts.draw_prior && !density->parts.flat_parameter;
}

static inline bool prior_is_drawn_exactly(const Density *density) {
    return prior_can_be_drawn(density) && density->parts.prior_is_exact;
}

/* Turns a position into a point. */
void point_spread(const Density *density, Rng *rng, double *position);

/* Turns a point into a position. False if a whole number is out of its range. */
bool point_round(const Density *density, double *point);
