/* The default sampler as a kernel. */
#include "runtime/sampling/kernel.h"

#include "runtime/hamiltonian/step_size.h"
#include "runtime/sampling/discrete.h"
#include "runtime/support/error.h"
#include "runtime/warmup/sampler.h"

enum { ACCEPTANCE, STEP_SIZE, DEPTH, GRADIENTS, DIVERGENT, SATURATED, ENERGY, STATISTIC_COUNT };

static const char *const STATISTIC_NAMES[STATISTIC_COUNT] = {
    [ACCEPTANCE] = "accept_stat__", [STEP_SIZE] = "stepsize__",  [DEPTH] = "treedepth__",
    [GRADIENTS] = "n_leapfrog__",   [DIVERGENT] = "divergent__", [SATURATED] = "saturated__",
    [ENERGY] = "energy__",
};

enum { TYPICAL_WARMUP = 100 };
static const double FIRST_SLICE_WIDTH = 4;

/* Each degree of caution adds halvings, and divides the tolerance and the inaccuracy that is aimed at. */
enum { USUAL_HALVINGS = 10, HALVINGS_PER_CAUTION = 2 };
static const double TOLERANCE = 2.5, INACCURACY = 0.15;

/* Step sizes and numbers of steps vary by these shares, so that no orbit resonates with the target. */
static const double STEP_JITTER = 0.15, LENGTH_JITTER = 0.3;

/* Where the density is stiffer than usual, a long fixed orbit may be rejected time after time. NUTS, which
 * can stop part of the way, takes a share of the turns to free the chain. */
enum { SAFE_FIXED_STEPS = 3 };
static const double NUTS_SHARE = 0.125;

static funnel_status needs(const funnel_sample_options *options, funnel_scale *scale, unsigned *wanted,
                           funnel_error *error) {
    (void)options, (void)error;
    *scale = FUNNEL_NON_CENTRED;
    *wanted = FUNNEL_NEEDS_GRADIENT;
    return FUNNEL_OK;
}

static void walker_init(Walker *walker, Chain *chain, Arena *arena) {
    const Density *density = chain->density;
    orbits_init(&walker->orbits, chain, arena);
    scout_init(&walker->scout, density->dim, arena);
    climb_init(&walker->climb, density->dim, arena);
    walker->step_size = FIRST_STEP_SIZE;
    walker->slice_widths = (double *)lanes_new(arena, density->discrete_count);
    for (size_t i = 0; i < density->discrete_count; i++) walker->slice_widths[i] = FIRST_SLICE_WIDTH;
}

static funnel_status setup(const funnel_sample_options *options, Chain *chains, Arena *arena,
                           KernelPlan *plan, funnel_error *error) {
    const Density *density = chains->density;
    if (density->dim && !density->logp_grad)
        return error_set(error, FUNNEL_BAD_USAGE, "the default sampler needs a density with a gradient");
    Sampler *sampler = ARENA_NEW(arena, Sampler, 1);
    *sampler = (Sampler){
        .density = density,
        .chains = chains,
        .walkers = ARENA_NEW(arena, Walker, options->chains),
        .chain_count = options->chains,
        .warmup = options->warmup,
        .costs = costs_of(density),
        .tuning = {.repeats = 1},
    };
    for (size_t i = 0; i < options->chains; i++) walker_init(&sampler->walkers[i], &chains[i], arena);
    size_t most_rank = costs_most_rank(density->dim);
    metric_init(&sampler->metric, density->dim, most_rank, arena);
    metric_init(&sampler->spare_metric, density->dim, most_rank, arena);
    sites_init(&sampler->sites, density, options->chains, arena);
    window_init(&sampler->window, density, options->chains, most_rank, arena);
    metric_fit_init(&sampler->fit, &sampler->window, most_rank, arena);
    *plan = (KernelPlan){
        .shared = sampler,
        .statistic_count = density->dim ? STATISTIC_COUNT : 0,
        .statistic_names = STATISTIC_NAMES,
        .warmup = TYPICAL_WARMUP,
    };
    return FUNNEL_OK;
}

static void start(void *shared, Chain *chain) {
    Sampler *sampler = shared;
    Walker *walker = &sampler->walkers[chain->index];
    if (!sampler->density->dim || sampler->warmup == FUNNEL_NO_WARMUP) return;
    scout_start(&walker->scout, chain);
    climb_to_bulk(&walker->climb, &walker->scout, chain);
}

static double jitter(Rng *rng, double share) {
    return 1 + share * (2 * rng_uniform(rng) - 1);
}

static Transition move(const Sampler *sampler, Walker *walker, Rng *rng) {
    const Tuning *tuning = &sampler->tuning;
    Integrator *integrator = &walker->orbits.integrator;
    bool settling = tuning->stage == STAGE_SETTLE;
    integrator->metric = settling ? &walker->scout.metric : &sampler->metric;
    integrator->step_size = walker->step_size * jitter(rng, STEP_JITTER);
    integrator->most_halvings = settling ? 0 : USUAL_HALVINGS + HALVINGS_PER_CAUTION * tuning->caution;
    integrator->tolerance = TOLERANCE / (1 + (double)tuning->caution);
    if (!tuning->steps || (tuning->steps > SAFE_FIXED_STEPS && rng_uniform(rng) < NUTS_SHARE))
        return nuts_transition(&walker->orbits, tuning->depth);
    return fixed_transition(&walker->orbits,
                            (size_t)((double)tuning->steps * jitter(rng, LENGTH_JITTER) + 0.5));
}

