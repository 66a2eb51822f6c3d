/* Decides, between windows of warm-up, what to fit and what to do next. Each stage lasts until it has done
 * its job, so a near-Gaussian target takes about 50 iterations and a hard one about 1,000. */
#include "runtime/warmup/sampler.h"

#include <math.h>
#include <string.h>

/* Window lengths, in iterations of each chain and in draws of all chains together. */
enum { SHORTEST_WINDOW = 10, ALL_DISCRETE_WARMUP = 200 };
enum { LEARN_DRAWS = 64, RETRY_DRAWS = 128, TUNE_DRAWS = 48 };

/* Settling ends with a calm window, or with two if there are sites, which are fitted in between. */
enum { MOST_SETTLE_WINDOWS = 30, WINDOWS_PER_RESCUE = 8 };

/* Learning doubles its windows. The second is the first in which the scales of a hierarchy range freely. */
enum { MOST_LEARN_WINDOWS = 6, RETRY_LEARN_WINDOWS = 4, CENTRING_WINDOW = 2 };

enum { SETTLE_DEPTH = 3, FIRST_LEARN_DEPTH = 5, USUAL_DEPTH = 10 };

/* After this many windows of long, accurate orbits that never turn, the posterior looks improper. Learning
 * stops, or the chains would run on to where rounding swamps the density. */
enum { RUNAWAY_WINDOWS = 3 };

/* Learning ends when the Fisher divergence is under EXACT_LOSS. Otherwise it goes on while each window is
 * WORTHWHILE_GAIN times as efficient as the last, or while iterations are correlated above SLOW. */
static const double EXACT_LOSS = 0.1, WORTHWHILE_GAIN = 1.5, SLOW = 0.7;

/* Where NUTS transitions are correlated above this, the scale changes from place to place, and no one length
 * of orbit will do. */
static const double TOO_SLOW_FOR_FIXED = 0.85;

/* Trials are longer above ROUGH_LOSS. If one's iterations are correlated above SLOW_TRIAL, the next has
 * longer orbits. */
enum { MOST_TRIALS = 3 };
static const double ROUGH_LOSS = 1, SLOW_TRIAL = 0.35, LEAST_ORBIT_GROWTH = 1.5, MOST_ORBIT_GROWTH = 3;

/* Smaller steps do not cure more divergences than this, which come from a wall in the density. */
static const double MOST_RETRIED_DIVERGENCE = 0.2;

static size_t length_for(const Sampler *sampler, size_t draws) {
    size_t length = (draws + sampler->chain_count - 1) / sampler->chain_count;
    return length < SHORTEST_WINDOW ? SHORTEST_WINDOW : length;
}

static void enter(Sampler *sampler, Stage stage, size_t length) {
    sampler->tuning.stage = stage;
    sampler->tuning.length = length;
    sampler->tuning.windows = 0;
}

static void begin_sampling(Sampler *sampler) {
    Tuning *tuning = &sampler->tuning;
    tuning->steps = tuning->best.steps;
    tuning->repeats = sampler->density->dim ? costs_best_repeats(&sampler->costs, tuning->best.mixing) : 1;
    mixing_set_step_size(sampler, tuning->best.step_size);
    enter(sampler, STAGE_SAMPLE, 0);
}

static void begin(Sampler *sampler) {
    if (sampler->warmup == FUNNEL_NO_WARMUP)
        enter(sampler, STAGE_SAMPLE, 0);
    else if (!sampler->density->dim)
        enter(sampler, STAGE_TRIAL, ALL_DISCRETE_WARMUP);
    else if (sampler->tuning.attempt)
        enter(sampler, STAGE_LEARN, length_for(sampler, RETRY_DRAWS));
    else
        enter(sampler, STAGE_SETTLE, SHORTEST_WINDOW);
}

static void after_settling(Sampler *sampler, bool must_end) {
    Tuning *tuning = &sampler->tuning;
    bool is_calm = !settle_is_climbing(sampler);
    if ((is_calm || tuning->windows % WINDOWS_PER_RESCUE == 0) && settle_rescue_strays(sampler))
        is_calm = false;
    tuning->calm_windows = is_calm ? tuning->calm_windows + 1 : 0;
    bool has_settled = tuning->calm_windows >= (sampler->sites.count ? 2 : 1);
    if (!must_end && !has_settled && tuning->windows < MOST_SETTLE_WINDOWS) {
        settle_fit_sites(sampler);
        return;
    }
    memcpy(sampler->metric.outer, sampler->walkers->scout.metric.outer,
           sampler->density->dim * sizeof(double));
    coordinates_refit_metric(sampler);
    enter(sampler, STAGE_LEARN, length_for(sampler, LEARN_DRAWS));
}

