/* A variable that shares no factor is summed alone, in vector loops. The others go to the forest if their
 * graph has no loop, and to the buckets if it has one or the forest declines the table. */
#include "runtime/elimination/elimination.h"

#include "runtime/elimination/buckets.h"
#include "runtime/elimination/forest.h"

#include <math.h>
#include <stdlib.h>

struct EliminationPlan {
    Arena arena, temporary;
    size_t variable_count, scratch_size;
    LIST(size_t) constants; /* the entries of factors with no scope */
    Unary lone;             /* its weights come first in the scratch */
    Forest forest;
    Buckets buckets;
    size_t outcome; /* in the scratch: how the last sum went */
};

enum { NOT_FINITE, BY_FOREST, BY_BUCKETS };

/* False if one variable or one factor is too dear already. */
static bool simplify(Planner *planner, const EliminationProblem *given) {
    size_t term_count = 0, all_states = 0;
    for (size_t v = 0; v < given->variable_count; v++) {
        all_states += given->state_counts[v];
        if (given->state_counts[v] > ELIMINATION_MAX_TABLE || all_states > ELIMINATION_MAX_TOTAL)
            return false;
    }
    if (given->factor_count >= UINT32_MAX) return false;
    for (size_t f = 0; f < given->factor_count; f++) term_count += given->factors[f].term_count;
    EliminationFactor *factors = ARENA_NEW(planner->temporary, EliminationFactor, given->factor_count);
    EliminationTerm *terms = ARENA_NEW(planner->temporary, EliminationTerm, term_count);
    for (size_t f = 0, used = 0; f < given->factor_count; used += factors[f++].term_count) {
        factors[f] = (EliminationFactor){given->factors[f].base, used, 0};
        for (size_t i = 0, size = 1; i < given->factors[f].term_count; i++) {
            EliminationTerm term = given->terms[given->factors[f].first_term + i];
            size *= given->state_counts[term.variable];
            if (size > ELIMINATION_MAX_TABLE) return false;
            if (given->state_counts[term.variable] > 1) terms[used + factors[f].term_count++] = term;
        }
    }
    planner->problem = *given;
    planner->problem.factors = factors;
    planner->problem.terms = terms;
    return true;
}

static size_t owner_of(const Planner *planner, const EliminationFactor *factor) {
    const EliminationTerm *scope = planner->problem.terms + factor->first_term;
    size_t owner = scope[0].variable;
    for (size_t i = 1; i < factor->term_count; i++)
        if (planner->step_of[scope[i].variable] < planner->step_of[owner]) owner = scope[i].variable;
    return owner;
}

static void assign_factors(Planner *planner, EliminationPlan *plan) {
    const EliminationProblem *problem = &planner->problem;
    planner->step_of = ARENA_NEW(planner->temporary, uint32_t, problem->variable_count);
    for (size_t v = 0; v < problem->variable_count; v++) planner->step_of[v] = NO_STEP;
    for (size_t s = 0; s < planner->order.count; s++) planner->step_of[planner->order.variables[s]] = s;

    uint32_t *starts = planner->owned_starts =
        ARENA_NEW(planner->temporary, uint32_t, problem->variable_count + 2);
    planner->owned = ARENA_NEW(planner->temporary, uint32_t, problem->factor_count);
    for (size_t f = 0; f < problem->factor_count; f++) {
        if (problem->factors[f].term_count)
            starts[owner_of(planner, problem->factors + f) + 2]++;
        else
            LIST_PUSH(planner->kept, plan->constants, problem->factors[f].base);
    }
    for (size_t v = 0; v < problem->variable_count; v++) starts[v + 2] += starts[v + 1];
    for (size_t f = 0; f < problem->factor_count; f++)
        if (problem->factors[f].term_count)
            planner->owned[starts[owner_of(planner, problem->factors + f) + 1]++] = f;
}

