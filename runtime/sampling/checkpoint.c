/* Handing a run to its sink, and taking it back. */
#include "runtime/sampling/run_state.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>

/* Raise this whenever the saved state changes in layout or meaning. */
enum { STATE_VERSION = 1 };

enum { BLOCK_NUMBERS = 1 << 20 };

/* Each commit stores the whole state, which in a large model is worth many draws. */
enum { BLOCKS_PER_STATE = 2 };

size_t run_block_size(const Run *run) {
    size_t numbers = BLOCK_NUMBERS + BLOCKS_PER_STATE * run->largest_state / sizeof(double);
    return 1 + numbers / (run->options.chains * run->columns.count);
}

static void transfer(Run *run, Archive *archive) {
    const uint64_t shape[] = {STATE_VERSION,     run->options.chains,          run->options.thin,
                              run->density->dim, run->density->discrete_count, run->columns.count};
    uint64_t stored[sizeof shape / sizeof *shape];
    memcpy(stored, shape, sizeof shape);
    ARCHIVE(archive, stored);
    if (memcmp(stored, shape, sizeof shape) != 0) archive->failed = true;
    ARCHIVE(archive, run->schedule);
    for (size_t i = 0; i < run->options.chains; i++) {
        chain_transfer(&run->chains[i], archive);
        ARCHIVE(archive, run->recorders[i].reported_rng);
        trace_transfer(&run->recorders[i].points, archive);
    }
    if (!archive->failed) run->kernel->transfer(run->plan.shared, archive);
}

funnel_status run_commit(Run *run, const funnel_fit *fit, funnel_error *error) {
    Archive archive = {0};
    transfer(run, &archive);
    if (archive.at > run->largest_state) run->largest_state = archive.at;
    for (size_t i = 0; i < run->options.chains; i++) run->chain_table[i] = run->recorders[i].pending.rows;
    Checkpoint checkpoint = {
        .chains = run->options.chains,
        .value_count = run->columns.value_count,
        .column_count = run->columns.count,
        .names = run->columns.names,
        .labels = run->columns.labels,
        .continuous_count = run->columns.continuous_count,
        .is_fixed = run->columns.is_fixed,
        .first = run->committed,
        .count = run->schedule.saved - run->committed,
        .rows = run->chain_table,
        .warmup = run->schedule.warmup_total,
        .gradients = run_evaluations(run),
        .warmup_seconds = run->schedule.warmup_seconds,
        .sample_seconds = run->schedule.sample_seconds,
        .state = archive.saved,
        .state_size = archive.at,
        .fit = fit,
    };
    funnel_status status =
        archive.failed ? error_no_memory(error) : run->sink->commit(run->sink->context, &checkpoint, error);
    free(archive.saved);
    run->committed = run->schedule.saved;
    for (size_t i = 0; i < run->options.chains; i++) trace_rewind(&run->recorders[i].pending);
    return status;
}

static funnel_status read_rows(Run *run, size_t chain, funnel_error *error) {
    Recorder *recorder = &run->recorders[chain];
    size_t saved = run->schedule.saved, block = run_block_size(run), width = run->columns.count;
    if (!trace_reserve(&recorder->pending, block) || !trace_reserve(&recorder->rows, saved))
        return error_no_memory(error);
    for (size_t first = 0; first < saved; first += block) {
        size_t count = saved - first < block ? saved - first : block;
        double *buffer = recorder->pending.rows;
        funnel_status status = run->sink->read(run->sink->context, chain, first, count, buffer, error);
        if (status != FUNNEL_OK) return status;
        for (size_t i = 0; i < count; i++) trace_add(&recorder->rows, buffer + i * width);
    }
    return FUNNEL_OK;
}

funnel_status run_restore(Run *run, funnel_error *error) {
    Archive archive = {.source = run->sink->state, .size = run->sink->state_size};
    transfer(run, &archive);
    if (archive.failed || archive.at != archive.size)
        return error_set(error, FUNNEL_BAD_INPUT,
                         "cannot resume: the saved state is damaged, or is that of another model, other "
                         "options or another version of the sampler");
    run->committed = run->schedule.saved;
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; status == FUNNEL_OK && i < run->options.chains; i++) status = read_rows(run, i, error);
    return status;
}
