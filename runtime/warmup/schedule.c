/* Decides, between windows of warm-up, what to fit and what to do next. */
#include "funnel/sample.h"
#include "runtime/hamiltonian/step_size.h"
#include "runtime/warmup/knob.h"
#include "runtime/warmup/sampler.h"

#include <string.h>

enum { USUAL_DEPTH = 10, RUNAWAY_WINDOWS = 3 };
enum { MOST_CAUTION = 2, MOST_SETTLE_WINDOWS = 30, MOST_LEARN_WINDOWS = 6, DISCRETE_WARMUP = 200 };

/* Iterations for each chain that give this many draws in all. */
static size_t length_for(const Sampler *sampler, size_t draws) {
    size_t length = (draws + sampler->chain_count - 1) / sampler->chain_count;
    return length < 10 ? 10 : length;
}

static Tally total_tally(const Sampler *sampler) {
    Tally total = {0};
    for (size_t i = 0; i < sampler->chain_count; i++) {
        const Tally *tally = &sampler->walkers[i].tally;
        total.transitions += tally->transitions;
        total.evaluations += tally->evaluations;
        total.steps += tally->steps;
        total.halved_steps += tally->halved_steps;
        total.divergences += tally->divergences;
        total.saturations += tally->saturations;
        total.roughness += tally->roughness;
        total.travel += tally->travel;
    }
    return total;
}

static double mean_step_size(const Sampler *sampler) {
    double sum = 0;
    for (size_t i = 0; i < sampler->chain_count; i++) sum += log(sampler->walkers[i].step_size);
    return exp(sum / (double)sampler->chain_count);
}

static void share_step_size(Sampler *sampler, double step_size) {
    for (size_t i = 0; i < sampler->chain_count; i++) sampler->walkers[i].step_size = step_size;
}

static double step_cost(const Sampler *sampler) {
    return sampler->costs.step + metric_cost(sampler->metric.dim, sampler->metric.rank);
}

/* A short window seldom visits the tails, which mix the more slowly the less Gaussian the target is. */
static double tail_correlation(const Sampler *sampler) {
    return fmin(knob("TAILMAX", 0.6), 1 - pow(sampler->tuning.quality.widest, -knob("TAILPOW", 7)));
}

static Mixing measure_mixing(const Sampler *sampler) {
    Tally total = total_tally(sampler);
    double correlation = window_length(&sampler->window) < 4 ? 0 : window_correlation(&sampler->window);
    double least = 1 - (1 - tail_correlation(sampler)) * (sampler->tuning.steps ? 0.95 : 0.75);
    return (Mixing){
        .cost = sampler->costs.transition + step_cost(sampler) * total.evaluations / total.transitions,
        .correlation = fmax(least, pow(correlation, 1 / (double)sampler->tuning.repeats)),
    };
}

static double best_efficiency(const Sampler *sampler, Mixing mixing) {
    return costs_efficiency(&sampler->costs, mixing, costs_best_repeats(&sampler->costs, mixing));
}

/* Whether some chain's log density rose over the window by more than it wanders at equilibrium. */
static bool is_climbing(const Sampler *sampler) {
    const Window *window = &sampler->window;
    for (size_t i = 0; i < window->chains; i++) {
        double rise = sampler->chains[i].logp - *window_at(window, i, 0, WINDOW_LOGP);
        if (rise > 4 + 3 * sqrt((double)window->dim)) return true;
    }
    return false;
}

static void enter(Sampler *sampler, Stage stage) {
    sampler->tuning.stage = stage;
    sampler->tuning.windows = sampler->tuning.calm_windows = 0;
}

static void refit_metric(Sampler *sampler) {
    MetricQuality quality =
        metric_fit(&sampler->fit, &sampler->window, sampler->costs.step, &sampler->metric);
    sampler->tuning.quality = quality;
    share_step_size(sampler, fmax(mean_step_size(sampler), pow(1 + 4 * quality.loss, -0.25)));
    TRACE("   fit: rank %zu/%zu loss %.3g widest %.3g\n", sampler->metric.rank, sampler->metric.most_rank,
          quality.loss, quality.widest);
}

/* A chain caught where there is next to no mass goes on from where the best chain is. */
static void rescue_strays(Sampler *sampler) {
    const Density *density = sampler->density;
    size_t best = 0;
    double most = -INFINITY;
    for (size_t i = 0; i < sampler->chain_count; i++) {
        double log_mass = scout_log_mass(&sampler->walkers[i].scout, &sampler->chains[i]);
        if (log_mass > most) most = log_mass, best = i;
    }
    for (size_t i = 0; i < sampler->chain_count; i++) {
        Chain *chain = &sampler->chains[i];
        Walker *walker = &sampler->walkers[i];
        if (scout_log_mass(&walker->scout, chain) >= most - 50 - 2 * (double)density->dim) continue;
        TRACE("   rescue %zu\n", i);
        memcpy(chain->position, sampler->chains[best].position,
               (density->dim + density->discrete_count) * sizeof(double));
        memcpy(walker->scout.metric.outer, sampler->walkers[best].scout.metric.outer,
               density->dim * sizeof(double));
        walker->step_size = sampler->walkers[best].step_size;
        chain_evaluate(chain);
        scout_restart(&walker->scout, chain);
        sampler->tuning.calm_windows = 0;
    }
}

