/* Turns a model into what ABC needs. A second copy of it, in which the data are unknowns too, is the
 * simulator. That copy loses all terms but the priors of the proposed parameters. */
#include "compiler/model/model.h"
#include "funnel/evaluate.h"
#include "runtime/abc/abc.h"
#include "runtime/support/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PROPOSED = 200, MOST_SUMMARIES = 200 };

/* Flags of a variable of the simulator. What is simulated is drawn from its `~`, and never proposed. */
enum { IS_SIMULATED = 1, IS_HIDDEN = 2, IS_SUMMARY = 4 };

typedef LIST(size_t) Indices;

typedef struct {
    const funnel_model *real;
    const funnel_abc_options *options;
    const double *real_values;
    char *edges;
    unsigned char *flags; /* by placement */
    AbcModel abc;
} Plan;

static const Placement *find(const funnel_model *model, const char *name, size_t length) {
    for (size_t i = 0; i < model->shown_count; i++) {
        const Placement *placement = &model->placements.items[i];
        if (!strncmp(placement->shown.name, name, length) && !placement->shown.name[length]) return placement;
    }
    return NULL;
}

static const Placement *twin(const Plan *plan, const Placement *placement) {
    return find(plan->real, placement->shown.name, strlen(placement->shown.name));
}

static void check_simulable(funnel_model *model) {
    LIST_EACH (variable, model->graph->variables) {
        if ((*variable)->flat)
            ir_fail(&model->ir, "cannot simulate the model: %s has no `~`", (*variable)->name);
    }
    LIST_EACH (term, model->graph->terms) {
        if (term->kind == TERM_PRIOR) continue;
        source_error(
            &model->source, term->span, "this term cannot be simulated",
            "ABC draws from the `~` statements, so each must have a parameter or a data name on its left",
            &model->error);
        longjmp(*model->arena.on_failure, 1);
    }
    if (model->graph->has_constraints)
        ir_fail(&model->ir,
                "cannot simulate the model: a declared constraint changes what its `~` statements "
                "say\nhint: truncate the prior instead, as in `x ~ D(..) in (a, b)`");
}

static bool is_of_data(const funnel_model *model, const Variable *report) {
    LIST_EACH (entry, model->graph->actions) {
        if (entry->role == ROLE_REPORT && entry->owner == report &&
            entry->action.value->reads & (READS_ACTIVE | READS_LABEL))
            return false;
    }
    return !report->is_unknown;
}

static void mark_variables(funnel_model *model, Plan *plan) {
    plan->flags = ARENA_NEW(&model->arena, unsigned char, model->shown_count);
    for (size_t i = 0; i < model->shown_count; i++) {
        const Placement *placement = &model->placements.items[i], *real = twin(plan, placement);
        if (placement->shown.kind != FUNNEL_PARAMETER || placement->coordinate_count != placement->shown.size)
            plan->flags[i] = IS_SIMULATED;
        if (!real || placement->variable->imputed) plan->flags[i] |= IS_HIDDEN;
    }
    for (const char *name = plan->options->latent; name && *(name += strspn(name, " ,"));) {
        size_t length = strcspn(name, " ,");
        const Placement *placement = find(model, name, length);
        if (!placement || placement->shown.kind == FUNNEL_REPORTED)
            ir_fail(&model->ir, "the model has no parameter %.*s to treat as latent", (int)length, name);
        plan->flags[placement - model->placements.items] = IS_SIMULATED | IS_HIDDEN;
        name += length;
    }
}

/* Whatever depends on something simulated is simulated too. A report on simulated data is not saved, and it
 * is a summary if the real data alone gives it. */
static void follow_edges(funnel_model *model, Plan *plan) {
    for (bool changed = true; changed;) {
        changed = false;
        for (const char *line = plan->edges; *line; line += strcspn(line, "\n") + 1) {
            const char *second = line + strcspn(line, "\t") + 1;
            const Placement *parent = find(model, line, strcspn(line, "\t")),
                            *child = find(model, second, strcspn(second, "\n"));
            if (!parent || !child) continue;
            unsigned char *flags = &plan->flags[child - model->placements.items], before = *flags;
            *flags |= plan->flags[parent - model->placements.items] & IS_SIMULATED;
            if (child->shown.kind == FUNNEL_REPORTED && parent->variable->imputed) {
                const Placement *real = twin(plan, child);
                *flags |= IS_HIDDEN | (real && is_of_data(plan->real, real->variable) ? IS_SUMMARY : 0);
            }
            changed |= *flags != before;
        }
    }
}

static void add_values(funnel_model *model, const Plan *plan, unsigned mask, unsigned flags, Indices *list) {
    for (size_t i = 0; i < model->shown_count; i++) {
        const funnel_variable *shown = &model->placements.items[i].shown;
        for (size_t j = 0; (plan->flags[i] & mask) == flags && j < shown->size; j++)
            LIST_PUSH(&model->arena, *list, shown->offset + j);
    }
}

