/* Spreads the columns of a table over threads, a block of neighbours at a time. */
#include "runtime/diagnostics/series.h"
#include "runtime/support/error.h"
#include "runtime/support/parallel.h"

enum {
    BLOCK_COLUMNS = 8,           /* a cache line of each row */
    BLOCK_NUMBERS = 1 << 20,     /* long series are gathered fewer at a time */
    NUMBERS_PER_THREAD = 1 << 15 /* less work does not pay for starting a thread */
};

typedef struct {
    Arena arena;
    Summariser summariser;
    double *series;
} Worker;

typedef struct {
    const funnel_draws *draws;
    size_t block;
    Worker *workers;
    funnel_summary *summaries;
} Job;

static size_t clamp(size_t number, size_t most) {
    return number < 1 ? 1 : number > most ? most : number;
}

static void summarise_block(void *context, size_t index, size_t worker_index) {
    const Job *job = context;
    Worker *worker = &job->workers[worker_index];
    size_t first = index * job->block, count = clamp(job->draws->column_count - first, job->block);
    series_gather(job->draws, first, count, worker->series);
    for (size_t i = 0; i < count; i++)
        job->summaries[first + i] =
            series_summary(&worker->summariser, worker->series + i * worker->summariser.count);
}

funnel_status funnel_summarise(const funnel_draws *draws, size_t threads, funnel_summary *summaries,
                               funnel_error *error) {
    size_t length = draws->chain_count * draws->draw_count;
    if (!draws->column_count) return FUNNEL_OK;
    if (length > UINT32_MAX)
        return error_set(error, FUNNEL_BAD_USAGE, "cannot summarise %zu draws: the limit is %u", length,
                         UINT32_MAX);
    size_t block = clamp(BLOCK_NUMBERS / (length + 1), clamp(draws->column_count, BLOCK_COLUMNS));
    size_t block_count = (draws->column_count + block - 1) / block;
    threads = clamp(threads, clamp(length * draws->column_count / NUMBERS_PER_THREAD, block_count));

    Arena arena = {0};
    Job job = {draws, block, ARENA_NEW(&arena, Worker, threads), summaries};
    size_t ready = 0;
    for (; job.workers && ready < threads; ready++) {
        Worker *worker = &job.workers[ready];
        worker->series = ARENA_NEW(&worker->arena, double, block *length);
        if (!worker->series || !summariser_init(&worker->summariser, draws->chain_count, draws->draw_count,
                                                ready ? &job.workers->summariser : NULL, &worker->arena))
            break;
    }
    if (ready) parallel_run(ready, block_count, summarise_block, &job);
    for (size_t i = 0; job.workers && i < threads; i++) arena_clear(&job.workers[i].arena);
    arena_clear(&arena);
    return ready ? FUNNEL_OK : error_no_memory(error);
}
