/* Each live point has a uniform tag that breaks ties in the excess, so plateaus shrink at the right rate. The
 * number of slice moves follows how much a new point remembers of the one that it was copied from. */
#include "runtime/evidence/nested.h"

#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

enum {
    LIVE = 500,
    ROUND = 250,
    FIRST_RUNS = 2,
    MOST_RUNS = 64,
    MOST_DENSE_SIZE = 50,
    MOST_STEPS_OUT = 16,
    MOST_SHRINKS = 100
};

static const double SLICE_WIDTH = 4, LEFT_OVER = 0.001;
static const double LEAST_SWEEPS = 3, MOST_SWEEPS = 24; /* slice moves per coordinate */
static const double GOOD_MEMORY = 0.25, BAD_MEMORY = 0.35;

typedef struct {
    double excess, tag;
} Level;

typedef struct {
    const Path *path;
    double *points;
    Level levels[LIVE];
    GaussianFit fits[2];
    double *medians, *agreements; /* by coordinate; the second sums +1 or -1 over a round */
    double most_evaluations, sweeps;
    double log_z, mean_excess;
    const char *problem;
} Nest;

typedef struct {
    const Path *path;
    Worker *worker;
    Level floor;
    double *point, log_base, excess;
} Walk;

static bool is_below(Level a, Level b) {
    return a.excess < b.excess || (a.excess == b.excess && a.tag < b.tag);
}

/* The base's log density within the floor, where the tag has been integrated out. */
static double confined(const Walk *walk, const double *point, double *excess) {
    double log_base = path_evaluate(walk->path, walk->worker, point, 0, excess, NULL);
    if (*excess == walk->floor.excess) return log_base + log1p(-walk->floor.tag);
    return *excess > walk->floor.excess ? log_base : -INFINITY;
}

static double confined_at(const Walk *walk, const double *direction, double t, double *trial,
                          double *excess) {
    for (size_t j = 0; j < walk->path->size; j++) trial[j] = walk->point[j] + t * direction[j];
    return confined(walk, trial, excess);
}

/* Neal's (2003) stepping out and shrinking. */
static void slice(Walk *walk, const Gaussian *shape) {
    Rng *rng = &walk->worker->rng;
    size_t n = walk->path->size;
    double *z = walk->worker->vectors[0], *direction = walk->worker->vectors[1],
           *trial = walk->worker->vectors[2], excess;
    rng_normals(rng, n, z);
    gaussian_stretch(shape, z, direction);
    double width = SLICE_WIDTH / sqrt(kernels()->dot(n, z, z)),
           height = walk->log_base - rng_exponential(rng);
    double low = -width * rng_uniform(rng), high = low + width;
    size_t left = rng_below(rng, MOST_STEPS_OUT), right = MOST_STEPS_OUT - 1 - left;
    for (; left && confined_at(walk, direction, low, trial, &excess) > height; left--) low -= width;
    for (; right && confined_at(walk, direction, high, trial, &excess) > height; right--) high += width;
    for (int shrinks = 0; shrinks < MOST_SHRINKS; shrinks++) {
        double t = low + (high - low) * rng_uniform(rng),
               log_base = confined_at(walk, direction, t, trial, &excess);
        if (log_base > height) {
            memcpy(walk->point, trial, n * sizeof *trial);
            walk->log_base = log_base;
            walk->excess = excess;
            return;
        }
        *(t < 0 ? &low : &high) = t;
    }
}

static double sign_of(double x) {
    return (x > 0) - (x < 0);
}

static size_t other_than(Rng *rng, size_t index) {
    return (index + 1 + rng_below(rng, LIVE - 1)) % LIVE;
}

static void replace(Nest *nest, Worker *worker, const Gaussian *shape, size_t dead) {
    size_t n = nest->path->size, parent = other_than(&worker->rng, dead);
    Walk walk = {nest->path, worker, nest->levels[dead], .point = nest->points + dead * n};
    memcpy(walk.point, nest->points + parent * n, n * sizeof *walk.point);
    walk.log_base = confined(&walk, walk.point, &walk.excess);
    for (size_t move = (size_t)(nest->sweeps * (double)n); move > 0; move--) slice(&walk, shape);
    double least_tag = walk.excess == walk.floor.excess ? walk.floor.tag : 0;
    nest->levels[dead] = (Level){walk.excess, least_tag + (1 - least_tag) * rng_uniform(&worker->rng)};

    for (size_t j = 0; j < n; j++)
        nest->agreements[j] += sign_of(nest->points[parent * n + j] - nest->medians[j]) *
                               sign_of(walk.point[j] - nest->medians[j]);
}

/* Doubles the moves if new points tend to stay on their parents' side of a median, as they do between modes.
 */
static void check_memory(Nest *nest) {
    double memory = 0;
    for (size_t j = 0; j < nest->path->size; j++) memory = fmax(memory, nest->agreements[j] / ROUND);
    memset(nest->agreements, 0, nest->path->size * sizeof *nest->agreements);
    if (memory > BAD_MEMORY && nest->sweeps == MOST_SWEEPS)
        nest->problem =
            "Slice moves do not carry new points away from their parents, as between separate modes.";
    if (memory > GOOD_MEMORY)
        nest->sweeps = fmin(MOST_SWEEPS, 2 * nest->sweeps);
    else
        nest->sweeps = fmax(LEAST_SWEEPS, 0.8 * nest->sweeps);
}

