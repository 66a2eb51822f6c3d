/* A proposal is a second model: the target's parameters, declared flat, and a `~` for each NAME_new. Drawing
 * from its prior proposes, and its density on the model's scale is q(new | current). */
#include "runtime/programs/proposal.h"

#include "compiler/model/model.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char SUFFIX[] = "_new";

/* Each of the two models, for drawing and placing, and for its density on the model's scale. */
enum { TARGET, TARGET_SCALED, PROPOSAL, PROPOSAL_SCALED, DENSITY_COUNT };

/* Where a variable of the target is among the values of the two models. */
typedef struct {
    const funnel_variable *variable;
    size_t current, proposed; /* SIZE_MAX if it does not move */
} Link;

struct Proposal {
    funnel_model *model;
    const Density *densities[DENSITY_COUNT];
    size_t parameter_count, link_count;
    Link links[];
};

static bool is_readable(const funnel_variable *variable) {
    return variable->size && (variable->kind == FUNNEL_PARAMETER || variable->kind == FUNNEL_DISCRETE);
}

static funnel_model *compile_text(const funnel_model *target, const char *text, funnel_error *error) {
    Text whole = {0};
    for (size_t i = 0; i < funnel_model_variable_count(target); i++) {
        const funnel_variable *variable = funnel_model_variable(target, i);
        if (!is_readable(variable)) continue;
        text_add(&whole, "param %s", variable->name);
        for (int k = 0; k < variable->rank; k++) text_add(&whole, "%c%zu", k ? ',' : '[', variable->dims[k]);
        text_add(&whole, "%s; ", variable->rank ? "]" : "");
    }
    text_add(&whole, "\n%s", text);
    funnel_model *model = NULL;
    if (whole.failed)
        error_no_memory(error);
    else
        model = funnel_model_new(whole.chars, whole.length, NULL,
                                 &(funnel_model_options){.file_name = "proposal"}, error);
    text_clear(&whole);
    return model;
}

static funnel_status link_variable(Proposal *proposal, const funnel_variable *own, funnel_error *error) {
    Link *named = NULL, *renewed = NULL;
    for (Link *link = proposal->links; link < proposal->links + proposal->link_count; link++) {
        size_t length = strlen(link->variable->name);
        if (strncmp(own->name, link->variable->name, length) != 0) continue;
        if (!own->name[length]) named = link;
        if (!strcmp(own->name + length, SUFFIX)) renewed = link;
    }
    if (named) {
        named->current = own->offset;
        return FUNNEL_OK;
    }
    if (!renewed || renewed->variable->kind != FUNNEL_PARAMETER || own->kind != FUNNEL_PARAMETER)
        return error_set(error, FUNNEL_BAD_USAGE,
                         "proposal: %s is not NAME%s for a continuous parameter NAME of the model", own->name,
                         SUFFIX);
    if (own->size != renewed->variable->size)
        return error_set(error, FUNNEL_BAD_USAGE, "proposal: %s has %zu elements, but %s has %zu", own->name,
                         own->size, renewed->variable->name, renewed->variable->size);
    renewed->proposed = own->offset;
    return FUNNEL_OK;
}

static bool is_current(const Proposal *proposal, const Variable *variable) {
    for (size_t i = 0; i < proposal->link_count; i++)
        if (!strcmp(proposal->links[i].variable->name, variable->name)) return true;
    return false;
}

/* The Hastings ratio holds only if all that is new is drawn, and nothing else is. */
static funnel_status check_draws(const Proposal *proposal, funnel_error *error) {
    const Graph *graph = proposal->model->graph;
    LIST_EACH (term, graph->terms) {
        if (term->owner && is_current(proposal, term->owner))
            return error_set(error, FUNNEL_BAD_USAGE,
                             "proposal: %s is the current value, so it takes no `~`; write %s%s",
                             term->owner->name, term->owner->name, SUFFIX);
    }
    LIST_EACH (variable, graph->variables) {
        if ((*variable)->flat && !is_current(proposal, *variable))
            return error_set(error, FUNNEL_BAD_USAGE, "proposal: every element of %s needs a `~`",
                             (*variable)->name);
    }
    return FUNNEL_OK;
}

static funnel_status link_models(Proposal *proposal, const funnel_model *target, funnel_error *error) {
    for (size_t i = 0; i < funnel_model_variable_count(target); i++)
        if (is_readable(funnel_model_variable(target, i)))
            proposal->links[proposal->link_count++] = (Link){funnel_model_variable(target, i), 0, SIZE_MAX};
    size_t count = funnel_model_variable_count(proposal->model);
    if (count == proposal->link_count)
        return error_set(error, FUNNEL_BAD_USAGE, "proposal: it has no NAME%s ~ ...", SUFFIX);
    funnel_status status = check_draws(proposal, error);
    for (size_t i = 0; !status && i < count; i++)
        status = link_variable(proposal, funnel_model_variable(proposal->model, i), error);
    return status;
}

static void proposal_free(Proposal *proposal) {
    funnel_model_free(proposal->model);
    free(proposal);
}

