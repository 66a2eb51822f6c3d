/* Metropolis-Hastings with a proposal written in the model language. */
#include "runtime/programs/proposal.h"
#include "runtime/programs/walker.h"
#include "runtime/support/error.h"

#include <string.h>

typedef struct {
    const Proposer *proposer;
    Proposal *proposal;
} Compiled;

static funnel_status bind(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    const Density *density = program->density;
    if (!density->proposer)
        return program_error(error, step->operation->name, "it needs a model, not a callback");
    Compiled *compiled = ARENA_NEW(arena, Compiled, 1);
    step->coordinates = ARENA_NEW(arena, size_t, density->dim);
    funnel_error failure;
    *compiled = (Compiled){density->proposer, density->proposer->compile(density, step->text, &failure)};
    if (!compiled->proposal) return error_set(error, failure.status, "%s", failure.message);
    step->shared = compiled;
    for (size_t j = 0; j < density->dim; j++)
        if (compiled->proposer->moves(compiled->proposal, j)) step->coordinates[step->coordinate_count++] = j;
    return FUNNEL_OK;
}

static void unbind(Step *step) {
    const Compiled *compiled = step->shared;
    compiled->proposer->free(compiled->proposal);
}

static void *workspace_new(const Step *step, Walker *walker, Arena *arena) {
    (void)walker, (void)arena;
    const Compiled *compiled = step->shared;
    return compiled->proposer->workspace_new(compiled->proposal);
}

static void workspace_free(const Step *step, void *workspace) {
    ((const Compiled *)step->shared)->proposer->workspace_free(workspace);
}

static void hastings(const Step *step, Walker *walker) {
    const Compiled *compiled = step->shared;
    Chain *chain = walker->chain;
    double *proposed = memcpy(walker->scratch[0], chain->position, walker->size * sizeof(double));
    chain->evaluations += 2;
    if (!walker_accepts(walker,
                        compiled->proposer->propose(walker->workspaces[step->index], &chain->rng, proposed)))
        return;
    memcpy(chain->position, proposed, walker->size * sizeof(double));
    walker_moved_blindly(walker);
}

const Operation hastings_operation = {
    .name = "mh",
    .arguments = {ARGUMENT_TEXT},
    .traits = OPERATION_UNTEMPERED | OPERATION_COMPILES,
    .examples = {"mh { g_new ~ Normal(g, 1) }"},
    .apply = hastings,
    .bind = bind,
    .unbind = unbind,
    .workspace_new = workspace_new,
    .workspace_free = workspace_free,
};
