/* The run file as the sampler's sink. */
#include "runtime/sampling/run.h"
#include "runtime/store/store.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <string.h>

static const char STATE[] = "funnel.state", PROBLEMS[] = "funnel.problems";

static void save_options(funnel_run *run, const funnel_sample_options *options) {
    funnel_run_set_text(run, "funnel.version", FUNNEL_VERSION);
    store_set_count(run, "funnel.chains", options->chains);
    store_set_count(run, "funnel.draws", options->draws);
    store_set_count(run, "funnel.warmup", options->warmup);
    store_set_count(run, "funnel.thin", options->thin);
    store_set_real(run, "funnel.ess", options->ess);
    store_set_count(run, "funnel.seed", options->seed);
    funnel_run_set_text(run, "funnel.sampler", options->sampler);
    funnel_run_set_text(run, "funnel.keep", options->keep);
}

bool funnel_run_options(const funnel_run *run, funnel_sample_options *options) {
    *options = (funnel_sample_options){
        .chains = store_get_count(run, "funnel.chains"),
        .draws = store_get_count(run, "funnel.draws"),
        .warmup = store_get_count(run, "funnel.warmup"),
        .thin = store_get_count(run, "funnel.thin"),
        .ess = store_get_real(run, "funnel.ess"),
        .seed = store_get_count(run, "funnel.seed"),
        .sampler = funnel_run_get(run, "funnel.sampler", NULL),
        .keep = funnel_run_get(run, "funnel.keep", NULL),
    };
    return funnel_run_get(run, STATE, NULL);
}

/* Problems are stored only while the run is finished. */
static void save_outcome(funnel_run *run, const Checkpoint *checkpoint) {
    const funnel_fit *fit = checkpoint->fit;
    bool complete = fit && fit->complete;
    Text problems = {0};
    for (size_t i = 0; complete && i < fit->verdict.problem_count; i++)
        text_add(&problems, "%s%c", fit->verdict.problems[i], '\0');
    if (problems.failed) store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
    funnel_run_set(run, PROBLEMS, !complete ? NULL : problems.chars ? problems.chars : "", problems.length);
    text_clear(&problems);
    store_set_count(run, "funnel.warmup_done", checkpoint->warmup);
    store_set_count(run, "funnel.gradients", checkpoint->gradients);
    store_set_real(run, "funnel.warmup_seconds", checkpoint->warmup_seconds);
    store_set_real(run, "funnel.sample_seconds", checkpoint->sample_seconds);
}

void store_load_outcome(const funnel_run *run, funnel_fit *fit, const char **problems, size_t *size) {
    funnel_sample_options options;
    bool sampled = funnel_run_options(run, &options);
    *problems = funnel_run_get(run, PROBLEMS, size);
    fit->complete = *problems || !sampled;
    fit->seed = options.seed;
    fit->thin = MAX(options.thin, 1);
    fit->warmup = store_get_count(run, "funnel.warmup_done");
    fit->gradients = store_get_count(run, "funnel.gradients");
    fit->seconds.warmup = store_get_real(run, "funnel.warmup_seconds");
    fit->seconds.sample = store_get_real(run, "funnel.sample_seconds");
}

static funnel_status commit(void *context, const Checkpoint *checkpoint, funnel_error *error) {
    funnel_run *run = context;
    if (!funnel_run_get(run, STATE, NULL))
        funnel_run_set_shape(run, &(funnel_run_shape){.chains = checkpoint->chains,
                                                      .value_count = checkpoint->value_count,
                                                      .column_count = checkpoint->column_count,
                                                      .names = checkpoint->names,
                                                      .labels = checkpoint->labels,
                                                      .continuous_count = checkpoint->continuous_count,
                                                      .is_fixed = checkpoint->is_fixed});
    if (run->shape.chains != checkpoint->chains || run->shape.column_count != checkpoint->column_count)
        store_fail_damaged(run, "its columns are not those of its model");
    funnel_run_write(run, checkpoint->first, checkpoint->count, checkpoint->rows);
    funnel_run_set(run, STATE, checkpoint->state, checkpoint->state_size);
    save_outcome(run, checkpoint);
    funnel_status status = funnel_run_commit(run, error);
    if (status != FUNNEL_IO_ERROR || run->is_blank) return status;
    return error_set(
        error, status,
        "%s\nhint: what was saved before is intact; once the cause is put right, go on by --resume",
        run->failure.message);
}

static funnel_status read_back(void *context, size_t chain, size_t first, size_t count, double *rows,
                               funnel_error *error) {
    return funnel_run_read(context, chain, first, count, rows, error);
}

funnel_fit *funnel_run_sample(funnel_run *run, const funnel_density *density,
                              const funnel_sample_options *options, funnel_error *error) {
    funnel_sample_options given = options ? *options : (funnel_sample_options){0}, used;
    if (!funnel_run_options(run, &used)) {
        used = given;
    } else if (given.draws || given.ess != 0) {
        used.draws = given.draws;
        used.ess = given.ess;
    }
    if (run->shape.draws && !funnel_run_get(run, STATE, NULL)) {
        error_set(error, FUNNEL_BAD_INPUT, "%s holds draws but no state of a sampler to go on from",
                  run->path);
        return NULL;
    }
    save_options(run, &used);
    if (store_status(run, error) != FUNNEL_OK) return NULL;
    funnel_run_options(run, &used); /* its text now lasts as long as the run */
    used.init = given.init;
    used.threads = given.threads;
    used.team = given.team;
    used.progress = given.progress;
    used.progress_context = given.progress_context;
    DrawSink sink = {.context = run, .commit = commit, .read = read_back};
    sink.state = funnel_run_get(run, STATE, &sink.state_size);
    return run_chains(density, &used, &sink, error);
}