static bool has_learnt(const Sampler *sampler, Mixing before, bool is_slow) {
    const Tuning *tuning = &sampler->tuning;
    if (tuning->windows >= MOST_LEARN_WINDOWS || tuning->drifting_windows >= RUNAWAY_WINDOWS) return true;
    if (is_slow || settle_is_climbing(sampler)) return false;
    if (tuning->attempt) return tuning->windows >= RETRY_LEARN_WINDOWS;
    if (tuning->quality.loss < EXACT_LOSS) return true;
    return tuning->windows >= 2 && costs_best_efficiency(&sampler->costs, tuning->best.mixing) <
                                       WORTHWHILE_GAIN * costs_best_efficiency(&sampler->costs, before);
}

/* A change of the sites spoils the metric a little, so the last window changes none. */
static void after_learning(Sampler *sampler, bool must_end) {
    Tuning *tuning = &sampler->tuning;
    Tally tally = mixing_tally(sampler);
    bool drifts = 2 * tally.saturations > tally.transitions && mixing_step_size(sampler) > 1;
    tuning->drifting_windows = drifts ? tuning->drifting_windows + 1 : 0;
    Mixing before = tuning->best.mixing;
    tuning->best.mixing = mixing_measure(sampler);
    bool is_slow = window_correlation(&sampler->window) > SLOW;
    tuning->repeats = (costs_best_repeats(&sampler->costs, tuning->best.mixing) + 1) / 2;
    coordinates_refit_metric(sampler);
    bool is_done = !sampler->warmup && has_learnt(sampler, before, is_slow);
    if (!must_end && tuning->windows == CENTRING_WINDOW && coordinates_try_centring(sampler)) return;
    if (must_end || is_done) {
        enter(sampler, STAGE_TUNE, length_for(sampler, TUNE_DRAWS) + tuning->length / 8);
        return;
    }
    coordinates_refit_sites(sampler);
    tuning->length *= 2;
}

static void after_tuning(Sampler *sampler) {
    Tuning *tuning = &sampler->tuning;
    Tally tally = mixing_tally(sampler);
    tuning->best.mixing = mixing_measure(sampler);
    tuning->diverges_often = tally.divergences > MOST_RETRIED_DIVERGENCE * tally.transitions;
    tuning->best.step_size = mixing_step_size(sampler);
    mixing_set_step_size(sampler, tuning->best.step_size);
    if (!tuning->attempt && tally.travel > 0 && !tally.divergences &&
        tuning->best.mixing.correlation < TOO_SLOW_FOR_FIXED)
        mixing_plan_fixed_orbits(sampler);
    if (tuning->steps || sampler->warmup)
        enter(sampler, STAGE_TRIAL, tuning->length * (tuning->quality.loss > ROUGH_LOSS ? 2 : 1));
    else
        begin_sampling(sampler);
}

/* NUTS turns back early if a stiff direction rings, so a slow fixed orbit is tried again, longer. A
 * correlation r is that of a turn by acos r. */
static void after_trial(Sampler *sampler, bool must_end) {
    Tuning *tuning = &sampler->tuning;
    Tally tally = mixing_tally(sampler);
    Mixing fixed = mixing_measure(sampler);
    bool is_best = tuning->steps && tally.transitions && !tally.divergences &&
                   costs_best_efficiency(&sampler->costs, fixed) >
                       costs_best_efficiency(&sampler->costs, tuning->best.mixing);
    if (is_best) {
        tuning->best.mixing = fixed;
        tuning->best.steps = tuning->steps;
        tuning->best.step_size = sampler->walkers->step_size;
    }
    double growth = fmin(M_PI / 2 / acos(mixing_seen_correlation(sampler)), MOST_ORBIT_GROWTH);
    bool is_slow = window_correlation(&sampler->window) > SLOW_TRIAL && growth > LEAST_ORBIT_GROWTH;
    size_t longer = (size_t)(growth * (double)tuning->steps);
    if (must_end || !tuning->steps || tally.divergences || !is_slow || tuning->windows == MOST_TRIALS ||
        longer >> tuning->depth) {
        begin_sampling(sampler);
        return;
    }
    tuning->repeats = (size_t)ceil((double)tuning->repeats / (growth * growth));
    tuning->lengthening = fmax(1, tuning->lengthening) * growth;
    tuning->steps = longer;
}

