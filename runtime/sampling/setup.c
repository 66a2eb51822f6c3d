/* Making and releasing a run. */
#include "runtime/sampling/options.h"
#include "runtime/sampling/run_state.h"
#include "runtime/support/error.h"

#include <math.h>
#include <stdlib.h>

/* Numbers held for all chains together: rows when there is a sink, and points for the score identities. */
enum { STREAMED_ROW_NUMBERS = 1 << 25, POINT_NUMBERS = 1 << 20 };
enum { FEWEST_POINTS = 16, MOST_POINTS = 2000 };

/* Only the rows held are judged, and thinning may halve them. Fewer could not show the ESS that is wanted. */
enum { FEWEST_ROWS = 512, ROWS_PER_EFFECTIVE_DRAW = 5 };

static size_t rows_within(size_t numbers, size_t row_size, size_t fewest, size_t most) {
    size_t rows = numbers / row_size;
    return rows < fewest ? fewest : rows > most ? most : rows;
}

static size_t most_rows(const Run *run) {
    size_t chains = run->options.chains;
    size_t fewest = (size_t)fmax(
        FEWEST_ROWS, ROWS_PER_EFFECTIVE_DRAW * fmax(run->options.ess, DIAGNOSIS_ESS_GOAL) / (double)chains);
    return run->sink ? rows_within(STREAMED_ROW_NUMBERS, chains * run->columns.count, fewest, SIZE_MAX)
                     : SIZE_MAX;
}

static void recorder_init(Recorder *recorder, Run *run, size_t index) {
    const Density *density = run->density;
    size_t chains = run->options.chains, columns = run->columns.count;
    size_t point_size = density->dim + (run->options.sampler ? density->discrete_count : density->dim);
    if (point_size == 0) point_size = 1;
    *recorder = (Recorder){
        .values = ARENA_NEW(&run->work_arena, double, density->value_count + CACHE_LINE_DOUBLES),
        .row = ARENA_NEW(&run->work_arena, double, columns + CACHE_LINE_DOUBLES),
        .rows = trace_empty(columns, most_rows(run)),
        .points = trace_empty(point_size,
                              rows_within(POINT_NUMBERS, chains * point_size, FEWEST_POINTS, MOST_POINTS)),
        .pending = trace_empty(columns, SIZE_MAX),
        .start_error = ARENA_NEW(&run->work_arena, funnel_error, 1),
    };
    recorder->rows.flag = run->columns.divergent;
    rng_init(&recorder->reported_rng, run->options.seed, index, RNG_REPORTED);
}

static funnel_status build(Run *run, funnel_error *error) {
    size_t count = run->options.chains;
    run->fit_rows = ARENA_NEW(&run->fit_arena, double *, count);
    run->chain_table = ARENA_NEW(&run->work_arena, const double *, DIAGNOSED_TABLES *count);
    run->recorders = ARENA_NEW(&run->work_arena, Recorder, count);
    run->chains = ARENA_NEW(&run->work_arena, Chain, count);
    for (size_t i = 0; i < count; i++)
        if (!chain_init(&run->chains[i], run->density, run->options.seed, i, &run->work_arena))
            return error_no_memory(error);
    /* Ranks may share a node, and cannot tell how many of its cores are theirs. */
    for (size_t i = 0; i < count && run->density->use_threads && !run->options.team; i++)
        run->density->use_threads(run->chains[i].workspace, run->options.threads / count);
    funnel_status status =
        run->kernel->setup(&run->options, run->chains, &run->work_arena, &run->plan, error);
    if (status == FUNNEL_OK)
        status =
            columns_init(&run->columns, run->density, run->options.keep, &run->plan, &run->fit_arena, error);
    for (size_t i = 0; status == FUNNEL_OK && i < count; i++) recorder_init(&run->recorders[i], run, i);
    return status;
}

static funnel_status build_guarded(Run *run, funnel_error *error) {
    jmp_buf no_memory;
    run->fit_arena.on_failure = run->work_arena.on_failure = &no_memory;
    funnel_status status;
    if (setjmp(no_memory))
        status = error_no_memory(error);
    else
        status = build(run, error);
    run->fit_arena.on_failure = run->work_arena.on_failure = NULL;
    return status;
}

Run *run_new(const Density *density, const funnel_sample_options *options, const DrawSink *sink,
             funnel_error *error) {
    funnel_sample_options filled;
    if (options_fill(options, &filled, error) != FUNNEL_OK) return NULL;
    Run *run = malloc(sizeof *run);
    if (!run) {
        error_no_memory(error);
        return NULL;
    }
    *run = (Run){.density = density, .options = filled, .sink = sink, .kernel = options_kernel(&filled)};
    if (build_guarded(run, error) == FUNNEL_OK) return run;
    funnel_fit_free(&run->fit);
    return NULL;
}

void run_fill_fit(Run *run, bool complete) {
    const Trace *rows = &run->recorders[0].rows;
    run->fit = (funnel_fit){
        .chains = run->options.chains,
        .draws = rows->count,
        .value_count = run->columns.value_count,
        .column_count = run->columns.count,
        .names = run->columns.names,
        .labels = run->columns.labels,
        .rows = (const double *const *)run->fit_rows,
        .stride = rows->stride,
        .summaries = run->diagnosis.summaries,
        .verdict = run->diagnosis.verdict,
        .complete = complete,
        .seed = run->options.seed,
        .warmup = run->schedule.warmup_total,
        .thin = run->options.thin,
        .gradients = run_evaluations(run),
        .seconds = {run->schedule.warmup_seconds, run->schedule.sample_seconds},
    };
    for (size_t i = 0; i < run->options.chains; i++) {
        run->fit_rows[i] = run->recorders[i].rows.rows;
        run->recorders[i].rows.rows = NULL;
    }
}

void run_release_work(Run *run) {
    if (run->plan.shared && run->kernel->teardown) run->kernel->teardown(run->plan.shared);
    for (size_t i = 0; run->chains && i < run->options.chains; i++) {
        chain_clear(&run->chains[i]);
        trace_clear(&run->recorders[i].rows);
        trace_clear(&run->recorders[i].points);
        trace_clear(&run->recorders[i].pending);
    }
    run->plan.shared = NULL;
    run->chains = NULL;
    arena_clear(&run->work_arena);
}

void funnel_fit_free(funnel_fit *fit) {
    if (!fit) return;
    Run *run = (Run *)fit;
    run_release_work(run);
    for (size_t i = 0; i < fit->chains; i++) free(run->fit_rows[i]);
    diagnosis_clear(&run->diagnosis);
    arena_clear(&run->fit_arena);
    free(run);
}
