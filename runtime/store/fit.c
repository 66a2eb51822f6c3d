/* Summaries and a verdict for stored draws. Some of the sampler's checks need more than the draws, so what it
 * found at the end of the run is never dropped. */
#include "runtime/store/view.h"
#include "runtime/support/error.h"
#include "runtime/support/parallel.h"

#include <string.h>

enum { MOST_NUMBERS = 1 << 27, FEWEST_DRAWS = 128 };

static funnel_status load_rows(funnel_run *run, View *view, funnel_error *error) {
    funnel_run_shape *shape = &view->shape;
    size_t most = MAX(FEWEST_DRAWS, MOST_NUMBERS / (shape->chains * shape->column_count));
    size_t stride = MAX(1, howmany(shape->draws, most));
    view->step *= stride;
    shape->draws = howmany(shape->draws, stride);
    double **rows = ARENA_NEW(&run->fit_arena, double *, shape->chains);
    if (!rows) return error_no_memory(error);
    for (size_t chain = 0; chain < shape->chains; chain++) {
        rows[chain] = ARENA_NEW(&run->fit_arena, double, shape->draws * shape->column_count);
        if (!rows[chain]) return error_no_memory(error);
        funnel_status status = view_read(view, run, chain, 0, shape->draws, rows[chain], error);
        if (status != FUNNEL_OK) return status;
    }
    run->fit = (funnel_fit){.chains = shape->chains,
                            .draws = shape->draws,
                            .value_count = shape->value_count,
                            .column_count = shape->column_count,
                            .names = shape->names,
                            .labels = shape->labels,
                            .rows = (const double *const *)rows,
                            .stride = stride};
    return FUNNEL_OK;
}

static funnel_status judge(funnel_run *run, const funnel_run_shape *shape, size_t threads,
                           funnel_error *error) {
    const double **statistics = ARENA_NEW(&run->fit_arena, const double *, shape->chains);
    if (!statistics) return error_no_memory(error);
    for (size_t chain = 0; chain < shape->chains; chain++)
        statistics[chain] = run->fit.rows[chain] + (shape->draws ? shape->value_count : 0);
    funnel_sample_options options;
    bool sampled = funnel_run_options(run, &options);
    DiagnosisInput input = {
        .values = {.chains = run->fit.rows,
                   .chain_count = shape->chains,
                   .draw_count = shape->draws,
                   .column_count = shape->value_count,
                   .draw_stride = shape->column_count,
                   .column_stride = 1,
                   .names = shape->labels},
        .value_is_fixed = shape->is_fixed,
        .continuous_count = shape->continuous_count,
        .written_program = !sampled || options.sampler,
        .threads = threads ? threads : parallel_core_count(),
    };
    input.statistics = input.values;
    input.statistics.chains = statistics;
    input.statistics.column_count = shape->column_count - shape->value_count;
    input.statistics.names = shape->names + shape->value_count;
    return diagnose(&input, &run->diagnosis, error);
}

static void add_problem(funnel_run *run, const char *prefix, const char *text) {
    funnel_verdict *verdict = &run->fit.verdict;
    for (size_t i = 0; i < verdict->problem_count; i++)
        if (strcmp(verdict->problems[i], text) == 0) return;
    char *problem = arena_format(&run->fit_arena, "%s%s", prefix, text);
    if (problem)
        verdict->problems[verdict->problem_count++] = problem;
    else
        store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
}

static funnel_status give_verdict(funnel_run *run, bool is_whole, funnel_error *error) {
    const funnel_verdict *fresh = &run->diagnosis.verdict;
    funnel_verdict *verdict = &run->fit.verdict;
    const char *stored;
    size_t size;
    store_load_outcome(run, &run->fit, &stored, &size);
    verdict->problems = ARENA_NEW(&run->fit_arena, char *, fresh->problem_count + size + 1);
    if (!verdict->problems) return error_no_memory(error);
    if (!run->fit.complete)
        add_problem(run, "", "The run is not finished. Go on with it by mcmc-run --resume.");
    for (size_t i = 0; !(stored && is_whole) && i < fresh->problem_count; i++)
        add_problem(run, "", fresh->problems[i]);
    for (size_t at = 0; stored && at < size; at += strlen(stored + at) + 1)
        add_problem(run, is_whole ? "" : "In the whole run: ", stored + at);
    verdict->trusted = !verdict->problem_count;
    return store_status(run, error);
}

const funnel_fit *funnel_run_fit(funnel_run *run, const funnel_selection *selection, size_t threads,
                                 funnel_error *error) {
    arena_clear(&run->fit_arena);
    diagnosis_clear(&run->diagnosis);
    View view;
    if (view_init(&view, run, selection, &run->fit_arena, error) != FUNNEL_OK) return NULL;
    bool is_whole = view.shape.draws == run->shape.draws;
    size_t every = view.step;
    if (load_rows(run, &view, error) != FUNNEL_OK || judge(run, &view.shape, threads, error) != FUNNEL_OK ||
        give_verdict(run, is_whole, error) != FUNNEL_OK)
        return NULL;
    run->fit.summaries = run->diagnosis.summaries;
    run->fit.thin *= every;
    return &run->fit;
}