static void tune(const Tuning *tuning, Walker *walker, const Chain *chain, const Transition *transition) {
    Tally *tally = &walker->tally;
    tally->transitions++;
    tally->divergences += transition->divergent;
    tally->saturations += transition->saturated;
    tally->roughness += (1 - transition->accuracy) / (walker->step_size * walker->step_size);
    tally->travel += (double)transition->jump * 2 * atan(walker->orbits.integrator.step_size / 2);
    if (tuning->stage == STAGE_SETTLE) {
        walker->step_size = settle_step_size(walker->step_size, transition->acceptance);
        scout_update(&walker->scout, chain);
    } else if (tuning->stage != STAGE_TRIAL) {
        double target = 1 - INACCURACY / (1 + 2 * (double)tuning->caution);
        double gain =
            tuning->stage == STAGE_LEARN ? pow(tally->transitions + 1, -0.7) : 1 / (tally->transitions + 4);
        walker->step_size = step_size_update(walker->step_size, transition->accuracy, target, gain);
    }
}

static void step(void *shared, Chain *chain, bool warming_up, double *statistics) {
    const Sampler *sampler = shared;
    const Tuning *tuning = &sampler->tuning;
    Walker *walker = &sampler->walkers[chain->index];
    uint64_t evaluations = chain->evaluations;
    Transition last = {0};
    double acceptance = 0, divergences = 0, saturations = 0;
    for (size_t i = 0; i < tuning->repeats; i++) {
        if (sampler->density->discrete_count) discrete_sweep(chain, walker->slice_widths, warming_up);
        if (!sampler->density->dim) return;
        last = move(sampler, walker, &chain->rng);
        if (warming_up) tune(tuning, walker, chain, &last);
        acceptance += last.acceptance;
        divergences += last.divergent;
        saturations += last.saturated;
    }
    statistics[ACCEPTANCE] = acceptance / (double)tuning->repeats;
    statistics[STEP_SIZE] = walker->step_size;
    statistics[DEPTH] = last.depth;
    statistics[GRADIENTS] = (double)(chain->evaluations - evaluations);
    statistics[DIVERGENT] = divergences > 0;
    statistics[SATURATED] = 2 * saturations > (double)tuning->repeats;
    statistics[ENERGY] = last.energy;
    if (!warming_up) return;
    walker->tally.evaluations += statistics[GRADIENTS];
    window_record(&sampler->window, chain, sampler->sites.count && tuning->stage <= STAGE_LEARN);
}

/* In many dimensions, small misfits add up to a large loss. */
static bool is_rough(const void *shared) {
    const Sampler *sampler = shared;
    return !(sampler->tuning.quality.loss < 2 + 0.5 * (double)sampler->density->dim);
}

static void transfer_chain(void *shared, size_t index, Archive *archive) {
    Sampler *sampler = shared;
    Walker *walker = &sampler->walkers[index];
    trace_transfer(sampler->window.traces[index], archive);
    if (sampler->tuning.stage <= STAGE_SETTLE) scout_transfer(&walker->scout, archive);
    ARCHIVE(archive, walker->step_size);
    ARCHIVE(archive, walker->tally);
    ARCHIVE_ARRAY(archive, walker->slice_widths, sampler->density->discrete_count);
}

/* A damaged state must not set the length of a loop. A trial's orbit may be a few times that of NUTS. */
static bool is_sound(const Tuning *tuning, const Metric *metric) {
    size_t most_steps = (size_t)16 << NUTS_MOST_DEPTH;
    return tuning->stage <= STAGE_SAMPLE && tuning->rank <= metric->most_rank && tuning->repeats >= 1 &&
           tuning->repeats <= MOST_REPEATS && tuning->caution <= MOST_CAUTION &&
           tuning->depth <= NUTS_MOST_DEPTH && tuning->steps <= most_steps &&
           tuning->best.steps <= most_steps;
}

static void transfer(void *shared, Archive *archive) {
    Sampler *sampler = shared;
    ARCHIVE(archive, sampler->tuning);
    if (!is_sound(&sampler->tuning, &sampler->metric)) archive->failed = true;
    metric_transfer(&sampler->metric, archive);
    sites_transfer(&sampler->sites, sampler->chains, sampler->chain_count, archive);
    for (size_t i = 0; i < sampler->chain_count; i++) transfer_chain(sampler, i, archive);
    if (!window_is_even(&sampler->window)) archive->failed = true;
}

const Kernel default_kernel = {
    .needs = needs,
    .setup = setup,
    .start = start,
    .step = step,
    .adapt = schedule_next_window,
    .retry = schedule_retry,
    .is_rough = is_rough,
    .seek_modes = modes_seek,
    .transfer = transfer,
    .transfer_chain = transfer_chain,
};
