/* Slice sampling of many coordinates at once: sections 5 and 7 of Neal, "Slice sampling" (2003). */
#include "runtime/programs/walker.h"

/* After this many points outside the slice the chain stays, which is exact too. */
enum { MOST_TRIES = 100000 };

static double draw_level(Walker *walker) {
    return walker_logp(walker) - rng_exponential(&walker->chain->rng);
}

static bool is_inside(double logp, double level) {
    return logp >= level && logp < INFINITY;
}

/* The side times the gradient says how much of the miss each coordinate is to blame for. Under -g only the
 * worst is shrunk, and under -G those within half of it; any others get a negative blame here. */
static void assign_blame(const Step *step, const double *ends, const double *grad, double *blame) {
    double worst = 0;
    for (size_t i = 0; i < step->coordinate_count; i++) {
        blame[i] = (ends[2 * i + 1] - ends[2 * i]) * fabs(grad[step->coordinates[i]]);
        worst = isnan(blame[i]) ? INFINITY : fmax(worst, blame[i]);
    }
    for (size_t i = 0; i < step->coordinate_count; i++)
        blame[i] = isfinite(worst) && blame[i] < worst * (step_has(step, 'G') ? 0.5 : 1) ? -1 : 1;
}

static void *new_ends(const Step *step, Walker *walker, Arena *arena) {
    (void)walker;
    return ARENA_NEW(arena, double, 2 * step->coordinate_count + CACHE_LINE_DOUBLES);
}

static void box_slice(const Step *step, Walker *walker) {
    size_t count = step->coordinate_count;
    const size_t *coordinates = step->coordinates;
    double level = draw_level(walker), factor = walker_step_factor(walker, step),
           *position = walker->chain->position;
    double *old = walker->scratch[0], *grad = walker->scratch[1], *blame = walker->scratch[2];
    double *ends = walker->workspaces[step->index];
    bool guided = step_has(step, 'g') || step_has(step, 'G');
    Rng rng = walker->chain->rng;
    for (size_t i = 0; i < count; i++) {
        double side = factor * step->sizes[i];
        old[i] = position[coordinates[i]];
        ends[2 * i] = old[i] - side * rng_uniform(&rng);
        ends[2 * i + 1] = ends[2 * i] + side;
    }
    walker->tally.slice_updates++;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        for (size_t i = 0; i < count; i++)
            position[coordinates[i]] = ends[2 * i] + (ends[2 * i + 1] - ends[2 * i]) * rng_uniform(&rng);
        walker->chain->rng = rng;
        walker->tally.slice_evaluations++;
        double logp = guided ? walker_tempered(walker, walker->beta, grad) : walker_evaluate(walker);
        if (is_inside(logp, level)) {
            walker_moved(walker, logp);
            return;
        }
        bool selective = guided && isfinite(logp);
        if (selective) assign_blame(step, ends, grad, blame);
        for (size_t i = 0; i < count; i++) {
            double x = position[coordinates[i]];
            if (!selective || blame[i] > 0) ends[2 * i + (x > old[i])] = x;
        }
    }
    step_unpack(step, old, position);
}

/* Each crumb is a normal step from the start, and each trial point is drawn from where the crumbs so far say
 * that the start is. Under -e, a trial that misses by m makes the next crumb at least m times as precise as
 * all before it. Precisions are in units of the step size. */
static void gaussian_slice(const Step *step, Walker *walker) {
    size_t count = step->coordinate_count;
    Chain *chain = walker->chain;
    double level = draw_level(walker), factor = walker_step_factor(walker, step), precision = 1, total = 0;
    double *old = walker->scratch[0], *offset = walker->scratch[1], *noise = walker->scratch[2];
    step_pack(step, chain->position, old);
    for (size_t i = 0; i < count; i++) offset[i] = 0;
    walker->tally.slice_updates++;
    for (int tries = 0; tries < MOST_TRIES && isfinite(total + precision); tries++) {
        total += precision;
        rng_normals(&chain->rng, count, noise);
        for (size_t i = 0; i < count; i++)
            offset[i] += (noise[i] / sqrt(precision) - offset[i]) * (precision / total);
        rng_normals(&chain->rng, count, noise);
        for (size_t i = 0; i < count; i++)
            chain->position[step->coordinates[i]] =
                old[i] + factor * step->sizes[i] * (offset[i] + noise[i] / sqrt(total));
        walker->tally.slice_evaluations++;
        double logp = walker_evaluate(walker);
        if (is_inside(logp, level)) {
            walker_moved(walker, logp);
            return;
        }
        if (step_has(step, 'e'))
            precision = fmax(precision, total * fmin((level - logp) / (2 * (double)count), 3));
    }
    step_unpack(step, old, chain->position);
}

