/* The main loop: warm up, sample, judge, and perhaps go on or start again. */
#include "runtime/sampling/run_state.h"
#include "runtime/support/error.h"

#include <math.h>
#include <string.h>
#include <time.h>

static const double ROUND_SECONDS = 0.1, COMMIT_SECONDS = 1, MOST_ROUND_GROWTH = 16;

/* Commits take at most about this share of the time, unless draws are waiting. */
static const double COMMIT_SHARE = 0.05;

/* Another attempt multiplies the work done by about this much. */
static const double RETRY_GROWTH = 4;

/* What the clock decides. */
typedef struct {
    double round;
    double next_commit;
    bool stopped;
} Pace;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static void start_chain(Run *run, size_t index) {
    Chain *chain = &run->chains[index];
    funnel_error *error = run->recorders[index].start_error;
    error->status = chain_start(chain, run->options.seed, run->options.init, error);
    if (error->status == FUNNEL_OK && run->kernel->start) run->kernel->start(run->plan.shared, chain);
}

static void warm_chain(Run *run, size_t index) {
    for (size_t i = 0; i < run->round; i++)
        run->kernel->step(run->plan.shared, &run->chains[index], true, run->recorders[index].row);
}

/* A divergence counts even if its iteration is thinned away. */
static void advance_to_draw(const Run *run, Chain *chain, double *row) {
    const Columns *columns = &run->columns;
    double divergent = 0;
    for (size_t i = 0; i < run->options.thin; i++) {
        run->kernel->step(run->plan.shared, chain, false, row + columns->value_count + 1);
        if (columns->divergent && row[columns->divergent] != 0) divergent = row[columns->divergent];
    }
    if (columns->divergent) row[columns->divergent] = divergent;
    row[columns->value_count] = chain->logp;
}

static void write_values(const Run *run, Chain *chain, Recorder *recorder, double *row) {
    const Density *density = run->density;
    const Columns *columns = &run->columns;
    bool keeps_all = columns->value_count == density->value_count;
    double *values = keeps_all ? row : recorder->values;
    if (density->values)
        density->values(chain->workspace, chain->position, &recorder->reported_rng, values);
    else
        memcpy(values, chain->position, density->value_count * sizeof *values);
    for (size_t i = 0; !keeps_all && i < columns->value_count; i++) row[i] = values[columns->sources[i]];
}

static void write_point(const Run *run, const Chain *chain, double *point) {
    size_t dim = run->density->dim;
    memcpy(point, chain->position, dim * sizeof *point);
    if (run->options.sampler)
        memcpy(point + dim, chain->position + dim, run->density->discrete_count * sizeof *point);
    else
        memcpy(point + dim, chain->grad, dim * sizeof *point);
}

static void sample_chain(Run *run, size_t index) {
    Chain *chain = &run->chains[index];
    Recorder *recorder = &run->recorders[index];
    for (size_t i = 0; i < run->round; i++) {
        double *row = trace_offer(&recorder->rows), *point = trace_offer(&recorder->points);
        if (!row) row = recorder->row;
        advance_to_draw(run, chain, row);
        write_values(run, chain, recorder, row);
        if (point) write_point(run, chain, point);
        if (row == recorder->row) trace_note_dropped(&recorder->rows, row);
        if (run->sink) trace_add(&recorder->pending, row);
    }
}

void run_advance_chain(Run *run, RoundJob job, size_t index) {
    (job == ROUND_START ? start_chain : job == ROUND_WARM ? warm_chain : sample_chain)(run, index);
}

static void begin_attempt(Run *run) {
    size_t wanted = run->options.warmup;
    if (run->kernel->adapt)
        run->schedule.warmup_left = run->kernel->adapt(run->plan.shared);
    else
        run->schedule.warmup_left = wanted == FUNNEL_NO_WARMUP ? 0 : wanted ? wanted : run->plan.warmup;
    run->schedule.warmup_done = run->schedule.saved = run->committed = 0;
    run->schedule.goal = run_first_goal(run);
    for (size_t i = 0; i < run->options.chains; i++) {
        trace_rewind(&run->recorders[i].rows);
        trace_rewind(&run->recorders[i].points);
        trace_rewind(&run->recorders[i].pending);
    }
}

static funnel_status begin(Run *run, funnel_error *error) {
    double started = now();
    run_round(run, ROUND_START);
    for (size_t i = 0; i < run->options.chains; i++) {
        const funnel_error *failure = run->recorders[i].start_error;
        if (failure->status != FUNNEL_OK) return error_set(error, failure->status, "%s", failure->message);
    }
    begin_attempt(run);
    run->schedule.warmup_seconds = now() - started;
    return FUNNEL_OK;
}

static funnel_status resume(Run *run, funnel_error *error) {
    funnel_status status = run_restore(run, error);
    if (run->options.draws || run->schedule.goal < FUNNEL_DEFAULT_DRAWS)
        run->schedule.goal = run_first_goal(run);
    return status;
}

static void warm_round(Run *run, size_t most) {
    Schedule *schedule = &run->schedule;
    run->round = smaller(most, schedule->warmup_left);
    run_round(run, ROUND_WARM);
    schedule->warmup_left -= run->round;
    schedule->warmup_done += run->round;
    schedule->warmup_total += run->round;
    if (schedule->warmup_left == 0 && run->kernel->adapt)
        schedule->warmup_left = run->kernel->adapt(run->plan.shared);
}

