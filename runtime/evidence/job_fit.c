#include "runtime/evidence/job_fit.h"

#include "runtime/evidence/averages.h"

#include <math.h>

enum { MOST_NUMBERS = 1 << 28 };

double *job_rows(Job *job, const Density *density, size_t draws) {
    if (draws > MOST_NUMBERS / (density->value_count + 1))
        job_fail(job, FUNNEL_BAD_USAGE, "the draws may hold at most %d numbers", MOST_NUMBERS);
    return job_numbers(job, draws * density->value_count);
}

static const char **copy_texts(Job *job, size_t count, const char *const *texts) {
    const char **copies = ARENA_NEW(&job->arena, const char *, count);
    for (size_t i = 0; i < count; i++) copies[i] = arena_format(&job->arena, "%s", texts[i]);
    return copies;
}

funnel_fit job_fit(Job *job, const Density *density, size_t draws, const double *rows, double effective,
                   const char *problem) {
    size_t width = density->value_count;
    const double **chains = arena_copy(&job->arena, &rows, 1, sizeof rows);
    funnel_summary *summaries = ARENA_NEW(&job->arena, funnel_summary, width);
    funnel_draws table = {chains, 1, draws, width, .draw_stride = width, .column_stride = 1};
    if (funnel_summarise(&table, job->threads, summaries, NULL))
        job_fail(job, FUNNEL_NO_MEMORY, "out of memory");
    double loss = 1 + (double)draws / effective;
    for (size_t i = 0; i < width; i++) {
        summaries[i].mcse *= sqrt(loss);
        summaries[i].ess_bulk /= loss;
        summaries[i].ess_tail /= loss;
    }
    return (funnel_fit){
        .chains = 1,
        .draws = draws,
        .value_count = width,
        .column_count = width,
        .names = copy_texts(job, width, density->value_names),
        .labels =
            copy_texts(job, width, density->value_labels ? density->value_labels : density->value_names),
        .rows = chains,
        .stride = 1,
        .summaries = summaries,
        .verdict = {!problem, problem != NULL, arena_copy(&job->arena, &problem, 1, sizeof problem)},
        .complete = true,
        .seed = job->seed,
        .thin = 1,
    };
}

double effective_count(size_t count, const double *log_weights) {
    double log_total = log_sum_exp(count, log_weights), squares = 0;
    for (size_t i = 0; i < count; i++) squares += exp(2 * (log_weights[i] - log_total));
    return isfinite(log_total) ? 1 / squares : 0;
}

size_t *job_resample(Job *job, size_t count, const double *log_weights, size_t draws) {
    size_t *chosen = ARENA_NEW(&job->arena, size_t, draws);
    Rng rng = job_rng(job);
    double log_total = log_sum_exp(count, log_weights), offset = rng_uniform(&rng), reached = 0;
    for (size_t i = 0, next = 0, last = 0; i < draws; i++) {
        for (; reached < ((double)i + offset) / (double)draws && next < count; next++) {
            reached += exp(log_weights[next] - log_total);
            if (log_weights[next] > -INFINITY) last = next;
        }
        size_t place = rng_below(&rng, i + 1);
        chosen[i] = chosen[place];
        chosen[place] = last;
    }
    return chosen;
}
