/* Semi-modular inference (Carmona and Nicholls, arXiv 2003.06804), by two default samplers. The outer one
 * draws all parameters, with the suspect likelihood raised to the influence. Its trusted parameters are kept,
 * and an inner chain then draws the suspect ones given those, under the whole likelihood.
 *
 * An inner chain that remembers its start has the wrong law. So after both samplers have warmed up, trials
 * double a span of iterations until the end of a span shows no trace of its start. A draw takes four spans.
 */
#include "runtime/cut/cut_kernel.h"

#include "runtime/cut/conditional.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OUTER, INNER, TRIALS, SAMPLING };
enum { TRIAL_DRAWS = 240, LONGEST_SPAN = 256, SPAN_WITHOUT_WARMUP = 4, MOST_STATISTICS = 32 };

static const char DRIFT_NAME[] = "inner_drift__";
static const double TRACE_CHANCE = 0.01; /* of finding a trace where there is none */

/* Of a quantity with mean 0 once the start is forgotten. */
typedef struct {
    double sum, squares;
} Trace;

typedef struct {
    _Alignas(CACHE_LINE) SuspectWorkspace workspace;
    double *kept, *moved, *first_grad;
    Trace *traces; /* each score times its first value, and then the gain in log density */
} Pair;

typedef struct {
    SuspectDensity suspect;
    size_t chain_count, size, divergent; /* the last is a statistic's index */
    bool warms_up;
    Chain *whole, *chains[2];
    KernelPlan plans[2];
    Pair *pairs;
    struct {
        size_t phase, span, begun, needs_tuning[2];
    } progress;
} Cut;

bool cut_is_named(const char *sampler) {
    return !strncmp(sampler, "cut", 3) && (!sampler[3] || sampler[3] == ' ');
}

bool cut_made(const funnel_fit *fit) {
    return fit->column_count && !strcmp(fit->names[fit->column_count - 1], DRIFT_NAME);
}

static funnel_status read_influence(const char *sampler, double *influence, funnel_error *error) {
    const char *text = sampler + 3 + strspn(sampler + 3, " ");
    char *end;
    *influence = strtod_l(text, &end, text_locale());
    if (!end[strspn(end, " ")] && *influence >= 0 && *influence <= 1) return FUNNEL_OK;
    return error_set(error, FUNNEL_BAD_USAGE, "the influence must be a number from 0 to 1, not '%s'", text);
}

static funnel_status needs(const funnel_sample_options *options, funnel_scale *scale, unsigned *wanted,
                           funnel_error *error) {
    double influence;
    funnel_status status = read_influence(options->sampler, &influence, error);
    return status ? status : default_kernel.needs(options, scale, wanted, error);
}

static bool has_inner(const Cut *cut) {
    return cut->suspect.density.dim + cut->suspect.density.discrete_count;
}

static bool make_pair(Cut *cut, size_t i, uint64_t seed, double influence, Arena *arena) {
    const Density *density = cut->whole->density;
    Pair *pair = &cut->pairs[i];
    Chain *outer = &cut->chains[OUTER][i], *inner = &cut->chains[INNER][i];
    suspect_workspace_init(&pair->workspace, &cut->suspect, &cut->whole[i], arena);
    pair->kept = ARENA_NEW(arena, double, cut->size + CACHE_LINE_DOUBLES);
    pair->moved = ARENA_NEW(arena, double, cut->size + CACHE_LINE_DOUBLES);
    pair->first_grad = ARENA_NEW(arena, double, cut->size + CACHE_LINE_DOUBLES);
    pair->traces = ARENA_NEW(arena, Trace, cut->suspect.density.dim + CACHE_LINE_DOUBLES);
    chain_init(inner, &cut->suspect.density, seed, i, arena);
    rng_init(&inner->rng, seed, FUNNEL_MAX_CHAINS + i, RNG_TRANSITIONS);
    inner->workspace = &pair->workspace;
    if (!chain_init(outer, density, seed, i, arena)) return false;
    density->suspect.set_influence(outer->workspace, influence);
    return true;
}

static size_t divergent_index(const KernelPlan *plan) {
    size_t i = 0;
    while (i < plan->statistic_count && strcmp(plan->statistic_names[i], "divergent__") != 0) i++;
    return i;
}

/* The outer sampler's statistics, and then the inner chain's. */
static void plan_statistics(Cut *cut, Arena *arena, KernelPlan *plan) {
    const KernelPlan *outer = &cut->plans[OUTER];
    const char **names = ARENA_NEW(arena, const char *, outer->statistic_count + 3);
    size_t count = 0;
    for (; count < outer->statistic_count; count++) names[count] = outer->statistic_names[count];
    cut->divergent = divergent_index(outer);
    if (cut->divergent == count) names[count++] = "divergent__";
    names[count++] = "inner_steps__";
    names[count++] = DRIFT_NAME;
    plan->statistic_names = names;
    plan->statistic_count = count;
}