static EliminationStatus make_plan(const EliminationProblem *problem, EliminationPlan *plan) {
    Planner planner = {.kept = &plan->arena, .temporary = &plan->temporary};
    if (!simplify(&planner, problem) || !order_find(planner.temporary, &planner.problem, &planner.order))
        return ELIMINATION_TOO_DEAR;
    assign_factors(&planner, plan);
    unary_plan(&planner, false, &plan->lone, NULL);
    planner_reserve(&planner, plan->lone.size);
    if (planner.order.width == 1) forest_plan(&planner, &plan->forest);
    plan->outcome = planner_reserve(&planner, 1);
    buckets_plan(&planner, &plan->buckets);
    plan->variable_count = problem->variable_count;
    plan->scratch_size = planner.scratch_size;
    return ELIMINATION_OK;
}

static EliminationStatus try_plan(const EliminationProblem *problem, EliminationPlan *plan) {
    jmp_buf out_of_memory;
    plan->arena.on_failure = plan->temporary.on_failure = &out_of_memory;
    EliminationStatus status = ELIMINATION_NO_MEMORY;
    if (setjmp(out_of_memory) == 0) status = make_plan(problem, plan);
    plan->arena.on_failure = plan->temporary.on_failure = NULL;
    return status;
}

EliminationStatus elimination_plan_new(const EliminationProblem *problem, EliminationPlan **plan) {
    *plan = calloc(1, sizeof **plan);
    if (!*plan) return ELIMINATION_NO_MEMORY;
    EliminationStatus status = try_plan(problem, *plan);
    arena_clear(&(*plan)->temporary);
    if (status == ELIMINATION_OK) return status;
    elimination_plan_free(*plan);
    *plan = NULL;
    return status;
}

void elimination_plan_free(EliminationPlan *plan) {
    if (!plan) return;
    arena_clear(&plan->arena);
    free(plan);
}

size_t elimination_scratch_size(const EliminationPlan *plan) {
    return plan->scratch_size;
}

double elimination_sum(const EliminationPlan *plan, const double *table, double *scratch) {
    double total = 0;
    bool by_forest = plan->forest.paths.count && forest_sum(&plan->forest, table, scratch, &total);
    if (!by_forest) total = buckets_sum(&plan->buckets, table, scratch);
    LIST_EACH (entry, plan->constants) total += table[*entry];
    unary_gather(&plan->lone, table, scratch);
    LIST_EACH (group, plan->lone.groups) {
        Cells cells = unary_cells(group, scratch);
        total += kernels()->normalize(&cells, NULL);
    }
    scratch[plan->outcome] = !isfinite(total) ? NOT_FINITE : by_forest ? BY_FOREST : BY_BUCKETS;
    return total == INFINITY ? NAN : total;
}

void elimination_adjoint(const EliminationPlan *plan, double seed, double *table_adjoint, double *scratch) {
    if (scratch[plan->outcome] == NOT_FINITE || seed == 0) return;
    LIST_EACH (entry, plan->constants) table_adjoint[*entry] += seed;
    unary_scatter(&plan->lone, seed, scratch, table_adjoint);
    if (scratch[plan->outcome] == BY_FOREST)
        forest_adjoint(&plan->forest, seed, table_adjoint, scratch);
    else
        buckets_adjoint(&plan->buckets, seed, table_adjoint, scratch);
}

void elimination_draw(const EliminationPlan *plan, Rng *rng, double *states, double *scratch) {
    if (scratch[plan->outcome] == NOT_FINITE) {
        for (size_t v = 0; v < plan->variable_count; v++) states[v] = NAN;
        return;
    }
    const uint32_t *variable = plan->lone.variables;
    LIST_EACH (group, plan->lone.groups) {
        for (size_t i = 0; i < group->count; i++)
            states[*variable++] =
                unary_draw_state(rng, group->states, scratch + group->start + i, group->pitch);
    }
    if (scratch[plan->outcome] == BY_FOREST)
        forest_draw(&plan->forest, rng, states, scratch);
    else
        buckets_draw(&plan->buckets, rng, states, scratch);
}
