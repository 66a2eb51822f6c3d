/* Hands the draws so far to the diagnostics. */
#include "runtime/sampling/run_state.h"

#include "runtime/support/error.h"

/* Columns first .. first + count - 1 of every chain's rows or points. */
static funnel_draws view(Run *run, size_t table, bool of_points, size_t first, size_t count,
                         const char *const *names) {
    const double **chains = run->chain_table + table * run->options.chains;
    const Trace *trace = NULL;
    funnel_draws draws = {
        .chains = chains, .chain_count = run->options.chains, .column_count = count, .names = names};
    for (size_t i = 0; i < run->options.chains; i++) {
        trace = of_points ? &run->recorders[i].points : &run->recorders[i].rows;
        chains[i] = trace->rows ? trace->rows + first : NULL;
        draws.draw_count = trace->count;
        draws.draw_stride = trace->width;
    }
    draws.column_stride = 1;
    return draws;
}

funnel_status run_diagnose(Run *run, funnel_error *error) {
    const Density *density = run->density;
    const Columns *columns = &run->columns;
    size_t values = columns->value_count, dim = density->dim;
    DiagnosisInput input = {
        .values = view(run, 0, false, 0, values, columns->labels),
        .value_is_fixed = columns->is_fixed,
        .continuous_count = columns->continuous_count,
        .statistics = view(run, 1, false, values, columns->count - values, columns->names + values),
        .density = density,
        .wanted_ess = run->options.ess,
        .threads = run->options.threads,
    };
    if (!run->options.sampler) {
        input.positions = view(run, 2, true, 0, dim, density->coordinate_names);
        input.scores = view(run, 3, true, dim, dim, density->coordinate_names);
    } else if (!run->plan.has_own_target) {
        input.written_program = true;
        input.positions = view(run, 2, true, 0, dim + density->discrete_count, density->coordinate_names);
        if (density->variant)
            input.density = density->variant(density, FUNNEL_NON_CENTRED, FUNNEL_NEEDS_GRADIENT, error);
        if (!input.density) return error ? error->status : FUNNEL_NO_MEMORY;
    }
    diagnosis_clear(&run->diagnosis);
    return diagnose(&input, &run->diagnosis, error);
}

static double mean_logp(const Run *run) {
    double sum = 0;
    for (size_t i = 0; i < run->options.chains; i++) {
        const Trace *rows = &run->recorders[i].rows;
        for (size_t draw = 0; draw < rows->count; draw++)
            sum += rows->rows[draw * rows->width + run->columns.value_count];
    }
    return sum / (double)(run->options.chains * run->recorders[0].rows.count);
}

funnel_status run_seek_modes(Run *run, funnel_error *error) {
    if (!run->diagnosis.verdict.trusted || !run->kernel->seek_modes) return FUNNEL_OK;
    size_t dim = run->density->dim;
    ModeSearch search = {.positions = view(run, 2, true, 0, dim, NULL),
                         .scores = view(run, 3, true, dim, dim, NULL),
                         .mean_logp = mean_logp(run),
                         .draws = run->schedule.saved,
                         .threads = run->options.threads,
                         .seed = run->options.seed};
    funnel_status status = run->kernel->seek_modes(run->plan.shared, &search, error);
    run->search_evaluations = search.evaluations;
    if (status != FUNNEL_OK || search.found.gap == 0) return status;
    return diagnosis_add_missed_mode(&run->diagnosis, run->density->coordinate_names[search.found.coordinate],
                                     error);
}
