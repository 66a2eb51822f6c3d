/* Chib's identity, a column at a time (Bhadra, Sagar, Rowe, Banerjee and Datta, arXiv 2205.01016): the
 * integral is the integrand at a point K* over the normalised density there, which is a product over the
 * columns from the last to the first.
 *
 * For each column, one run fixes its part w* off the diagonal, and a second, with w* held, fixes its
 * diagonal. A mean of positive definite matrices is one too, so each run goes on from the mean that chose its
 * point. The density of w* is a bridge between the two runs, which varies far less than the first run's
 * average alone. Replicates take the variables in different orders, and their spread gives the error. */
#include "runtime/graphical/sweeper.h"
#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

enum { REPLICATES = 16, FIRST_SWEEPS = 48, MOST_SWEEPS = 1 << 16, BRIDGE_ROUNDS = 30 };

/* A pilot, of a third as many sweeps as a run, must span this many times the sampler's memory. */
static const double PILOT_MEMORIES = 2;

/* Above this spread, the log of a replicate has a bias that the error does not cover. */
static const double MOST_SPREAD = 1;
static const double MOST_GROWTH = 16, BUDGET_NANOSECONDS = 2e10;

typedef struct {
    _Alignas(ARENA_LARGE_ALIGNMENT) Sweeper sweeper;
    double *means[2], *point, *first_run, *second_run, *diagonals;
    double *sums; /* for each element of the diagonal: its last value, sum, squares, and squared steps */
} Bench;

typedef struct {
    Job *job;
    const Integral *integral;
    size_t sweeps;
    Bench *benches; /* by thread */
    double logs[REPLICATES], memories[REPLICATES];
} Telescope;

static void run_pilot(Sweeper *sweeper, size_t sweeps, bool holds, double *mean) {
    size_t count = sweeper->size * sweeper->integral.size;
    memset(mean, 0, count * sizeof *mean);
    for (size_t i = 0; i < sweeps; i++) {
        sweeper_sweep(sweeper, holds, NULL);
        kernels()->axpy(count, 1 / (double)sweeps, sweeper->matrix, mean);
    }
}

/* Meng and Wong's iteration. The second run's density is the first's times the ordinate. */
static double bridge(size_t count, const double *first, const double *second) {
    double value = (log_sum_exp(count, first) - log((double)count));
    for (int round = 0; round < BRIDGE_ROUNDS; round++) {
        double above = 0, below = 0;
        for (size_t i = 0; i < count; i++) {
            above += 1 / (1 + exp(value - first[i]));
            below += 1 / (1 + exp(second[i] - value));
        }
        value += log(above / below);
        if (!(fabs(above / below - 1) > 1e-4)) break;
    }
    return value;
}

/* The log density of the last column at a point that it chooses, and leaves in the matrix. */
static double fix_column(Bench *bench, size_t sweeps) {
    Sweeper *sweeper = &bench->sweeper;
    size_t p = sweeper->integral.size, last = sweeper->size - 1, bytes = sweeper->size * p * sizeof(double);
    run_pilot(sweeper, sweeps / 3, false, bench->means[0]);
    memcpy(bench->point, bench->means[0] + last * p, p * sizeof(double));
    for (size_t i = 0; i < sweeps; i++)
        bench->first_run[i] = sweeper_sweep(sweeper, false, bench->point).off_diagonal;

    memcpy(sweeper->matrix, bench->means[0], bytes);
    run_pilot(sweeper, sweeps / 3, true, bench->means[1]);
    bench->point[last] = bench->means[1][last * p + last];
    for (size_t i = 0; i < sweeps; i++) {
        Ordinates ordinates = sweeper_sweep(sweeper, true, bench->point);
        bench->second_run[i] = ordinates.off_diagonal;
        bench->diagonals[i] = ordinates.diagonal;
    }
    memcpy(sweeper->matrix, bench->means[1], bytes);
    return bridge(sweeps, bench->first_run, bench->second_run) + log_sum_exp(sweeps, bench->diagonals) -
           log((double)sweeps);
}

