/* Rounds of a run whose chains are spread over a team. The leader holds the whole run, and alone adapts,
 * judges and stores it. Each other rank has a copy in which only its own chains move. */
#include "funnel/team.h"

#include "runtime/sampling/run_state.h"
#include "runtime/support/parallel.h"

#include <stdlib.h>

static const char NO_MEMORY[] = "out of memory", MISMATCH[] = "the ranks disagree about the state of the run";

/* All zero dismisses. */
typedef struct {
    size_t job, round, state_size;
} Order;

static void transfer_state(Run *run, Archive *archive) {
    for (size_t i = 0; i < run->options.chains; i++) {
        chain_transfer(&run->chains[i], archive);
        ARCHIVE(archive, run->recorders[i].reported_rng);
    }
    run->kernel->transfer(run->plan.shared, archive);
}

/* Restoring offers each row to the trace, and to the sink's too if there is one. */
static void transfer_rows(Archive *archive, size_t count, Trace *trace, Trace *pending) {
    size_t size = trace->width * sizeof(double);
    if (!archive_is_restoring(archive)) {
        archive_bytes(archive, trace->rows, count * size);
        return;
    }
    archive->failed |= archive->size - archive->at < count * size;
    for (size_t i = 0; i < count && !archive->failed; i++, archive->at += size) {
        trace_add(trace, archive->source + archive->at);
        if (pending) trace_add(pending, archive->source + archive->at);
    }
}

static void transfer_results(Run *run, RoundJob job, size_t rank, Archive *archive) {
    for (size_t i = rank; i < run->options.chains; i += run->options.team->size) {
        Recorder *recorder = &run->recorders[i];
        chain_transfer(&run->chains[i], archive);
        run->kernel->transfer_chain(run->plan.shared, i, archive);
        if (job == ROUND_START) ARCHIVE(archive, *recorder->start_error);
        if (job != ROUND_SAMPLE) continue;
        ARCHIVE(archive, recorder->reported_rng);
        transfer_rows(archive, run->round, &recorder->rows, run->sink ? &recorder->pending : NULL);
        transfer_rows(archive, run->round, &recorder->points, NULL);
    }
}

typedef struct {
    Run *run;
    RoundJob job;
} Share;

static void advance_own(void *context, size_t index, size_t worker) {
    (void)worker;
    const Share *share = context;
    const funnel_team *team = share->run->options.team;
    run_advance_chain(share->run, share->job, team ? team->rank + index * team->size : index);
}

static void advance_share(Run *run, RoundJob job) {
    const funnel_team *team = run->options.team;
    size_t chains = run->options.chains;
    size_t count = team ? (chains + team->size - 1 - team->rank) / team->size : chains;
    parallel_run(run->options.threads, count, advance_own, &(Share){run, job});
}

static unsigned char *room_for(const funnel_team *team, size_t size) {
    unsigned char *bytes = malloc(size + 1);
    if (!bytes) team->abandon(NO_MEMORY);
    return bytes;
}

/* The others' copies stay current until the kernel adapts, which it does at the end of a window. */
static void give_order(Run *run, RoundJob job) {
    const funnel_team *team = run->options.team;
    Archive state = {0};
    if (job != ROUND_START && job != run->team_can_repeat) transfer_state(run, &state);
    if (state.failed) team->abandon(NO_MEMORY);
    team->broadcast(&(Order){job, run->round, state.at}, sizeof(Order));
    team->broadcast(state.saved, state.at);
    free(state.saved);
    run->team_can_repeat = job == ROUND_SAMPLE || run->schedule.warmup_left > run->round ? job : ROUND_NONE;
}

void run_round(Run *run, RoundJob job) {
    const funnel_team *team = run->options.team;
    if (team) give_order(run, job);
    advance_share(run, job);
    for (size_t rank = 1; team && rank < team->size && rank < run->options.chains; rank++) {
        Archive results = {0};
        team->receive(rank, &results.size, sizeof results.size);
        unsigned char *bytes = room_for(team, results.size);
        team->receive(rank, bytes, results.size);
        results.source = bytes;
        transfer_results(run, job, rank, &results);
        free(bytes);
        if (results.failed || results.at != results.size) team->abandon(MISMATCH);
    }
}

static void prepare_traces(Run *run) {
    const funnel_team *team = run->options.team;
    for (size_t i = team->rank; i < run->options.chains; i += team->size) {
        Trace *traces[] = {&run->recorders[i].rows, &run->recorders[i].points};
        for (int k = 0; k < 2; k++) {
            trace_rewind(traces[k]);
            traces[k]->limit = SIZE_MAX - 1;
            if (!trace_reserve(traces[k], run->round)) team->abandon(NO_MEMORY);
        }
    }
}

static void obey(Run *run, Order order, const unsigned char *bytes) {
    const funnel_team *team = run->options.team;
    Archive state = {.source = bytes, .size = order.state_size}, results = {0};
    if (state.size) transfer_state(run, &state);
    if (state.failed || state.at != state.size) team->abandon(MISMATCH);
    run->round = order.round;
    if (order.job == ROUND_SAMPLE) prepare_traces(run);
    advance_share(run, order.job);
    transfer_results(run, order.job, team->rank, &results);
    if (results.failed) team->abandon(NO_MEMORY);
    team->send(&results.at, sizeof results.at);
    team->send(results.saved, results.at);
    free(results.saved);
}

void funnel_serve_chains(const funnel_density *density, const funnel_sample_options *options) {
    const funnel_team *team = options->team;
    Run *run = NULL;
    for (Order order; team->broadcast(&order, sizeof order), order.job != ROUND_NONE;) {
        unsigned char *bytes = room_for(team, order.state_size);
        team->broadcast(bytes, order.state_size);
        funnel_error error;
        if (!run) run = run_new(density, options, NULL, &error);
        if (!run)
            team->abandon(error.message);
        else if (team->rank < run->options.chains)
            obey(run, order, bytes);
        free(bytes);
    }
    if (run) funnel_fit_free(&run->fit);
}

void funnel_dismiss_chains(const funnel_team *team) {
    team->broadcast(&(Order){0}, sizeof(Order));
}