static funnel_status setup(const funnel_sample_options *options, Chain *chains, Arena *arena,
                           KernelPlan *plan, funnel_error *error) {
    const Density *density = chains->density;
    double influence;
    funnel_status status = read_influence(options->sampler, &influence, error);
    if (status) return status;
    if (!density->suspect.owns)
        return error_set(error, FUNNEL_BAD_USAGE, "an influence needs a model with a `suspect { .. }` block");
    if (influence == 0 && density->suspect.flat_parameter)
        return error_set(error, FUNNEL_BAD_INPUT, "with no influence, %s needs a proper prior; give it a `~`",
                         density->suspect.flat_parameter);
    Cut *cut = ARENA_NEW(arena, Cut, 1);
    *cut =
        (Cut){.chain_count = options->chains,
              .size = density->dim + density->discrete_count,
              .warms_up = options->warmup != FUNNEL_NO_WARMUP,
              .whole = chains,
              .chains = {ARENA_NEW(arena, Chain, options->chains), ARENA_NEW(arena, Chain, options->chains)},
              .pairs = ARENA_NEW(arena, Pair, options->chains),
              .progress = {.span = 1, .needs_tuning = {true, true}}};
    *plan = (KernelPlan){.shared = cut, .has_own_target = true};
    suspect_density_init(&cut->suspect, density, arena);
    for (size_t i = 0; i < options->chains; i++)
        if (!make_pair(cut, i, options->seed, influence, arena)) return error_no_memory(error);
    for (int k = OUTER; !status && k <= has_inner(cut); k++)
        status = default_kernel.setup(options, cut->chains[k], arena, &cut->plans[k], error);
    plan->warmup = cut->plans[OUTER].warmup + cut->plans[INNER].warmup;
    plan_statistics(cut, arena, plan);
    return status;
}

static void start(void *shared, Chain *whole) {
    Cut *cut = shared;
    Chain *outer = &cut->chains[OUTER][whole->index], *inner = &cut->chains[INNER][whole->index];
    memcpy(outer->position, whole->position, cut->size * sizeof(double));
    suspect_pack(&cut->suspect, whole->position, inner->position);
    chain_evaluate(outer);
    default_kernel.start(cut->plans[OUTER].shared, outer);
}

/* Gives chain `index` the trusted parameters of an outer chain, and its suspect ones too if `afresh` or if
 * its own have become impossible. False, with nothing changed, if those are impossible as well. */
static bool take_trusted(const Cut *cut, size_t index, const Chain *outer, bool afresh) {
    Chain *whole = &cut->whole[index], *inner = &cut->chains[INNER][index];
    const Pair *pair = &cut->pairs[index];
    const DensitySites *sites = &whole->density->sites;
    size_t bytes = cut->size * sizeof(double);
    suspect_unpack(&cut->suspect, inner->position, whole->position);
    memcpy(pair->kept, whole->position, bytes);
    memcpy(pair->moved, outer->position, bytes);
    if (sites->count) {
        sites->to_plain(outer->workspace, outer->position, whole->position);
        sites->from_plain(whole->workspace, whole->position, pair->moved);
    }
    memcpy(whole->position, pair->moved, bytes);
    for (int i = afresh; i < 2; i++) {
        if (i) suspect_pack(&cut->suspect, pair->moved, inner->position);
        chain_evaluate(inner);
        if (chain_is_finite(inner) || !has_inner(cut)) return true;
    }
    memcpy(whole->position, pair->kept, bytes);
    suspect_pack(&cut->suspect, pair->kept, inner->position);
    chain_evaluate(inner);
    return false;
}

/* Returns whether any iteration diverged. */
static bool run_inner(const Cut *cut, Chain *inner, size_t iterations, bool warming_up) {
    const KernelPlan *plan = &cut->plans[INNER];
    size_t divergent = divergent_index(plan);
    double statistics[MOST_STATISTICS] = {0};
    bool diverged = false;
    for (size_t i = 0; i < iterations && has_inner(cut); i++) {
        default_kernel.step(plan->shared, inner, warming_up, statistics);
        diverged |= statistics[divergent] != 0;
    }
    return diverged;
}

static void add_trace(Trace *trace, double value) {
    trace->sum += value;
    trace->squares += value * value;
}

static void run_trial(const Cut *cut, Chain *inner) {
    const Pair *pair = &cut->pairs[inner->index];
    size_t dim = inner->density->dim;
    memcpy(pair->first_grad, inner->grad, dim * sizeof(double));
    run_inner(cut, inner, cut->progress.span, false);
    for (size_t j = 0; j < dim; j++) add_trace(&pair->traces[j], pair->first_grad[j] * inner->grad[j]);
    double logp = inner->logp;
    run_inner(cut, inner, cut->progress.span, false);
    add_trace(&pair->traces[dim], inner->logp - logp);
}

