/* Slice sampling of many coordinates at once: sections 5 and 7 of Neal, "Slice sampling" (2003). */
#include "runtime/programs/walker.h"

/* After this many points outside the slice the chain stays, which is exact too. */
enum { MOST_TRIES = 100000 };

static double draw_level(Walker *walker) {
    return walker_logp(walker) - noise_exponential(&walker->noise);
}

static bool is_inside(double logp, double level) {
    return logp >= level && logp < INFINITY;
}

/* The side times the gradient says how much of the miss each coordinate is to blame for. Under -g only the
 * worst is shrunk, and under -G also those within half of it. Returns the least blame that is shrunk. */
static double least_blame(const Step *step, const double *sides, const double *grad, size_t dim) {
    double worst = 0;
    for (size_t j = 0; j < dim; j++) worst = fmax(worst, sides[j] * fabs(grad[j]));
    return isfinite(worst) ? worst * (step_has(step, 'G') ? 0.5 : 1) : 0;
}

/* Moves the sides of the box that are to blame in to the rejected point. The gradient is in scratch[3]. */
static void shrink_by_gradient(const Step *step, Walker *walker, double *low, double *high, double *point) {
    double *own = walker->chain->position, *grad = walker->scratch[3], *sides = walker->scratch[4];
    for (size_t j = 0; j < walker->dim; j++) sides[j] = high[j] - low[j];
    double least = least_blame(step, sides, grad, walker->dim);
    for (size_t j = 0; j < walker->dim; j++)
        if (!(sides[j] * fabs(grad[j]) < least)) *(point[j] > own[j] ? &high[j] : &low[j]) = point[j];
}

static double evaluate_with_gradient(Walker *walker, Lanes *point) {
    double *own = walker->chain->position;
    walker->chain->position = (double *)point;
    double logp = walker_tempered(walker, walker->beta, walker->scratch[3]);
    walker->chain->position = own;
    return logp;
}

/* The box spans the whole position, with no width where the step does not move. */
FOR_EACH_PROCESSOR static void box_slice(const Step *step, Walker *walker) {
    typedef __typeof__((Lanes){0} > (Lanes){0}) Mask;
    size_t width = lanes_for(walker->size);
    double level = draw_level(walker), factor = walker_step_factor(walker, step);
    Lanes *position = (Lanes *)walker->chain->position, *point = (Lanes *)walker->scratch[0];
    Lanes *low = (Lanes *)walker->scratch[1], *high = (Lanes *)walker->scratch[2];
    bool guided = step_has(step, 'g') || step_has(step, 'G');
    const LooseLanes *shares = (const LooseLanes *)noise_take(&walker->noise, NOISE_UNIFORM, walker->size);
    for (size_t j = 0; j < width; j++) {
        Lanes sides = factor * ((const Lanes *)step->all_sizes)[j];
        low[j] = position[j] - sides * shares[j];
        high[j] = low[j] + sides;
    }
    walker->tally.slice_updates++;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        shares = (const LooseLanes *)noise_take(&walker->noise, NOISE_UNIFORM, walker->size);
        for (size_t j = 0; j < width; j++) point[j] = low[j] + (high[j] - low[j]) * shares[j];
        walker->tally.slice_evaluations++;
        double logp = guided ? evaluate_with_gradient(walker, point) : walker_evaluate_at(walker, point);
        if (is_inside(logp, level)) {
            for (size_t j = 0; j < width; j++) position[j] = point[j];
            walker_moved(walker, logp);
            return;
        }
        if (guided && isfinite(logp)) {
            shrink_by_gradient(step, walker, (double *)low, (double *)high, (double *)point);
            continue;
        }
        for (size_t j = 0; j < width; j++) {
            Mask above = point[j] > position[j];
            high[j] = (Lanes)((above & (Mask)point[j]) | (~above & (Mask)high[j]));
            low[j] = (Lanes)((above & (Mask)low[j]) | (~above & (Mask)point[j]));
        }
    }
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
            walker_count(walker, true);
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