static void after_settling(Sampler *sampler, bool must_end) {
    Tuning *tuning = &sampler->tuning;
    tuning->calm_windows = is_climbing(sampler) ? 0 : tuning->calm_windows + 1;
    if (tuning->windows >= MOST_SETTLE_WINDOWS) must_end = true;
    if (tuning->calm_windows || tuning->windows % 8 == 0) rescue_strays(sampler);
    if (!must_end && tuning->calm_windows < (sampler->sites.count ? knob("CALM", 2) : 1)) {
        if (!sites_fit(&sampler->sites, &sampler->window, sampler->chains)) return;
        for (size_t i = 0; i < sampler->chain_count; i++) {
            Scout *scout = &sampler->walkers[i].scout;
            for (size_t j = 0; j < sampler->sites.count; j++)
                ((double *)scout->metric.outer)[sampler->density->sites.coordinates[j]] = 1;
            scout_restart(scout, &sampler->chains[i]);
        }
        return;
    }
    memcpy(sampler->metric.outer, sampler->walkers->scout.metric.outer,
           sampler->density->dim * sizeof(double));
    refit_metric(sampler);
    enter(sampler, STAGE_LEARN);
    tuning->length = length_for(sampler, knob("LEARN", 64));
}

static void after_learning(Sampler *sampler, bool must_end) {
    Tuning *tuning = &sampler->tuning;
    Mixing mixing = measure_mixing(sampler);
    bool improving = tuning->windows == 1 ||
                     best_efficiency(sampler, mixing) > 1.5 * best_efficiency(sampler, tuning->nuts);
    bool is_slow = pow(mixing.correlation, (double)tuning->repeats) > knob("SLOW", 0.7);
    bool goes_on = improving || is_slow || is_climbing(sampler) ||
                   tuning->windows < knob("LWIN", 2) + 2 * tuning->caution;
    TRACE("   nuts: cost %.0f corr %.3f\n", mixing.cost, mixing.correlation);
    Tally total = total_tally(sampler);
    bool drifts = 2 * total.saturations > total.transitions && mean_step_size(sampler) > 1;
    tuning->drifting_windows = drifts ? tuning->drifting_windows + 1 : 0;
    tuning->nuts = mixing;
    tuning->repeats = (costs_best_repeats(&sampler->costs, mixing) + 1) / 2;
    refit_metric(sampler);
    if (tuning->quality.loss < knob("EXACT", 0.1) && mixing.correlation < 0.5 && !is_climbing(sampler) &&
        !tuning->caution)
        goes_on = false;
    if (tuning->drifting_windows >= RUNAWAY_WINDOWS) goes_on = false;
    if (!must_end && (sampler->warmup || (goes_on && tuning->windows < MOST_LEARN_WINDOWS))) {
        if (tuning->observes_sites && knob("REFIT", 1))
            sites_fit(&sampler->sites, &sampler->window, sampler->chains);
        tuning->length *= 2;
        return;
    }
    enter(sampler, STAGE_TRIAL);
    tuning->length = length_for(sampler, knob("TRIAL", 48) * (is_slow ? 4 : 1));
}

/* A quarter turn of the widest coordinate makes it forget its past. More steps over that angle cost more and
 * are rejected less. */
static void plan_fixed_orbit(Sampler *sampler, const Tally *nuts) {
    Tuning *tuning = &sampler->tuning;
    double angle = fmin(knob("TRAVEL", 1) * nuts->travel / nuts->transitions,
                        knob("WIDE", 1.05) * M_PI / 2 * tuning->quality.reach);
    if (knob("TIME", 0)) angle = knob("TIME", 0);
    double largest = 2 * atan(knob("SHRINK", 1.1) * tuning->nuts_step_size / 2), best = 0;
    for (size_t steps = (size_t)fmax(1, ceil(angle / largest));; steps++) {
        double step_size = 2 * tan(angle / (double)steps / 2);
        double rejection = knob("REJ", 1.5) * step_size * step_size * nuts->roughness / nuts->transitions;
        Mixing mixing = {
            .cost = sampler->costs.transition + (double)steps * step_cost(sampler),
            .correlation = 1 - (1 - fmin(rejection, 0.9)) * (1 - tail_correlation(sampler)),
        };
        double efficiency = best_efficiency(sampler, mixing);
        if (tuning->steps && !(efficiency > best)) return;
        best = efficiency;
        tuning->steps = steps;
        share_step_size(sampler, step_size);
    }
}