static void add_term(Nest *nest, double excess, double log_volume) {
    if (excess == -INFINITY) return;
    double log_z = log_sum_exp(2, (double[]){nest->log_z, excess + log_volume});
    nest->mean_excess =
        exp(nest->log_z - log_z) * nest->mean_excess + exp(excess + log_volume - log_z) * excess;
    nest->log_z = log_z;
}

static const Gaussian *fit_shape(Nest *nest) {
    for (size_t j = 0, n = nest->path->size; j < n; j++) {
        double column[LIVE];
        for (size_t i = 0; i < LIVE; i++) column[i] = nest->points[i * n + j];
        nest->medians[j] = quantile_in_place(LIVE, column, 0.5);
    }
    for (int dense = nest->path->size <= MOST_DENSE_SIZE; dense >= 0; dense--)
        if (gaussian_fit(nest->fits + dense, LIVE, nest->points, NULL)) return &nest->fits[dense].gaussian;
    return NULL;
}

/* Returns the largest excess among the live points. */
static double run_round(Nest *nest, Worker *worker, const Gaussian *shape, double *log_volume) {
    double top = -INFINITY;
    for (size_t step = 0; step < ROUND; step++) {
        size_t dead = 0;
        for (size_t i = 0; i < LIVE; i++)
            if (is_below(nest->levels[i], nest->levels[dead])) dead = i;
        add_term(nest, nest->levels[dead].excess, *log_volume + log(-expm1(-1.0 / LIVE)));
        *log_volume -= 1.0 / LIVE;
        replace(nest, worker, shape, dead);
    }
    for (size_t i = 0; i < LIVE; i++) top = fmax(top, nest->levels[i].excess);
    return top;
}

static void run_nest(void *context, Worker *worker, size_t run) {
    Nest *nest = (Nest *)context + run;
    size_t n = nest->path->size;
    for (size_t i = 0; i < LIVE; i++) {
        nest->levels[i].excess = path_draw(nest->path, worker, nest->points + i * n);
        nest->levels[i].tag = rng_uniform(&worker->rng);
    }
    double log_volume = 0, top = INFINITY, limit = (double)worker->evaluations + nest->most_evaluations;
    while (!(top + log_volume < nest->log_z + log(LEFT_OVER))) {
        const Gaussian *shape = fit_shape(nest);
        if (!shape || (double)worker->evaluations > limit) {
            nest->problem =
                shape ? "Nested sampling would take too long." : "The live points collapsed onto one.";
            return;
        }
        top = run_round(nest, worker, shape, &log_volume);
        check_memory(nest);
    }
    for (size_t i = 0; i < LIVE; i++) add_term(nest, nest->levels[i].excess, log_volume - log(LIVE));
}

static void start_runs(Job *job, const Path *path, double seconds, size_t count, Nest *nests) {
    for (size_t i = 0; i < count; i++)
        nests[i] = (Nest){
            path,
            job_numbers(job, LIVE * job->size),
            .fits = {gaussian_fit_new(job, false), gaussian_fit_new(job, job->size <= MOST_DENSE_SIZE)},
            .medians = job_numbers(job, job->size),
            .agreements = job_numbers(job, job->size),
            .most_evaluations = job_evaluations_in(job, seconds / FIRST_RUNS),
            .sweeps = LEAST_SWEEPS,
            .log_z = -INFINITY};
    job_each(job, count, run_nest, nests);
}

/* A run's log Z has the variance KL / LIVE, for the divergence KL of the posterior from the base. */
static Estimate pool(size_t count, const Nest *nests) {
    Estimate estimate = {0};
    double variance = 0, squares = 0;
    for (const Nest *nest = nests; nest < nests + count; nest++) {
        estimate.value += nest->log_z / (double)count;
        variance += fmax(0, nest->mean_excess - nest->log_z) / LIVE / (double)count;
        if (nest->problem) estimate.problem = nest->problem;
    }
    for (size_t i = 0; i < count; i++) squares += pow(nests[i].log_z - estimate.value, 2);
    estimate.se = sqrt(fmax(variance, squares / (double)(count - 1)) / (double)count);
    return estimate;
}

Estimate estimate_by_nested(Job *job, const Path *path, double wanted_se, double seconds) {
    if (path->problem) return (Estimate){NAN, NAN, path->problem};
    Nest *nests = ARENA_NEW(&job->arena, Nest, MOST_RUNS);
    start_runs(job, path, seconds, FIRST_RUNS, nests);
    Estimate estimate = pool(FIRST_RUNS, nests);
    if (estimate.problem || !wanted_se || estimate.se <= wanted_se) return estimate;
    size_t count = (size_t)fmin(MOST_RUNS, ceil(FIRST_RUNS * pow(estimate.se / wanted_se, 2)));
    start_runs(job, path, seconds, count - FIRST_RUNS, nests + FIRST_RUNS);
    return pool(count, nests);
}
