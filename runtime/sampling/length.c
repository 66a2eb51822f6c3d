/* Judging the draws so far, and deciding how long a run goes on. */
#include "runtime/sampling/run_state.h"

#include <math.h>

/* An automatic run ends at this many times its first goal, or sooner if its rows would pass the limit. */
enum { LONGEST_RUN = 32, MOST_ROW_NUMBERS = 1 << 28 };

/* The default sampler also ends near this many gradients for each iteration of its first goal. */
static const double MOST_GRADIENTS = 25000;

/* An extension ends at a round number. */
static const double GOAL_UNIT = 100;

/* Half of what the verdict asks for, since a small ESS is a rough figure. */
static const double SHORT_ESS_PER_CHAIN = 50;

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
        .written_program = run->options.sampler,
        .wanted_ess = run->options.ess,
        .threads = run->options.threads,
    };
    if (run->options.sampler) {
        input.positions = view(run, 2, true, 0, dim + density->discrete_count, density->coordinate_names);
        input.density = density;
        if (density->variant)
            input.density = density->variant(density, FUNNEL_NON_CENTRED, FUNNEL_NEEDS_GRADIENT, error);
        if (!input.density) return error ? error->status : FUNNEL_NO_MEMORY;
    } else {
        input.positions = view(run, 2, true, 0, dim, density->coordinate_names);
        input.density = density;
        input.scores = view(run, 3, true, dim, dim, density->coordinate_names);
    }
    if (run->plan.has_own_target) {
        input.positions = input.scores = (funnel_draws){0};
        input.written_program = false;
    }
    diagnosis_clear(&run->diagnosis);
    return diagnose(&input, &run->diagnosis, error);
}

static double round_up(double draws) {
    return GOAL_UNIT * ceil(draws / GOAL_UNIT);
}

size_t run_first_goal(const Run *run) {
    if (run->options.draws) return run->options.draws;
    return (size_t)fmax(FUNNEL_DEFAULT_DRAWS, round_up(run->options.ess / (double)run->options.chains));
}

/* Whether some parameter would still have too few effective draws if the run grew by this factor. */
static bool falls_short(const Run *run, double growth) {
    for (size_t i = 0; i < run->columns.continuous_count; i++)
        if (run->diagnosis.summaries[i].ess_bulk * growth < SHORT_ESS_PER_CHAIN * (double)run->options.chains)
            return true;
    return false;
}

double run_affordable_growth(const Run *run) {
    if (run->options.sampler) return INFINITY;
    double spent = 0;
    for (size_t i = 0; i < run->options.chains; i++) spent += (double)run->chains[i].evaluations;
    return MOST_GRADIENTS * (double)(run->options.chains * run->options.thin) * (double)run_first_goal(run) /
           spent;
}

bool run_mixes_slowly(const Run *run) {
    return falls_short(run, 1);
}

size_t run_next_goal(const Run *run) {
    const Trace *rows = &run->recorders[0].rows;
    double saved = (double)run->schedule.saved, factor = run->diagnosis.length_factor;
    double cap = LONGEST_RUN * (double)run_first_goal(run);
    cap = fmin(cap, floor(saved * run_affordable_growth(run)));
    if (!run->sink) cap = fmin(cap, floor(MOST_ROW_NUMBERS / (double)(run->options.chains * rows->width)));
    if (run->options.draws || !run->diagnosis.more_draws_help || falls_short(run, cap / saved))
        return run->schedule.saved;
    double goal = round_up(saved * factor);
    return (size_t)fmax(saved, fmin(goal, cap));
}