/* Sets the position to `from` plus a step along the packed momentum. */
static void advance(const Step *step, Walker *walker, const double *from, const double *momentum,
                    double factor) {
    for (size_t i = 0; i < step->coordinate_count; i++)
        walker->chain->position[step->coordinates[i]] = from[i] + factor * step->sizes[i] * momentum[i];
}

/* Mirrors the momentum in the contour at the position; where that has no direction, turns it round. */
static void reflect(const Step *step, Walker *walker, const double *momentum, double *reflected) {
    double *grad = walker->scratch[WALKER_SCRATCH_COUNT - 1], along = 0, squares = 0;
    walker_tempered(walker, walker->beta, grad);
    for (size_t i = 0; i < step->coordinate_count; i++) {
        double slope = step->sizes[i] * grad[step->coordinates[i]];
        along += slope * momentum[i];
        squares += slope * slope;
    }
    bool has_direction = squares > 0 && squares < INFINITY;
    for (size_t i = 0; i < step->coordinate_count; i++)
        reflected[i] = has_direction
                           ? momentum[i] - 2 * along / squares * step->sizes[i] * grad[step->coordinates[i]]
                           : -momentum[i];
}

static void store_negated(const Step *step, Walker *walker, const double *momentum) {
    for (size_t i = 0; i < step->coordinate_count; i++) walker->momentum[step->coordinates[i]] = -momentum[i];
}

/* A reflection counts only if the reverse path would make it too; otherwise the path turns back. */
static void inside_slice(const Step *step, Walker *walker) {
    double level = draw_level(walker), factor = walker_step_factor(walker, step),
           *position = walker->chain->position;
    double *here = walker->scratch[0], *momentum = walker->scratch[1], *reflected = walker->scratch[2];
    step_pack(step, walker_momentum(walker), momentum);
    for (size_t taken = 0; taken < step->count; taken++) {
        step_pack(step, position, here);
        advance(step, walker, here, momentum, factor);
        double logp = walker_evaluate(walker);
        if (is_inside(logp, level)) {
            walker_moved(walker, logp);
            continue;
        }
        step_unpack(step, here, position);
        reflect(step, walker, momentum, reflected);
        advance(step, walker, here, reflected, -factor);
        bool reversible = walker_count(walker, !is_inside(walker_evaluate(walker), level));
        for (size_t i = 0; i < step->coordinate_count; i++)
            momentum[i] = reversible ? reflected[i] : -momentum[i];
        step_unpack(step, here, position);
    }
    store_negated(step, walker, momentum);
}

static void outside_slice(const Step *step, Walker *walker) {
    double level = draw_level(walker), factor = walker_step_factor(walker, step),
           *position = walker->chain->position;
    double *old = walker->scratch[0], *here = walker->scratch[1], *momentum = walker->scratch[2], logp = NAN;
    step_pack(step, position, old);
    step_pack(step, walker_momentum(walker), momentum);
    for (size_t taken = 0, inside = 0; taken < step->count && inside < step->inside; taken++) {
        step_pack(step, position, here);
        advance(step, walker, here, momentum, factor);
        logp = walker_evaluate(walker);
        if (is_inside(logp, level))
            inside++;
        else
            reflect(step, walker, momentum, momentum);
    }
    if (walker_count(walker, is_inside(logp, level))) {
        walker_moved(walker, logp);
        store_negated(step, walker, momentum);
    } else {
        step_unpack(step, old, position);
    }
}

const Operation box_slice_operation = {
    .name = "slice",
    .flags = "gG",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"slice 4", "slice -g 6", "slice -G 6"},
    .apply = box_slice,
    .workspace_new = new_ends,
};

const Operation gaussian_slice_operation = {
    .name = "slice-gaussian",
    .flags = "e",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"slice-gaussian 1", "slice-gaussian -e 5"},
    .apply = gaussian_slice,
};

const Operation inside_slice_operation = {
    .name = "slice-inside",
    .arguments = {ARGUMENT_COUNT, ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"heatbath 0.5 slice-inside 6 0.5 negate"},
    .apply = inside_slice,
};

const Operation outside_slice_operation = {
    .name = "slice-outside",
    .arguments = {ARGUMENT_COUNT_INSIDE, ARGUMENT_SIZE},
    .traits = OPERATION_MOVES,
    .examples = {"heatbath 0.5 slice-outside 6 0.4 negate", "heatbath slice-outside 8/3 0.5"},
    .apply = outside_slice,
};