static void after_trial(Sampler *sampler, bool must_end) {
    Tuning *tuning = &sampler->tuning;
    Mixing mixing = measure_mixing(sampler);
    Tally total = total_tally(sampler);
    TRACE("   trial: cost %.0f corr %.3f\n", mixing.cost, mixing.correlation);
    if (!tuning->steps) {
        tuning->nuts_step_size = mean_step_size(sampler);
        share_step_size(sampler, tuning->nuts_step_size);
        tuning->nuts = mixing;
        if (!must_end && !tuning->caution && knob("FIXED", 1) && !total.divergences &&
            mixing.correlation < knob("FIXCORR", 0.85)) {
            plan_fixed_orbit(sampler, &total);
            return;
        }
    } else if (knob("FIXED", 1) < 2 && (total.divergences || best_efficiency(sampler, mixing) <
                                                                 best_efficiency(sampler, tuning->nuts))) {
        tuning->steps = 0;
        share_step_size(sampler, tuning->nuts_step_size);
        mixing = tuning->nuts;
    }
    tuning->repeats = knob("REPEATS", 0) ? knob("REPEATS", 0) : costs_best_repeats(&sampler->costs, mixing);
    enter(sampler, STAGE_SAMPLE);
}

/* The iteration at which a stage must end if warm-up has a given length. */
static size_t stage_end(const Sampler *sampler) {
    size_t warmup = sampler->warmup;
    if (!warmup) return SIZE_MAX;
    switch ((Stage)sampler->tuning.stage) {
    case STAGE_SETTLE: return (warmup + 1) / 2;
    case STAGE_LEARN: return warmup - warmup / 5;
    default: return warmup;
    }
}

static void begin(Sampler *sampler) {
    Tuning *tuning = &sampler->tuning;
    enter(sampler, tuning->caution ? STAGE_LEARN : STAGE_SETTLE);
    tuning->length = tuning->caution ? length_for(sampler, 128) : (size_t)knob("SETTLE", 10);
    if (!sampler->density->dim) tuning->length = sampler->warmup ? sampler->warmup : DISCRETE_WARMUP;
    if (sampler->warmup == FUNNEL_NO_WARMUP) enter(sampler, STAGE_SAMPLE);
}

/* Early orbits are kept short, since the metric that would make long ones needless is about to be found. */
static size_t depth_limit(const Tuning *tuning) {
    size_t usual = USUAL_DEPTH + tuning->caution, early = knob("LDEPTH", 5) + tuning->windows;
    if (tuning->stage == STAGE_SETTLE)
        return knob("SDEPTH", 3) + (tuning->windows >= 4) + (tuning->windows >= 8);
    if (tuning->drifting_windows >= RUNAWAY_WINDOWS) return tuning->depth;
    return tuning->stage == STAGE_LEARN && early < usual ? early : usual;
}

size_t schedule_next_window(void *shared) {
    Sampler *sampler = shared;
    Tuning *tuning = &sampler->tuning;
    Tally total = total_tally(sampler);
    if (tuning->stage)
        TRACE("stage %zu len %zu x%zu L %zu: step %.3g grads/trans %.1f travel %.2f halved %.3f div %.0f lp "
              "%.1f %.1f\n",
              tuning->stage, tuning->length, tuning->repeats, tuning->steps, mean_step_size(sampler),
              total.evaluations / total.transitions, total.travel / total.transitions,
              total.halved_steps / total.steps, total.divergences, sampler->chains[0].logp,
              sampler->chains[sampler->chain_count - 1].logp);
    do {
        bool must_end = tuning->done >= stage_end(sampler);
        tuning->windows++;
        if (tuning->stage == STAGE_NEW)
            begin(sampler);
        else if (!sampler->density->dim)
            enter(sampler, STAGE_SAMPLE);
        else if (tuning->stage == STAGE_SETTLE)
            after_settling(sampler, must_end);
        else if (tuning->stage == STAGE_LEARN)
            after_learning(sampler, must_end);
        else
            after_trial(sampler, must_end);
    } while (tuning->stage != STAGE_SAMPLE && tuning->done >= stage_end(sampler));
    window_rewind(&sampler->window);
    for (size_t i = 0; i < sampler->chain_count; i++) sampler->walkers[i].tally = (Tally){0};
    tuning->depth = depth_limit(tuning);
    tuning->observes_sites = sampler->sites.count && tuning->stage < STAGE_TRIAL;
    if (tuning->stage == STAGE_SAMPLE)
        TRACE("sample x%zu L %zu step %.3g\n", tuning->repeats, tuning->steps, mean_step_size(sampler));
    if (tuning->stage == STAGE_SAMPLE) return 0;
    size_t left = stage_end(sampler) - tuning->done, length = tuning->length;
    if (sampler->warmup && tuning->stage == STAGE_TRIAL) length = tuning->windows ? left : (left + 1) / 2;
    if (length > left || (tuning->stage == STAGE_LEARN && 3 * length > left && sampler->warmup))
        length = left;
    if (!sampler->density->dim) length = tuning->length;
    tuning->done += length;
    return length;
}

bool schedule_retry(void *shared) {
    Sampler *sampler = shared;
    Tuning *tuning = &sampler->tuning;
    if (tuning->drifting_windows >= RUNAWAY_WINDOWS || tuning->nuts.cost > 4096 * step_cost(sampler))
        return false;
    if (tuning->caution == MOST_CAUTION || !sampler->density->dim || sampler->warmup == FUNNEL_NO_WARMUP)
        return false;
    *tuning = (Tuning){.caution = tuning->caution + 1, .repeats = 1};
    return true;
}
