#include "runtime/programs/walker.h"

#include "runtime/random/variates.h"
#include "runtime/special/special.h"

static double *new_numbers(Arena *arena, size_t count) {
    return ARENA_NEW(arena, double, count + CACHE_LINE_DOUBLES);
}

void walker_init(Walker *walker, Chain *chain, const Program *program, Arena *arena) {
    const Density *density = program->density;
    *walker = (Walker){.chain = chain,
                       .program = program,
                       .dim = density->dim,
                       .size = density->dim + density->discrete_count,
                       .level = program->schedule.count - 1,
                       .beta = 1,
                       .direction = -1};
    noise_init(&walker->noise, &chain->rng, walker->size, arena);
    walker->momentum = new_numbers(arena, walker->dim);
    walker->spare_grad = new_numbers(arena, walker->dim);
    for (int i = 0; i < WALKER_SCRATCH_COUNT; i++) walker->scratch[i] = new_numbers(arena, walker->size);
    walker->next_factors = new_numbers(arena, program->steps.count);
    walker->states = ARENA_NEW(arena, double *, program->steps.count);
    walker->workspaces = ARENA_NEW(arena, void *, program->steps.count);
    for (size_t i = 0; i < program->steps.count; i++) {
        const Step *step = program->steps.items[i];
        if (step->state_size) walker->states[i] = new_numbers(arena, step->state_size);
        if (!step->operation->workspace_new) continue;
        walker->workspaces[i] = step->operation->workspace_new(step, walker, arena);
        if (!walker->workspaces[i]) longjmp(*arena->on_failure, 1);
    }
    walker_start_iteration(walker);
}

void walker_clear(Walker *walker) {
    for (size_t i = 0; walker->workspaces && i < walker->program->steps.count; i++) {
        const Step *step = walker->program->steps.items[i];
        if (walker->workspaces[i] && step->operation->workspace_free)
            step->operation->workspace_free(step, walker->workspaces[i]);
    }
    walker->workspaces = NULL;
}

void walker_transfer(Walker *walker, Archive *archive) {
    size_t last = walker->program->schedule.count - 1, below_last = last - walker->level;
    archive_count(archive, &below_last, last);
    walker->level = last - below_last;
    walker->beta = walker->program->schedule.items[walker->level].beta;
    archive_flag(archive, &walker->logp_is_stale);
    archive_flag(archive, &walker->has_momentum);
    ARCHIVE_ARRAY(archive, walker->momentum, walker->dim);
    ARCHIVE(archive, walker->direction);
    ARCHIVE(archive, walker->log_weight);
    ARCHIVE(archive, walker->accepted_run);
}

void walker_transfer_steps(Walker *walker, Archive *archive) {
    for (size_t i = 0; i < walker->program->steps.count; i++)
        if (walker->states[i])
            ARCHIVE_ARRAY(archive, walker->states[i], walker->program->steps.items[i]->state_size);
}

void walker_start_iteration(Walker *walker) {
    noise_drop(&walker->noise);
    for (size_t i = 0; i < walker->program->steps.count; i++) walker->next_factors[i] = 0;
    walker->tally = (Tally){.step_factor = 1, .heating_ratio = NAN, .round_trip_ratio = NAN};
}

/* An annealing run of weight zero may be at an impossible position, where no update can start. */
static inline void run_step(Walker *walker, const Step *step) {
    if (walker->log_weight > -INFINITY || step->operation == &annealing_operation ||
        step->operation == &repeat_operation)
        step->operation->apply(step, walker);
}

static inline void run_body(Walker *walker, Body body) {
    if (walker->reversed)
        for (const Step *step = body.last; step; step = step->previous) run_step(walker, step);
    else
        for (const Step *step = body.first; step; step = step->next) run_step(walker, step);
}

void walker_run(Walker *walker, Body body) {
    run_body(walker, body);
}

static void repeat(const Step *step, Walker *walker) {
    for (size_t i = 0; i < step->count; i++) run_body(walker, step->body);
}

const Operation repeat_operation = {
    .name = "repeat",
    .arguments = {ARGUMENT_COUNT},
    .traits = OPERATION_GROUP,
    .examples = {"repeat 2 repeat 2 met-1 1 on 0 end metropolis 0.5"},
    .apply = repeat,
};

static double untempered(Walker *walker, double *grad) {
    const Chain *chain = walker->chain;
    if (!grad && chain->density->logp) return chain->density->logp(chain->workspace, chain->position);
    return chain->density->logp_grad(chain->workspace, chain->position, grad ? grad : walker->spare_grad);
}

static double standard_normal(const Walker *walker) {
    double squares = 0;
    for (size_t j = 0; j < walker->dim; j++)
        squares += walker->chain->position[j] * walker->chain->position[j];
    return -(squares + (double)walker->dim * LOG_TWO_PI) / 2;
}

double walker_tempered(Walker *walker, double beta, double *grad) {
    Chain *chain = walker->chain;
    Base base = walker->program->base;
    double log_likelihood;
    chain->evaluations++;
    if (beta == 1) return untempered(walker, grad);
    if (base == BASE_PRIOR)
        return chain->density->parts.tempered(chain->workspace, chain->position, beta, &log_likelihood, grad);
    double logp = beta == 0 ? 0 : beta * untempered(walker, grad), pull = base == BASE_NORMAL ? 1 - beta : 0;
    for (size_t j = 0; grad && j < walker->dim; j++)
        grad[j] = (beta == 0 ? 0 : beta * grad[j]) - pull * chain->position[j];
    return logp + pull * standard_normal(walker);
}

double walker_heat_slope(Walker *walker) {
    Chain *chain = walker->chain;
    Base base = walker->program->base;
    double slope;
    chain->evaluations++;
    if (base == BASE_PRIOR)
        chain->density->parts.tempered(chain->workspace, chain->position, 1, &slope, NULL);
    else
        slope = untempered(walker, NULL) - (base == BASE_NORMAL ? standard_normal(walker) : 0);
    return isnan(slope) ? -INFINITY : slope;
}

void walker_set_level(Walker *walker, size_t level) {
    walker->level = level;
    walker->beta = walker->program->schedule.items[level].beta;
    walker_moved_blindly(walker);
}

void walker_need_gradient(Walker *walker) {
    if (walker->chain->grad_is_current) return;
    walker_moved(walker, walker_tempered(walker, walker->beta, walker->chain->grad));
    walker->chain->grad_is_current = true;
}

double *walker_momentum(Walker *walker) {
    if (!walker->has_momentum) rng_normals(&walker->chain->rng, walker->dim, walker->momentum);
    walker->has_momentum = true;
    return walker->momentum;
}

/* A negative spread is a number of decades, and a positive one the degrees of freedom of a Student step. */
static double draw_factor(Walker *walker, const Step *step) {
    if (step->spread > 0) return variate_student_scale(&walker->chain->rng, step->spread);
    return exp2(M_LN10 / M_LN2 * step->spread * (noise_uniform(&walker->noise) - 0.5));
}

/* Each factor is drawn a turn ahead, so that no update has to wait for it. */
double walker_random_factor(Walker *walker, const Step *step) {
    double *next = &walker->next_factors[step->index],
           factor = *next != 0 ? *next : draw_factor(walker, step);
    *next = draw_factor(walker, step);
    return factor;
}