/* Returns 1 / (1 - the largest autocorrelation of an element of the diagonal). */
static double burn_in(Bench *bench, size_t sweeps) {
    Sweeper *sweeper = &bench->sweeper;
    size_t p = sweeper->size;
    double memory = 1;
    memset(bench->sums, 0, 4 * p * sizeof(double));
    for (size_t i = 0; i < 2 * sweeps; i++) {
        sweeper_sweep(sweeper, false, NULL);
        for (size_t j = 0; j < p; j++) {
            double x = log(sweeper->matrix[j * p + j]), *sums = bench->sums + 4 * j;
            if (i >= sweeps / 2) sums[1] += x, sums[2] += x * x, sums[3] += (x - sums[0]) * (x - sums[0]);
            sums[0] = x;
        }
    }
    size_t count = 2 * sweeps - sweeps / 2;
    for (const double *sums = bench->sums; sums < bench->sums + 4 * p; sums += 4)
        memory = fmax(memory, 2 * (sums[2] - sums[1] * sums[1] / (double)count) / sums[3]);
    return memory;
}

static void replicate(void *context, Worker *worker, size_t index) {
    Telescope *telescope = context;
    Bench *bench = telescope->benches + (worker - telescope->job->workers);
    Sweeper *sweeper = &bench->sweeper;
    const Integral *integral = &sweeper->integral;
    sweeper_start(sweeper, telescope->integral, &worker->rng);
    telescope->memories[index] = burn_in(bench, telescope->sweeps);
    size_t p = integral->size;
    double sum = 0;
    while (sweeper->size) {
        sum -= fix_column(bench, telescope->sweeps);
        sum += integral->power * log(sweeper->matrix[(sweeper->size - 1) * (p + 1)]);
        sweeper_peel(sweeper);
    }
    sum -= kernels()->dot(p * p, integral->rate, sweeper->shift) / 2; /* the shift has become K* */
    for (size_t i = 0; integral->shrinkage && i < p; i++)
        for (size_t j = 0; j < i; j++)
            sum += log(integral->lambda) +
                   integral->shrinkage->log_density(integral->lambda * sweeper->shift[i * p + j]);
    telescope->logs[index] = sum;
}

static void prepare(Job *job, Telescope *telescope) {
    size_t p = telescope->integral->size, padding = ARENA_LARGE_ALIGNMENT;
    telescope->benches = ARENA_NEW(&job->arena, Bench, job->threads);
    for (Bench *bench = telescope->benches; bench < telescope->benches + job->threads; bench++) {
        *bench = (Bench){.means = {job_numbers(job, p * p + padding), job_numbers(job, p * p + padding)},
                         .point = job_numbers(job, p + padding),
                         .first_run = job_numbers(job, telescope->sweeps),
                         .second_run = job_numbers(job, telescope->sweeps),
                         .diagonals = job_numbers(job, telescope->sweeps),
                         .sums = job_numbers(job, 4 * p + padding)};
        sweeper_init(&bench->sweeper, job, p);
    }
}

/* From rough costs of a column's update, and never from a clock. */
static double affordable_sweeps(size_t size) {
    double nanoseconds = 0;
    for (size_t m = 1; m <= size; m++)
        nanoseconds += (double)m * (200 + 60.0 * m + 3.0 * m * m + 0.02 * m * m * m);
    return fmin(MOST_SWEEPS, BUDGET_NANOSECONDS / (REPLICATES * 8.0 / 3 * nanoseconds));
}

Estimate integral_by_telescoping(Job *job, const Integral *integral, double wanted_se) {
    Telescope telescope = {job, integral, .sweeps = FIRST_SWEEPS};
    for (;;) {
        prepare(job, &telescope);
        job_each(job, REPLICATES, replicate, &telescope);
        double mean = 0, spread = sqrt(variance_of(REPLICATES, telescope.logs)),
               sweeps = (double)telescope.sweeps;
        for (size_t i = 0; i < REPLICATES; i++) mean += telescope.logs[i] / REPLICATES;
        double pilot = 3 * PILOT_MEMORIES * quantile_in_place(REPLICATES, telescope.memories, 0.5) / sweeps;
        Estimate estimate = {mean, spread / sqrt(REPLICATES), NULL};
        if (!(spread <= MOST_SPREAD))
            estimate.problem = "The replicates differ too much for their error to be measured.";
        if (pilot > 1)
            estimate.problem = "The Gibbs sampler mixes too slowly, as when variables are nearly collinear.";
        if (!estimate.problem && estimate.se <= wanted_se) return estimate;
        double growth = fmax(fmax(1.3 * pow(estimate.se / wanted_se, 2), 2), estimate.problem ? 4 : 0);
        growth = fmin(fmin(growth, MOST_GROWTH), affordable_sweeps(integral->size) / sweeps);
        if (growth < 1.5) return estimate;
        telescope.sweeps = (size_t)(growth * sweeps);
    }
}