static bool find_densities(Proposal *proposal, const funnel_model *target, funnel_error *error) {
    const Density **densities = proposal->densities;
    densities[TARGET_SCALED] = funnel_model_density(target, FUNNEL_MODEL_SCALE, FUNNEL_NEEDS_VALUE, error);
    if (!densities[TARGET_SCALED]) return false;
    densities[PROPOSAL] =
        funnel_model_density(proposal->model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_PARTS, error);
    if (!densities[PROPOSAL]) return false;
    const DensityParts *parts = &densities[PROPOSAL]->parts;
    if (!parts->draw_prior || !parts->prior_is_exact || parts->has_likelihood)
        return !error_set(error, FUNNEL_BAD_USAGE,
                          "proposal: it may hold only `~` statements and definitions");
    densities[PROPOSAL_SCALED] =
        funnel_model_density(proposal->model, FUNNEL_MODEL_SCALE, FUNNEL_NEEDS_VALUE, error);
    return densities[PROPOSAL_SCALED];
}

static Proposal *compile(const Density *density, const char *text, funnel_error *error) {
    const funnel_model *target = density->model;
    Proposal *proposal = calloc(1, sizeof *proposal + funnel_model_variable_count(target) * sizeof(Link));
    if (!proposal) {
        error_no_memory(error);
        return NULL;
    }
    proposal->densities[TARGET] = density;
    proposal->parameter_count = funnel_model_parameter_count(target);
    proposal->model = compile_text(target, text, error);
    if (proposal->model && !link_models(proposal, target, error) && find_densities(proposal, target, error))
        return proposal;
    proposal_free(proposal);
    return NULL;
}

static bool moves(const Proposal *proposal, size_t coordinate) {
    const char *name = proposal->densities[TARGET]->coordinate_names[coordinate];
    for (const Link *link = proposal->links; link < proposal->links + proposal->link_count; link++) {
        size_t length = strlen(link->variable->name);
        if (!strncmp(name, link->variable->name, length) && (!name[length] || name[length] == '['))
            return link->proposed != SIZE_MAX;
    }
    return false;
}

typedef struct {
    const Proposal *proposal;
    void *workspaces[DENSITY_COUNT];
    double *values, *pair, *pair_position; /* of the target, and of the proposal's model */
    double numbers[];
} Workspace;

static void workspace_free(void *room) {
    Workspace *workspace = room;
    for (int i = 0; i < DENSITY_COUNT; i++)
        if (workspace->workspaces[i])
            workspace->proposal->densities[i]->workspace_free(workspace->workspaces[i]);
    free(workspace);
}

static void *workspace_new(const Proposal *proposal) {
    size_t value_count = proposal->densities[TARGET]->value_count,
           pair_count = proposal->densities[PROPOSAL]->value_count;
    Workspace *workspace = calloc(1, sizeof *workspace + (value_count + 2 * pair_count) * sizeof(double));
    if (!workspace) return NULL;
    workspace->proposal = proposal;
    workspace->values = workspace->numbers;
    workspace->pair = workspace->values + value_count;
    workspace->pair_position = workspace->pair + pair_count;
    for (int i = 0; i < DENSITY_COUNT; i++) {
        workspace->workspaces[i] = proposal->densities[i]->workspace_new(proposal->densities[i]);
        if (workspace->workspaces[i]) continue;
        workspace_free(workspace);
        return NULL;
    }
    return workspace;
}

/* log p(values) + log q(proposed | current). */
static double log_joint(const Workspace *workspace) {
    const Density *const *densities = workspace->proposal->densities;
    return densities[TARGET_SCALED]->logp(workspace->workspaces[TARGET_SCALED], workspace->values) +
           densities[PROPOSAL_SCALED]->logp(workspace->workspaces[PROPOSAL_SCALED], workspace->pair);
}

/* The declared parameters come first and are unbounded, so their coordinates are their values. */
static double propose(void *room, Rng *rng, double *position) {
    Workspace *workspace = room;
    const Proposal *proposal = workspace->proposal;
    const Density *target = proposal->densities[TARGET], *own = proposal->densities[PROPOSAL];
    const Link *end = proposal->links + proposal->link_count;
    double *values = workspace->values, *pair = workspace->pair;
    target->values(workspace->workspaces[TARGET], position, rng, values);
    for (const Link *link = proposal->links; link < end; link++)
        memcpy(workspace->pair_position + link->current, values + link->variable->offset,
               link->variable->size * sizeof *values);
    if (isnan(own->parts.draw_prior(workspace->workspaces[PROPOSAL], rng, workspace->pair_position)))
        return NAN;
    own->values(workspace->workspaces[PROPOSAL], workspace->pair_position, rng, pair);

    double forward = log_joint(workspace);
    for (const Link *link = proposal->links; link < end; link++)
        for (size_t i = 0; link->proposed != SIZE_MAX && i < link->variable->size; i++) {
            double proposed = pair[link->proposed + i];
            pair[link->proposed + i] = pair[link->current + i];
            pair[link->current + i] = values[link->variable->offset + i] = proposed;
        }
    double log_ratio = log_joint(workspace) - forward;
    return isfinite(log_ratio) && !target->place(workspace->workspaces[TARGET], values, position, NULL)
               ? log_ratio
               : NAN;
}

const Proposer model_proposer = {compile, proposal_free, moves, workspace_new, workspace_free, propose};
