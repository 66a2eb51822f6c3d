/* The factors of one variable, summed into one weight per state. Variables with equally many states form a
 * group, laid out with the variable fastest, so that a run of like factors is one vector loop. */
#pragma once

#include "runtime/elimination/planner.h"
#include "runtime/simd/kernels.h"

typedef struct {
    size_t start, states, count, pitch; /* a Cells, at that offset among the weights */
} UnaryGroup;

typedef struct {
    UnaryGroup cells;
    size_t base, stride;
    ptrdiff_t step;
} UnaryRun;

typedef struct {
    uint32_t start, pitch;
} UnaryPlace;

typedef struct {
    LIST(UnaryGroup) groups;
    LIST(UnaryRun) runs;
    size_t size, count;
    uint32_t *variables; /* group by group */
} Unary;

/* Takes the variables that are in the planner's order if `linked`, and otherwise the others. Fills `places`,
 * by variable, unless it is null. */
void unary_plan(Planner *planner, bool linked, Unary *unary, UnaryPlace *places);

static inline Cells unary_cells(const UnaryGroup *group, double *weights) {
    return (Cells){weights + group->start, group->states, group->count, group->pitch};
}

/* Sets each log weight to the sum of its factors. */
void unary_gather(const Unary *unary, const double *table, double *weights);

/* Adds `seed` times each marginal to the adjoints of its factors. */
void unary_scatter(const Unary *unary, double seed, double *marginals, double *table_adjoint);

/* Draws k with probability in proportion to weights[k * pitch]. */
size_t unary_draw_state(Rng *rng, size_t states, const double *weights, size_t pitch);