static funnel_status sample_round(Run *run, size_t most, funnel_error *error) {
    Schedule *schedule = &run->schedule;
    size_t left = schedule->goal - schedule->saved;
    run->round = smaller(smaller(most, left), run_draws_until_look(run));
    if (run->sink) run->round = smaller(run->round, run_block_size(run) - (schedule->saved - run->committed));
    for (size_t i = 0; i < run->options.chains; i++) {
        Recorder *recorder = &run->recorders[i];
        if (!trace_reserve(&recorder->rows, left) || !trace_reserve(&recorder->points, left) ||
            (run->sink && !trace_reserve(&recorder->pending, run->round)))
            return error_set(error, FUNNEL_NO_MEMORY,
                             "no memory for %zu draws of %zu columns in each of %zu chains: keep fewer "
                             "variables, or stream the draws to a run file",
                             schedule->goal, run->columns.count, run->options.chains);
    }
    run_round(run, ROUND_SAMPLE);
    schedule->saved += run->round;
    return FUNNEL_OK;
}

static bool report_progress(const Run *run) {
    const Schedule *schedule = &run->schedule;
    funnel_progress progress = {
        .done = schedule->saved, .planned = schedule->goal, .attempt = schedule->attempt};
    if (schedule->warmup_left) {
        progress.warming_up = true;
        progress.done = schedule->warmup_done;
        progress.planned = schedule->warmup_done + schedule->warmup_left;
        if (!run->options.warmup && progress.planned < run->plan.warmup) progress.planned = run->plan.warmup;
    }
    return run->options.progress(run->options.progress_context, &progress);
}

static funnel_status between_rounds(Run *run, Pace *pace, funnel_error *error) {
    double time = now();
    funnel_status status = FUNNEL_OK;
    if (run->sink &&
        (time >= pace->next_commit || run->schedule.saved - run->committed >= run_block_size(run))) {
        status = run_commit(run, NULL, error);
        pace->next_commit = time + fmax(COMMIT_SECONDS, (now() - time) / COMMIT_SHARE);
    }
    pace->stopped = run->options.progress && !report_progress(run);
    return status;
}

static funnel_status timed_round(Run *run, Pace *pace, funnel_error *error) {
    bool warming_up = run->schedule.warmup_left;
    double started = now();
    funnel_status status = FUNNEL_OK;
    if (warming_up)
        warm_round(run, (size_t)pace->round);
    else
        status = sample_round(run, (size_t)pace->round, error);
    double seconds = now() - started;
    *(warming_up ? &run->schedule.warmup_seconds : &run->schedule.sample_seconds) += seconds;
    pace->round = fmax(1, (double)run->round * fmin(MOST_ROUND_GROWTH, ROUND_SECONDS / seconds));
    return status;
}

static bool starts_again(const Run *run) {
    if (run->options.draws || !run->kernel->retry || run_affordable_growth(run) < RETRY_GROWTH) return false;
    if (run->diagnosis.caution_helps) return run->kernel->retry(run->plan.shared, RETRY_DIVERGED);
    return run_mixes_slowly(run) && run->kernel->retry(run->plan.shared, RETRY_SLOW);
}

/* After a diagnosis at the goal. Returns whether there is more to do. */
static bool go_on(Run *run) {
    if (starts_again(run)) {
        run->schedule.attempt++;
        begin_attempt(run);
        return true;
    }
    run->schedule.goal = run_next_goal(run);
    return run->schedule.goal > run->schedule.saved;
}

static bool is_at_goal(const Run *run) {
    return !run->schedule.warmup_left && run->schedule.saved >= run->schedule.goal;
}

static funnel_status drive(Run *run, Pace *pace, funnel_error *error) {
    for (;;) {
        funnel_status status = is_at_goal(run) ? FUNNEL_OK : between_rounds(run, pace, error);
        if (status != FUNNEL_OK) return status;
        if (pace->stopped || is_at_goal(run)) {
            status = run_diagnose(run, error);
            if (status != FUNNEL_OK || pace->stopped) return status;
            if (!go_on(run)) return FUNNEL_OK;
            pace->round = 1;
        } else {
            bool gives_up;
            status = run_look(run, &gives_up, error);
            if (status != FUNNEL_OK || gives_up) return status;
            status = timed_round(run, pace, error);
            if (status != FUNNEL_OK) return status;
        }
    }
}

funnel_fit *run_chains(const funnel_density *density, const funnel_sample_options *options,
                       const DrawSink *sink, funnel_error *error) {
    Run *run = run_new(density, options, sink, error);
    if (!run) return NULL;
    Pace pace = {.round = 1};
    funnel_status status = sink && sink->state ? resume(run, error) : begin(run, error);
    if (status == FUNNEL_OK) status = drive(run, &pace, error);
    if (status == FUNNEL_OK && !pace.stopped) status = run_seek_modes(run, error);
    if (status == FUNNEL_OK) run_fill_fit(run, !pace.stopped);
    if (status == FUNNEL_OK && sink) status = run_commit(run, &run->fit, error);
    run_release_work(run);
    if (status == FUNNEL_OK) return &run->fit;
    funnel_fit_free(&run->fit);
    return NULL;
}

funnel_fit *funnel_sample(const funnel_density *density, const funnel_sample_options *options,
                          funnel_error *error) {
    return run_chains(density, options, NULL, error);
}
