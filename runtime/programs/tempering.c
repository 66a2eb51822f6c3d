/* Simulated tempering, tempered transitions (Neal, 1996) and annealed importance sampling (Neal, 2001). The
 * log density is linear in the inverse temperature, so a change of level costs one evaluation of its slope.
 */
#include "runtime/programs/walker.h"

#include <string.h>

static double log_ratio_to(Walker *walker, size_t level) {
    double change = walker->program->schedule.items[level].beta - walker->beta;
    return change == 0 ? 0 : change * walker_heat_slope(walker);
}

static double change_level(Walker *walker, size_t level) {
    double log_ratio = log_ratio_to(walker, level);
    walker_set_level(walker, level);
    return log_ratio;
}

static void negate_direction(const Step *step, Walker *walker) {
    (void)step;
    walker->direction = -walker->direction;
}

static void random_direction(const Step *step, Walker *walker) {
    if (rng_uniform(&walker->chain->rng) < 0.5) negate_direction(step, walker);
}

static void simulated_tempering(const Step *step, Walker *walker) {
    const Temperature *schedule = walker->program->schedule.items;
    size_t level = walker->direction > 0 ? walker->level + 1 : walker->level - 1;
    double log_ratio = level < walker->program->schedule.count
                           ? log_ratio_to(walker, level) + schedule[walker->level].bias - schedule[level].bias
                           : -INFINITY;
    if (!walker_accepts(walker, log_ratio)) return;
    walker_set_level(walker, level);
    negate_direction(step, walker);
}

static void tempered_transition(const Step *step, Walker *walker) {
    size_t top = walker->level;
    double *old = walker->workspaces[step->index], heating = 0, cooling = 0;
    memcpy(old, walker->chain->position, walker->size * sizeof *old);
    memcpy(old + walker->size, walker_momentum(walker), walker->dim * sizeof *old);
    for (size_t level = top; level--;) {
        heating += change_level(walker, level);
        walker_run(walker, step->body);
    }
    walker->reversed = true;
    for (size_t level = 0; level < top && cooling > -INFINITY; level++) {
        walker_run(walker, step->body);
        cooling += change_level(walker, level + 1);
    }
    walker->reversed = false;
    walker_set_level(walker, top);
    walker->tally.heating_ratio = walker->tally.round_trip_ratio = heating;
    if (walker_accepts(walker, heating + cooling)) {
        walker->tally.round_trip_ratio =
            fmax(heating, -cooling) + log1p(exp(-fabs(heating + cooling))) - M_LN2;
        return;
    }
    memcpy(walker->chain->position, old, walker->size * sizeof *old);
    memcpy(walker->momentum, old + walker->size, walker->dim * sizeof *old);
}

static void *saved_state_new(const Step *step, Walker *walker, Arena *arena) {
    (void)step;
    return ARENA_NEW(arena, double, walker->size + walker->dim + CACHE_LINE_DOUBLES);
}

static funnel_status refuse_tempering_within(Body body, funnel_error *error) {
    funnel_status status = FUNNEL_OK;
    for (const Step *step = body.first; step && !status; step = step->next)
        status = step->operation->traits & OPERATION_TEMPERS
                     ? program_error(error, step->operation->name,
                                     "it cannot be part of temp-trans; close that with `end`")
                     : refuse_tempering_within(step->body, error);
    return status;
}

static funnel_status bind_transition(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena, (void)program;
    return refuse_tempering_within(step->body, error);
}

/* Draws from the base distribution, and returns the draw's log weight. */
static double draw_base(Walker *walker) {
    Chain *chain = walker->chain;
    const DensityParts *parts = &chain->density->parts;
    walker->has_momentum = false;
    if (walker->program->base == BASE_NORMAL) {
        rng_normals(&chain->rng, walker->dim, chain->position);
        return 0;
    }
    double log_density = parts->draw_prior(chain->workspace, &chain->rng, chain->position);
    if (isnan(log_density)) return -INFINITY;
    return parts->prior_is_exact ? 0 : walker_tempered(walker, 0, NULL) - log_density;
}

static void annealing(const Step *step, Walker *walker) {
    (void)step;
    size_t level = walker->level + 1;
    if (level == walker->program->schedule.count) {
        walker->log_weight = draw_base(walker);
        walker->beta = 0;
        level = 0;
    }
    if (walker->log_weight > -INFINITY) walker->log_weight += log_ratio_to(walker, level);
    if (!isfinite(walker->log_weight)) walker->log_weight = -INFINITY;
    walker_set_level(walker, level);
}

static funnel_status bind_annealing(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena;
    const DensityParts *parts = &program->density->parts;
    const char *name = step->operation->name;
    if (program_uses(program, &simulated_tempering_operation))
        return program_error(error, name, "it cannot be used with sim-temp");
    if (program->base == BASE_FLAT)
        return program_error(error, name, "it cannot draw from a flat distribution");
    if (program->base == BASE_PRIOR && (!parts->draw_prior || parts->flat_parameter))
        return program_error(error, name,
                             "it starts from the prior, but %s has no `~` statement to draw from",
                             parts->flat_parameter ? parts->flat_parameter : "a parameter");
    return FUNNEL_OK;
}

const Operation simulated_tempering_operation = {
    .name = "sim-temp",
    .traits = OPERATION_TEMPERS,
    .examples = {"temp-sched 0.2@1:3 slice-1 2 rand-dir sim-temp"},
    .apply = simulated_tempering,
};

const Operation random_direction_operation = {
    .name = "rand-dir",
    .traits = OPERATION_TEMPERS,
    .examples = {"temp-base flat temp-sched /2 heatbath hybrid 3 0.5 rand-dir sim-temp"},
    .apply = random_direction,
};

const Operation negate_direction_operation = {
    .name = "neg-dir",
    .traits = OPERATION_TEMPERS,
    .examples = {"temp-base normal temp-sched 0:+3 heatbath hybrid 3 0.5 sim-temp neg-dir"},
    .apply = negate_direction,
};

const Operation tempered_transition_operation = {
    .name = "temp-trans",
    .traits = OPERATION_TEMPERS | OPERATION_GROUP,
    .examples = {"temp-sched 0.3:2 temp-trans met-1 1.5 metropolis 0.3",
                 "temp-sched 0.5 temp-trans heatbath hybrid 4:2 0.5"},
    .apply = tempered_transition,
    .bind = bind_transition,
    .workspace_new = saved_state_new,
};

const Operation annealing_operation = {
    .name = "AIS",
    .traits = OPERATION_TEMPERS,
    .examples = {"temp-sched 0.1:3 AIS metropolis 0.8",
                 "temp-base normal temp-sched 0:+4 repeat 2 AIS slice-1 2"},
    .apply = annealing,
    .bind = bind_annealing,
};
