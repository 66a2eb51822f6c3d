/* The density along one coordinate. In a large model only the terms that the coordinate touches are
 * evaluated. A whole-number coordinate is seen as a continuous one with a step at each half. */
#pragma once

#include "runtime/programs/walker.h"

/* With fewer coordinates, evaluating everything saves more (the starting value is known) than it costs. */
enum { CONDITIONAL_LEAST_SIZE = 12 };

typedef struct {
    Walker *walker;
    size_t coordinate;
    bool is_partial, is_discrete;
    double start, logp; /* where the update began */
} Conditional;

/* The update of the step's i-th coordinate, with its size. It ends with conditional_move or conditional_stay.
 */
typedef void ConditionalUpdate(const Step *step, const Conditional *conditional, size_t i, double size);

static inline double conditional_at(const Conditional *conditional, double x) {
    Chain *chain = conditional->walker->chain;
    const Density *density = chain->density;
    size_t j = conditional->coordinate;
    if (conditional->is_discrete) {
        x = rint(x) + 0.0;
        if (!(x >= density->discrete_lower[j - density->dim] &&
              x <= density->discrete_upper[j - density->dim]))
            return -INFINITY;
    }
    chain->position[j] = x;
    if (!conditional->is_partial) return walker_evaluate(conditional->walker);
    chain->evaluations++;
    return density->logp_touching(chain->workspace, chain->position, j);
}

static inline void conditional_stay(const Conditional *conditional) {
    conditional->walker->chain->position[conditional->coordinate] = conditional->start;
}

/* To the point last evaluated, which gave `logp`. */
static inline void conditional_move(const Conditional *conditional, double logp) {
    if (conditional->is_partial)
        walker_moved_blindly(conditional->walker);
    else
        walker_moved(conditional->walker, logp);
}

/* Updates the step's coordinates in turn, or one at random under -r. */
static inline __attribute__((always_inline)) void conditional_sweep(const Step *step, Walker *walker,
                                                                    ConditionalUpdate *update) {
    Chain *chain = walker->chain;
    bool is_partial =
        chain->density->logp_touching && walker->beta == 1 && walker->size >= CONDITIONAL_LEAST_SIZE;
    double factor = walker_step_factor(walker, step);
    size_t count = step->coordinate_count, first = 0, end = count;
    if (step_has(step, 'r')) end = (first = rng_below(&chain->rng, count)) + 1;
    for (size_t turn = first; turn < end; turn++) {
        size_t i = walker->reversed ? count - 1 - turn : turn, j = step->coordinates[i];
        Conditional conditional = {walker, j, is_partial, j >= walker->dim, chain->position[j], 0};
        conditional.logp = is_partial ? conditional_at(&conditional, conditional.start) : walker_logp(walker);
        update(step, &conditional, i, factor * step->sizes[i]);
    }
}

/* A slice update from an interval of `width`; `limit` is as in Step. */
void slice_update(const Conditional *conditional, double width, long limit);
