#include "runtime/evidence/job.h"

#include "runtime/support/error.h"
#include "runtime/support/parallel.h"
#include "runtime/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 64, MOST_BLOCKS = 64, OUT_OF_MEMORY = 1, FAILED };

static const double LEAST_NANOSECONDS = 100; /* an evaluation with the estimator's own work */

Worker *job_new_workers(Job *job, const Density *density, size_t count) {
    Worker *workers = ARENA_NEW(&job->arena, Worker, count);
    for (Worker *worker = workers; worker < workers + count; worker++) {
        size_t padded = density->dim + density->discrete_count + density->value_count +
                        ARENA_LARGE_ALIGNMENT / sizeof(double);
        worker->density = density;
        worker->position = job_numbers(job, padded);
        for (size_t i = 0; i < WORKER_VECTORS; i++) worker->vectors[i] = job_numbers(job, padded);
        LIST_PUSH(&job->arena, job->all_workers, worker);
        worker->workspace = density->workspace_new(density);
        if (!worker->workspace) job_fail(job, FUNNEL_NO_MEMORY, "out of memory");
    }
    return workers;
}

static bool run_guarded(Job *job, void (*body)(Job *, void *), void *context, jmp_buf *escape) {
    job->arena.on_failure = escape;
    switch (setjmp(*escape)) {
    case 0:
        job->workers = job_new_workers(job, job->density, job->threads);
        body(job, context);
        return true;
    case OUT_OF_MEMORY: error_no_memory(job->error); return false;
    default: return false;
    }
}

funnel_status job_run(Job *job, void (*body)(Job *job, void *context), void *context) {
    funnel_error error = {0}, *callers = job->error;
    job->error = &error;
    job->size = job->density->dim + job->density->discrete_count;
    if (!job->threads) job->threads = parallel_core_count();
    if (job->threads > MOST_THREADS) job->threads = MOST_THREADS;
    jmp_buf escape;
    bool done = run_guarded(job, body, context, &escape);
    job->arena.on_failure = NULL;
    job->error = callers;
    if (job->held) job->release(job->held);
    return done ? FUNNEL_OK : error_set(callers, error.status, "%s", error.message);
}

void job_end(Job *job) {
    LIST_EACH (worker, job->all_workers) {
        if ((*worker)->workspace) (*worker)->density->workspace_free((*worker)->workspace);
    }
}

typedef struct {
    Arena arena;
    max_align_t result[];
} Product;

typedef struct {
    void (*body)(Job *job, void *context, void *result);
    void *context, *result;
} Production;

static void produce(Job *job, void *context) {
    const Production *production = context;
    production->body(job, production->context, production->result);
}

void *job_produce(Job *job, size_t result_size, void (*body)(Job *job, void *context, void *result),
                  void *context) {
    Product *product = calloc(1, sizeof *product + result_size);
    if (!product) {
        error_no_memory(job->error);
        return NULL;
    }
    funnel_status status = job_run(job, produce, &(Production){body, context, product->result});
    job_end(job);
    product->arena = job->arena;
    if (status == FUNNEL_OK) return product->result;
    job_free_result(product->result);
    return NULL;
}

void job_free_result(void *result) {
    if (!result) return;
    Product *product = (Product *)((char *)result - offsetof(Product, result));
    arena_clear(&product->arena);
    free(product);
}

void job_fail(Job *job, funnel_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(job->error->message, sizeof job->error->message, format, arguments);
    va_end(arguments);
    job->error->status = status;
    longjmp(*job->arena.on_failure, FAILED);
}

Rng job_rng(Job *job) {
    Rng rng;
    rng_init(&rng, job->seed, job->streams++, RNG_EVIDENCE);
    return rng;
}

typedef struct {
    Job *job;
    size_t count, blocks;
    JobTask *task;
    void *context;
} Batch;

static void run_block(void *context, size_t block, size_t thread) {
    const Batch *batch = context;
    Worker *worker = batch->job->workers + thread;
    rng_init(&worker->rng, batch->job->seed, batch->job->streams + block, RNG_EVIDENCE);
    for (size_t i = batch->count * block / batch->blocks; i < batch->count * (block + 1) / batch->blocks; i++)
        batch->task(batch->context, worker, i);
}

void job_each(Job *job, size_t count, JobTask *task, void *context) {
    Batch batch = {job, count, count < MOST_BLOCKS ? count : MOST_BLOCKS, task, context};
    parallel_run(job->threads, batch.blocks, run_block, &batch);
    job->streams += batch.blocks;
}

void job_set_sites(Job *job, const double *precision, const double *shift) {
    const DensitySites *sites = &job->density->sites;
    if (!sites->count) return;
    if (!precision) precision = shift = job_numbers(job, sites->count);
    for (size_t i = 0; i < job->threads; i++) sites->set(job->workers[i].workspace, precision, shift);
}

uint64_t job_evaluations(const Job *job) {
    uint64_t total = job->sampler_evaluations;
    for (size_t i = 0; i < job->threads; i++) total += job->workers[i].evaluations;
    return total;
}

double job_evaluations_in(const Job *job, double seconds) {
    return 1e9 * seconds / (LEAST_NANOSECONDS + job->density->gradient_cost);
}

void point_spread(const Density *density, Rng *rng, double *position) {
    /* The factor keeps a sum from rounding up to the next whole number. */
    for (size_t i = 0; i < density->discrete_count; i++)
        position[density->dim + i] += rng_uniform(rng) * (1 - 1e-7);
}

bool point_round(const Density *density, double *point) {
    for (size_t i = 0; i < density->discrete_count; i++) {
        double whole = point[density->dim + i] = floor(point[density->dim + i]);
        if (!(isfinite(whole) && whole >= density->discrete_lower[i] && whole <= density->discrete_upper[i]))
            return false;
    }
    return true;
}

double worker_evaluate(Worker *worker, const double *point, double weight, double *log_likelihood,
                       double *grad) {
    const Density *density = worker->density;
    *log_likelihood = -INFINITY;
    if (density->discrete_count) {
        point = memcpy(worker->position, point, (density->dim + density->discrete_count) * sizeof *point);
        if (grad) memset(grad + density->dim, 0, density->discrete_count * sizeof *grad);
        if (!point_round(density, worker->position)) return -INFINITY;
    }
    worker->evaluations++;
    double value = density->parts.tempered(worker->workspace, point, weight, log_likelihood, grad);
    if (!isfinite(*log_likelihood)) *log_likelihood = -INFINITY;
    return isfinite(value) ? value : -INFINITY;
}