static void draw(const Cut *cut, Chain *whole, Chain *inner, bool possible, double *statistics) {
    size_t half = 2 * cut->progress.span, count = cut->plans[OUTER].statistic_count;
    if (cut->divergent == count) statistics[count++] = 0;
    bool diverged = !possible;
    run_inner(cut, inner, half, false);
    double logp = inner->logp;
    diverged |= run_inner(cut, inner, half, false);
    if (diverged) statistics[cut->divergent] = 1;
    statistics[count] = has_inner(cut) ? 2 * (double)half : 0;
    statistics[count + 1] = has_inner(cut) ? inner->logp - logp : 0;
    whole->logp = inner->logp;
}

static void step(void *shared, Chain *whole, bool warming_up, double *statistics) {
    (void)warming_up;
    const Cut *cut = shared;
    size_t phase = cut->progress.phase;
    Chain *outer = &cut->chains[OUTER][whole->index], *inner = &cut->chains[INNER][whole->index];
    if (phase == INNER)
        run_inner(cut, inner, 1, true);
    else
        default_kernel.step(cut->plans[OUTER].shared, outer, phase == OUTER, statistics);
    if (phase >= TRIALS) {
        bool possible = take_trusted(cut, whole->index, outer, false);
        if (phase == TRIALS)
            run_trial(cut, inner);
        else
            draw(cut, whole, inner, possible, statistics);
    }
    suspect_unpack(&cut->suspect, inner->position, whole->position);
    whole->grad_is_current = false;
    whole->evaluations = outer->evaluations + inner->evaluations;
}

/* Clears the traces. */
static bool start_is_forgotten(const Cut *cut) {
    size_t count = cut->suspect.density.dim + 1;
    double limit = 2 * log((double)count / TRACE_CHANCE);
    bool forgotten = true;
    for (size_t j = 0; j < count; j++) {
        Trace total = {0};
        for (size_t i = 0; i < cut->chain_count; i++) {
            total.sum += cut->pairs[i].traces[j].sum;
            total.squares += cut->pairs[i].traces[j].squares;
            cut->pairs[i].traces[j] = (Trace){0};
        }
        forgotten &= total.sum * total.sum <= limit * total.squares;
    }
    return forgotten;
}

/* The inner chains are tuned together, so they need one target: that of the first outer chain. */
static void start_inner(const Cut *cut) {
    for (size_t i = 0; i < cut->chain_count; i++) {
        take_trusted(cut, i, cut->chains[OUTER], true);
        default_kernel.start(cut->plans[INNER].shared, &cut->chains[INNER][i]);
    }
}

/* The iterations that the present phase goes on for; 0 ends it. */
static size_t continue_phase(Cut *cut, bool begun) {
    size_t phase = cut->progress.phase;
    if (phase != OUTER && !has_inner(cut)) return 0;
    if (phase != TRIALS) {
        if (!cut->progress.needs_tuning[phase]) return 0;
        if (phase == INNER && !begun) start_inner(cut);
        return default_kernel.adapt(cut->plans[phase].shared);
    }
    if (!cut->warms_up) cut->progress.span = SPAN_WITHOUT_WARMUP;
    if (!cut->warms_up || (begun && (start_is_forgotten(cut) || cut->progress.span >= LONGEST_SPAN)))
        return 0;
    if (begun) cut->progress.span *= 2;
    return (TRIAL_DRAWS + cut->chain_count - 1) / cut->chain_count;
}

static size_t adapt(void *shared) {
    Cut *cut = shared;
    for (; cut->progress.phase != SAMPLING; cut->progress.phase++) {
        size_t length = continue_phase(cut, cut->progress.begun);
        cut->progress.begun = length != 0;
        if (length) return length;
    }
    return 0;
}

static bool retry(void *shared, RetryReason reason) {
    Cut *cut = shared;
    bool again = false;
    for (int k = OUTER; k <= has_inner(cut); k++)
        again |= (cut->progress.needs_tuning[k] = default_kernel.retry(cut->plans[k].shared, reason)) != 0;
    if (!again) return false;
    cut->progress.phase = OUTER;
    if (cut->progress.span < LONGEST_SPAN) cut->progress.span *= 2;
    return true;
}

static void transfer(void *shared, Archive *archive) {
    Cut *cut = shared;
    ARCHIVE(archive, cut->progress);
    if (cut->progress.phase > SAMPLING || cut->progress.span > LONGEST_SPAN) archive->failed = true;
    for (int k = OUTER; k <= INNER; k++) {
        for (size_t i = 0; i < cut->chain_count; i++) chain_transfer(&cut->chains[k][i], archive);
        if (k <= has_inner(cut)) default_kernel.transfer(cut->plans[k].shared, archive);
    }
    for (size_t i = 0; i < cut->chain_count; i++)
        ARCHIVE_ARRAY(archive, cut->pairs[i].traces, cut->suspect.density.dim + 1);
}

static void teardown(void *shared) {
    Cut *cut = shared;
    for (size_t i = 0; i < cut->chain_count; i++) chain_clear(&cut->chains[OUTER][i]);
}

const Kernel cut_kernel = {.needs = needs,
                           .setup = setup,
                           .start = start,
                           .step = step,
                           .adapt = adapt,
                           .retry = retry,
                           .transfer = transfer,
                           .teardown = teardown};