/* Iterations until the stage must end. A warm-up of a given length shares it out. */
static size_t stage_room(const Sampler *sampler) {
    size_t warmup = sampler->warmup, stage = sampler->tuning.stage;
    if (!warmup || stage == STAGE_NEW) return SIZE_MAX;
    size_t end = stage == STAGE_SETTLE  ? (warmup + 1) / 2
                 : stage == STAGE_LEARN ? warmup - warmup / 4
                 : stage == STAGE_TUNE  ? warmup - warmup / 8
                                        : warmup;
    return end > sampler->tuning.done ? end - sampler->tuning.done : 0;
}

/* Learning leaves no stub of a window, and the stages after it have one window each. */
static size_t window_to_run(const Sampler *sampler) {
    const Tuning *tuning = &sampler->tuning;
    size_t room = stage_room(sampler);
    if (!sampler->warmup) return tuning->length;
    size_t needed = tuning->stage == STAGE_SETTLE ? tuning->length : 3 * tuning->length;
    return tuning->stage <= STAGE_LEARN && needed <= room ? tuning->length : room;
}

/* Early orbits are kept short, since the metric that makes long ones needless is about to be found. */
static size_t depth_limit(const Tuning *tuning) {
    size_t early = FIRST_LEARN_DEPTH + tuning->windows;
    if (tuning->stage == STAGE_SETTLE) return SETTLE_DEPTH + (tuning->windows >= 4) + (tuning->windows >= 8);
    if (tuning->drifting_windows >= RUNAWAY_WINDOWS) return tuning->depth;
    return tuning->stage == STAGE_LEARN && early < USUAL_DEPTH ? early : USUAL_DEPTH;
}

static void end_window(Sampler *sampler) {
    bool must_end = stage_room(sampler) == 0;
    sampler->tuning.windows++;
    switch ((Stage)sampler->tuning.stage) {
    case STAGE_NEW: begin(sampler); break;
    case STAGE_SETTLE: after_settling(sampler, must_end); break;
    case STAGE_LEARN: after_learning(sampler, must_end); break;
    case STAGE_TUNE: after_tuning(sampler); break;
    case STAGE_TRIAL: after_trial(sampler, must_end); break;
    case STAGE_SAMPLE: break;
    }
    window_rewind(&sampler->window);
    for (size_t i = 0; i < sampler->chain_count; i++) sampler->walkers[i].tally = (Tally){0};
}

size_t schedule_next_window(void *shared) {
    Sampler *sampler = shared;
    Tuning *tuning = &sampler->tuning;
    do end_window(sampler);
    while (tuning->stage != STAGE_SAMPLE && stage_room(sampler) == 0);
    tuning->depth = depth_limit(tuning);
    size_t length = tuning->stage == STAGE_SAMPLE ? 0 : window_to_run(sampler);
    tuning->done += length;
    return length;
}

/* Slow mixing is worth a longer warm-up only if the first was short, and so had not met the trouble. */
bool schedule_retry(void *shared, RetryReason reason) {
    Sampler *sampler = shared;
    Tuning *tuning = &sampler->tuning;
    if (!sampler->density->dim || sampler->warmup == FUNNEL_NO_WARMUP ||
        tuning->drifting_windows >= RUNAWAY_WINDOWS || tuning->diverges_often)
        return false;
    bool was_short = !sampler->warmup && !tuning->attempt &&
                     tuning->done < length_for(sampler, RETRY_DRAWS) << RETRY_LEARN_WINDOWS;
    if (reason == RETRY_SLOW ? !was_short : tuning->caution == MOST_CAUTION) return false;
    *tuning = (Tuning){.attempt = tuning->attempt + 1,
                       .caution = tuning->caution + (reason == RETRY_DIVERGED),
                       .repeats = 1,
                       .rank = tuning->rank,
                       .quality = tuning->quality};
    return true;
}