static void list_summaries(funnel_model *model, Plan *plan) {
    Indices summaries = {0};
    add_values(model, plan, IS_SUMMARY, IS_SUMMARY, &summaries);
    if (!summaries.count)
        ir_fail(&model->ir, "ABC needs summaries of the data left of `~`, with no missing cells\n"
                            "hint: report them, as in `report centre = Mean(y)`");
    if (summaries.count > MOST_SUMMARIES)
        ir_fail(&model->ir, "the model reports %zu summaries, and the limit is %d", summaries.count,
                MOST_SUMMARIES);
    double *observed = ARENA_NEW(&model->arena, double, summaries.count);
    for (size_t i = 0, k = 0; i < model->shown_count; i++) {
        const Placement *placement = &model->placements.items[i];
        for (size_t j = 0; plan->flags[i] & IS_SUMMARY && j < placement->shown.size; j++, k++) {
            observed[k] = plan->real_values[twin(plan, placement)->shown.offset + j];
            if (!isfinite(observed[k]))
                ir_fail(&model->ir, "the summary %s is %g for the data",
                        model->value_labels[summaries.items[k]], observed[k]);
        }
    }
    plan->abc.summaries = (ValueIndices){summaries.items, summaries.count};
    plan->abc.observed = observed;
}

static void keep_proposed_priors(funnel_model *model, const Plan *plan) {
    TermList kept = {0};
    LIST_EACH (term, model->graph->terms) {
        const Placement *owner =
            term->owner ? find(model, term->owner->name, strlen(term->owner->name)) : NULL;
        if (owner && !plan->flags[owner - model->placements.items]) LIST_PUSH(&model->arena, kept, *term);
    }
    model->graph->terms = kept;
}

static void make_plan(funnel_model *model, void *context) {
    Plan *plan = context;
    check_simulable(model);
    mark_variables(model, plan);
    follow_edges(model, plan);
    list_summaries(model, plan);
    Indices saved = {0};
    add_values(model, plan, IS_SIMULATED, 0, &saved);
    plan->abc.proposed_count = saved.count;
    if (saved.count > MOST_PROPOSED && plan->options->method == FUNNEL_ABC_PMC)
        ir_fail(&model->ir,
                "PMC would have to propose %zu values, and the limit is %d\n"
                "hint: name the simulator's own variables as latent",
                saved.count, MOST_PROPOSED);
    add_values(model, plan, IS_SIMULATED | IS_HIDDEN, IS_SIMULATED, &saved);
    if (!saved.count) ir_fail(&model->ir, "the model has no parameter that is not latent");
    plan->abc.saved = (ValueIndices){saved.items, saved.count};
    keep_proposed_priors(model, plan);
    plan->abc.simulator = density_build(model, FORM_GIVEN, FUNNEL_NEEDS_VALUE | FUNNEL_NEEDS_SIMULATION);
    if (!plan->abc.simulator->parts.simulate)
        ir_fail(&model->ir,
                "cannot simulate the model: its `~` statements have no order in which to be drawn");
}

/* The values at the origin, of which only those that the data gives are read. The caller frees them. */
static double *values_of_data(const funnel_model *model, funnel_error *error) {
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, error);
    if (!evaluator) return NULL;
    double *values = calloc(model->value_count + funnel_model_position_size(model) + 1, sizeof *values);
    if (values) {
        double *position = values + model->value_count;
        for (size_t i = 0; i < model->discrete_count; i++)
            position[model->dimension + i] =
                fmin(fmax(0, model->discrete_lower[i]), model->discrete_upper[i]);
        funnel_constrain(evaluator, position, values);
    } else {
        error_no_memory(error);
    }
    funnel_evaluator_free(evaluator);
    return values;
}

funnel_abc *funnel_abc_new(const funnel_model *model, const funnel_abc_options *options,
                           funnel_error *error) {
    const funnel_abc_options defaults = {0};
    options = options ? options : &defaults;
    if ((unsigned)options->method > FUNNEL_ABC_REJECTION ||
        (options->has_tolerance && !(options->tolerance >= 0 && isfinite(options->tolerance)))) {
        error_set(error, FUNNEL_BAD_USAGE, "ABC needs a known method, and a tolerance of 0 or more");
        return NULL;
    }
    funnel_model_options simulating = model->options;
    simulating.simulates = true;
    double *values = values_of_data(model, error);
    funnel_model *simulator =
        values ? funnel_model_new(model->source.text, model->source.length, model->data, &simulating, error)
               : NULL;
    Plan plan = {model, options, values,
                 .edges = simulator ? funnel_model_dump(simulator, FUNNEL_DUMP_GRAPH, error) : NULL};
    funnel_abc *abc = plan.edges && !model_try(simulator, make_plan, &plan, error)
                          ? abc_run(&plan.abc, options, error)
                          : NULL;
    free(plan.edges);
    funnel_model_free(simulator);
    free(values);
    return abc;
}
