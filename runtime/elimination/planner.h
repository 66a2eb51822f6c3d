/* What the three parts of a plan are made from. Both arenas jump when memory runs out. */
#pragma once

#include "runtime/elimination/order.h"

typedef struct {
    Arena *kept, *temporary;
    EliminationProblem problem; /* with variables of one state dropped from the scopes */
    Order order;
    uint32_t *step_of; /* each variable's place in the order, or NO_STEP */
    /* Each factor belongs to the first of its variables to be summed out. Variable v owns
     * owned[owned_starts[v]] up to owned[owned_starts[v + 1]]. */
    uint32_t *owned_starts, *owned;
    size_t scratch_size;
} Planner;

#define NO_STEP UINT32_MAX

/* Returns where `count` doubles start in the scratch. */
static inline size_t planner_reserve(Planner *planner, size_t count) {
    size_t start = planner->scratch_size;
    planner->scratch_size += count;
    return start;
}

static inline size_t planner_stride(const Planner *planner, const EliminationFactor *factor,
                                    size_t variable) {
    const EliminationTerm *scope = planner->problem.terms + factor->first_term;
    for (size_t i = 0; i < factor->term_count; i++)
        if (scope[i].variable == variable) return scope[i].stride;
    return 0;
}

#define EACH_OWNED(factor, planner, variable)                             \
    for (uint32_t at_ = (planner)->owned_starts[variable];                \
         at_ < (planner)->owned_starts[(variable) + 1] &&                 \
         ((factor) = (planner)->problem.factors + (planner)->owned[at_]); \
         at_++)
