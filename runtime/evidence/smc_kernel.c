/* Sequential Monte Carlo as a sampler. All tempering is done at setup, from the seed alone, so a stored run
 * needs no state of ours. Each chain then owns some of the independent populations, which lets R-hat and ESS
 * see the error of tempering. A draw is one of its particles, chosen by weight and moved a little. */
#include "runtime/evidence/smc_kernel.h"

#include "funnel/evidence.h"
#include "runtime/evidence/tempering.h"
#include "runtime/random/variates.h"
#include "runtime/support/error.h"

#include <math.h>
#include <string.h>

static const double WANTED_SE = 0.02, MOST_SECONDS = 3000;

typedef struct {
    Job job;
    size_t chains;
    Schedule schedule;
    SmcRuns runs;
    size_t share;    /* chain c has so many runs, from c * share */
    double *weights; /* of each run, within its chain */
    Worker *workers; /* by chain */
} Smc;

static funnel_status needs(const funnel_sample_options *options, funnel_scale *scale, unsigned *wanted,
                           funnel_error *error) {
    if (options->chains > SMC_FIRST_RUNS)
        return error_set(error, FUNNEL_BAD_USAGE, "smc takes at most %d chains, not %zu", SMC_FIRST_RUNS,
                         options->chains);
    *scale = FUNNEL_UNCONSTRAINED;
    *wanted = FUNNEL_NEEDS_VALUE;
    return FUNNEL_OK;
}

static void temper(Job *job, void *context) {
    Smc *smc = context;
    const Density *density = job->density;
    Sample sample = {0};
    if (!prior_is_drawn_exactly(density)) sample = sample_new(job, 1, 0);
    smc->schedule = schedule_new(job, path_new(job, &sample), MOST_SECONDS);
    const char *problem = estimate_by_smc(job, &smc->schedule, WANTED_SE, &smc->runs).problem;
    if (problem) job_fail(job, FUNNEL_BAD_INPUT, "smc cannot sample this model. %s", problem);
    smc->share = smc->runs.count / smc->chains;
    smc->weights = job_numbers(job, smc->runs.count);
    for (size_t r = 0; r < smc->share * smc->chains; r++)
        smc->weights[r] =
            exp(smc->runs.log_z[r] - log_sum_exp(smc->share, smc->runs.log_z + r / smc->share * smc->share));
    smc->workers = job_new_workers(job, density, smc->chains);
    for (size_t c = 0; c < smc->chains && sample.run.precision && density->sites.count; c++)
        density->sites.set(smc->workers[c].workspace, sample.run.precision, sample.run.shift);
}

static void teardown(void *shared) {
    Smc *smc = shared;
    job_end(&smc->job);
    arena_clear(&smc->job.arena);
}

static funnel_status setup(const funnel_sample_options *options, Chain *chains, Arena *arena,
                           KernelPlan *plan, funnel_error *error) {
    funnel_scale scale;
    unsigned wanted;
    funnel_error cause = {0};
    const Density *density = chains->density;
    if (needs(options, &scale, &wanted, error)) return FUNNEL_BAD_USAGE;
    if (density->variant)
        density = density->variant(density, FUNNEL_NON_CENTRED, FUNNEL_EVIDENCE_NEEDS, &cause);
    if (!density) return error_set(error, cause.status, "%s", cause.message);
    if (!density->parts.tempered || !density->dim)
        return error_set(error, FUNNEL_BAD_USAGE, "smc needs a model with a continuous parameter");
    Smc *smc = ARENA_NEW(arena, Smc, 1);
    *smc = (Smc){{.density = density,
                  .seed = options->seed,
                  .threads = options->threads,
                  .init = options->init,
                  .error = error},
                 .chains = options->chains};
    *plan = (KernelPlan){.shared = smc};
    return job_run(&smc->job, temper, smc);
}

static void step(void *shared, Chain *chain, bool warming_up, double *statistics) {
    (void)warming_up, (void)statistics;
    const Smc *smc = shared;
    const Density *density = smc->job.density;
    const Stage *last = smc->schedule.stages.items + smc->schedule.stages.count - 1;
    Worker *worker = smc->workers + chain->index;
    size_t first = chain->index * smc->share, size = smc->job.size;
    const double *population =
        smc->runs.points[first + variate_category(&chain->rng, smc->share, smc->weights + first)];
    double *point = worker->vectors[WORKER_VECTORS - 1], excess;
    memcpy(point, population + rng_below(&chain->rng, SMC_PARTICLES) * size, size * sizeof *point);
    worker->rng = chain->rng;
    worker->evaluations = 0;
    stage_move(&smc->schedule.path, last, 1, 0, last->moves, worker, point, &excess);
    chain->rng = worker->rng;
    chain->evaluations += worker->evaluations;
    point_round(density, point);
    memcpy(chain->position, point, size * sizeof *point);
    if (density->sites.count) density->sites.to_plain(worker->workspace, point, chain->position);
    chain_evaluate(chain);
}

static void transfer(void *shared, Archive *archive) {
    (void)shared, (void)archive;
}

const Kernel smc_kernel = {
    .needs = needs, .setup = setup, .step = step, .transfer = transfer, .teardown = teardown};
