/* Deciding how long a run goes on. */
#include "runtime/sampling/run_state.h"

#include <math.h>
#include <stdint.h>

/* An automatic run ends at this many times its first goal, or sooner if its rows would pass the limit. */
enum { LONGEST_RUN = 32, MOST_ROW_NUMBERS = 1 << 28 };

/* The default sampler also ends near this many gradients for each iteration of its first goal. */
static const double MOST_GRADIENTS = 25000;

/* An extension ends at a round number. */
static const double GOAL_UNIT = 100;

/* Half of what the verdict asks for, since a small ESS is a rough figure. */
static const double SHORT_ESS_PER_CHAIN = 50;

/* The cost of an iteration can grow without bound, as when chains run off along a ridge. So a run on a
 * rough target is looked at every LOOK_DRAWS draws. It ends if its gradients are spent, or if a fair share
 * of them has left the chains far apart. */
enum { LOOK_DRAWS = 50, FIRST_JUDGED_LOOK = 4 };
static const double HOPELESS_GROWTH = 10, HOPELESS_RHAT = 1.5;

static double round_up(double draws) {
    return GOAL_UNIT * ceil(draws / GOAL_UNIT);
}

size_t run_first_goal(const Run *run) {
    if (run->options.draws) return run->options.draws;
    return (size_t)fmax(FUNNEL_DEFAULT_DRAWS, round_up(run->options.ess / (double)run->options.chains));
}

/* Whether some parameter would still have too few effective draws if the run grew by this factor. */
static bool falls_short(const Run *run, double growth) {
    for (size_t i = 0; i < run->columns.continuous_count; i++)
        if (run->diagnosis.summaries[i].ess_bulk * growth < SHORT_ESS_PER_CHAIN * (double)run->options.chains)
            return true;
    return false;
}

uint64_t run_evaluations(const Run *run) {
    uint64_t evaluations = run->search_evaluations;
    for (size_t i = 0; i < run->options.chains; i++) evaluations += run->chains[i].evaluations;
    return evaluations;
}

double run_affordable_growth(const Run *run) {
    if (run->options.sampler) return INFINITY;
    return MOST_GRADIENTS * (double)(run->options.chains * run->options.thin) * (double)run_first_goal(run) /
           (double)run_evaluations(run);
}

bool run_mixes_slowly(const Run *run) {
    return falls_short(run, 1);
}

size_t run_next_goal(const Run *run) {
    const Trace *rows = &run->recorders[0].rows;
    double saved = (double)run->schedule.saved, factor = run->diagnosis.length_factor;
    double cap = LONGEST_RUN * (double)run_first_goal(run);
    cap = fmin(cap, floor(saved * run_affordable_growth(run)));
    if (!run->sink) cap = fmin(cap, floor(MOST_ROW_NUMBERS / (double)(run->options.chains * rows->width)));
    if (run->options.draws || !run->diagnosis.more_draws_help || falls_short(run, cap / saved))
        return run->schedule.saved;
    double goal = round_up(saved * factor);
    return (size_t)fmax(saved, fmin(goal, cap));
}

static bool is_watched(const Run *run) {
    return !run->options.draws && run->kernel->is_rough && run->kernel->is_rough(run->plan.shared);
}

size_t run_draws_until_look(const Run *run) {
    return is_watched(run) ? LOOK_DRAWS - run->schedule.saved % LOOK_DRAWS : SIZE_MAX;
}

static bool chains_are_far_apart(const Run *run) {
    for (size_t i = 0; i < run->columns.continuous_count; i++)
        if (run->diagnosis.summaries[i].rhat > HOPELESS_RHAT) return true;
    return false;
}

/* Looks 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, .. are judged, so that their cost stays linear in the draws. */
funnel_status run_look(Run *run, bool *gives_up, funnel_error *error) {
    size_t saved = run->schedule.saved, look = saved / LOOK_DRAWS;
    *gives_up = false;
    if (!saved || !is_watched(run) || saved % LOOK_DRAWS) return FUNNEL_OK;
    double growth = run_affordable_growth(run);
    bool is_judged = look >= FIRST_JUDGED_LOOK && look >> __builtin_ctzll(look) < 2 * FIRST_JUDGED_LOOK;
    if (growth >= (is_judged ? HOPELESS_GROWTH : 1)) return FUNNEL_OK;
    funnel_status status = run_diagnose(run, error);
    *gives_up = status == FUNNEL_OK && (growth < 1 || chains_are_far_apart(run));
    return status;
}
