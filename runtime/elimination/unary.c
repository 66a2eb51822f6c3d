#include "runtime/elimination/unary.h"

#include "runtime/elimination/key_set.h"
#include "runtime/random/rng.h"

#include <string.h>

enum { ALIGNED_DOUBLES = 8 };

typedef LIST(size_t) RunNumbers;

static void form_groups(Planner *planner, bool linked, Unary *unary) {
    const EliminationProblem *problem = &planner->problem;
    KeySet sizes = {0};
    uint32_t *group_of = ARENA_NEW(planner->temporary, uint32_t, problem->variable_count);
    for (size_t v = 0; v < problem->variable_count; v++) {
        if ((planner->step_of[v] != NO_STEP) != linked) continue;
        group_of[v] = key_set_add(planner->temporary, &sizes, problem->state_counts[v]);
        if (group_of[v] == unary->groups.count)
            LIST_PUSH(planner->kept, unary->groups, (UnaryGroup){.states = problem->state_counts[v]});
        unary->groups.items[group_of[v]].count++;
    }
    size_t *next = ARENA_NEW(planner->temporary, size_t, unary->groups.count);
    LIST_EACH (group, unary->groups) {
        next[group - unary->groups.items] = unary->count;
        unary->count += group->count;
        group->start = unary->size;
        group->pitch = group->count + (group->count > ALIGNED_DOUBLES ? -group->count % ALIGNED_DOUBLES : 0);
        unary->size += group->states * group->pitch;
        unary->size += -unary->size % ALIGNED_DOUBLES;
    }
    unary->variables = ARENA_NEW(planner->kept, uint32_t, unary->count);
    for (size_t v = 0; v < problem->variable_count; v++)
        if ((planner->step_of[v] != NO_STEP) == linked) unary->variables[next[group_of[v]]++] = v;
}

static bool extend(UnaryRun *run, const UnaryRun *next) {
    size_t count = run->cells.count;
    if (run->stride != next->stride || run->cells.start + count != next->cells.start) return false;
    if (count == 1) run->step = (ptrdiff_t)(next->base - run->base);
    if (run->base + count * run->step != next->base) return false;
    run->cells.count++;
    return true;
}

/* A variable's j-th factor continues the run that holds its predecessor's, if it can. */
static void add_runs(Planner *planner, size_t variable, UnaryGroup cells, RunNumbers *open, Unary *unary) {
    size_t j = 0;
    const EliminationFactor *factor;
    EACH_OWNED(factor, planner, variable) {
        if (factor->term_count != 1) continue;
        UnaryRun run = {cells, factor->base, planner_stride(planner, factor, variable), 0};
        if (j == open->count) {
            LIST_PUSH(planner->temporary, *open, unary->runs.count);
        } else if (extend(unary->runs.items + open->items[j], &run)) {
            j++;
            continue;
        }
        open->items[j++] = unary->runs.count;
        LIST_PUSH(planner->kept, unary->runs, run);
    }
}

void unary_plan(Planner *planner, bool linked, Unary *unary, UnaryPlace *places) {
    form_groups(planner, linked, unary);
    const uint32_t *variable = unary->variables;
    LIST_EACH (group, unary->groups) {
        RunNumbers open = {0};
        for (size_t i = 0; i < group->count; i++, variable++) {
            UnaryGroup cells = {group->start + i, group->states, 1, group->pitch};
            add_runs(planner, *variable, cells, &open, unary);
            if (places) places[*variable] = (UnaryPlace){cells.start, cells.pitch};
        }
    }
}

void unary_gather(const Unary *unary, const double *table, double *weights) {
    if (!unary->size) return;
    const Kernels *kernel = kernels();
    memset(weights, 0, unary->size * sizeof *weights);
    LIST_EACH (run, unary->runs) {
        Cells cells = unary_cells(&run->cells, weights);
        kernel->gather(&cells, table + run->base, run->stride, run->step);
    }
}

void unary_scatter(const Unary *unary, double seed, double *marginals, double *table_adjoint) {
    const Kernels *kernel = kernels();
    LIST_EACH (run, unary->runs) {
        Cells cells = unary_cells(&run->cells, marginals);
        kernel->scatter(&cells, seed, table_adjoint + run->base, run->stride, run->step);
    }
}

size_t unary_draw_state(Rng *rng, size_t states, const double *weights, size_t pitch) {
    double total = 0, sum = 0;
    for (size_t k = 0; k < states; k++) total += weights[k * pitch];
    double target = rng_uniform(rng) * total;
    size_t state = 0;
    for (size_t k = 0; k < states && sum <= target; k++) {
        if (weights[k * pitch] > 0) state = k;
        sum += weights[k * pitch];
    }
    return state;
}
