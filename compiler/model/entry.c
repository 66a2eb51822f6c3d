/* What each entry point of a model computes. */
#include "compiler/interp/interp.h"
#include "compiler/model/model.h"

/* Below this, all the terms cost less than finding those of one coordinate. */
enum { MIN_TOUCHING_OPERATIONS = 300, MAX_TOUCHING_TERMS = 300 };

static TermList summed(Assembly *a, TermList terms, TermKind kind, bool by_rows) {
    funnel_model *model = a->model;
    return eliminate(&model->ir, model->graph, terms, by_rows ? ELIMINATE_BY_ROWS : ELIMINATE_BY_TABLES, kind,
                     &a->program.actions, &model->plans);
}

static Buffer *total_cell(Ir *ir, const char *name, Expr seed) {
    Buffer *cell = ir_cell(ir, name, NULL);
    cell->seed = seed;
    return cell;
}

typedef struct {
    Buffer *prior, *likelihood, *violations;
} Totals;

static void add_terms(Assembly *a, TermList terms, Totals totals) {
    Ir *ir = &a->model->ir;
    LIST_EACH (term, terms) {
        if (term->value != ir->zero)
            LIST_PUSH(ir->arena, a->program.actions,
                      action_add(term->scope,
                                 term->kind == TERM_LIKELIHOOD ? totals.likelihood : totals.prior, ir->zero,
                                 term->value));
        if (term->valid != ir->one)
            LIST_PUSH(ir->arena, a->program.actions,
                      action_add(term->scope, totals.violations, ir->zero, ir_not(ir, term->valid)));
    }
}

static Expr unless_violated(Ir *ir, Buffer *violations, Expr value) {
    return ir_select(ir, ir_load(ir, violations, ir->zero), ir_constant(ir, -INFINITY), value);
}

static void want_gradient(Assembly *a, Form form) {
    a->output->size = form == FORM_GIVEN ? a->model->continuous_count : a->model->dimension;
    a->output->accumulated = true;
    a->input->adjoint = a->output;
}

/* Buffers that the caller reads are zeroed even if nothing is added to them. */
static Kernel *zeroing(Assembly *a, Kernel *kernel, Buffer *buffer) {
    LIST_EACH (zeroed, kernel->zeroed) {
        if (*zeroed == buffer) return kernel;
    }
    if (buffer->accumulated) LIST_PUSH(&a->model->arena, kernel->zeroed, buffer);
    return kernel;
}

static Assembly density_assembly(funnel_model *model, Recipe recipe, bool priors_only) {
    Ir *ir = &model->ir;
    Assembly a = assemble(model, recipe);
    TermList terms = {0};
    LIST_EACH (term, a.terms) {
        if (!priors_only || (term->kind == TERM_PRIOR && term->owner && !term->owner->flat))
            LIST_PUSH(ir->arena, terms, *term);
    }
    Buffer *total = total_cell(ir, "log_density", ir->one), *violations = ir_cell(ir, "violations", NULL);
    add_terms(&a, summed(&a, terms, TERM_LIKELIHOOD, !model->options.unoptimised),
              (Totals){total, total, violations});
    a.program.result = unless_violated(ir, violations, ir_load(ir, total, ir->zero));
    return a;
}

static Kernel *density_kernel(funnel_model *model, Form form, EntryKind kind) {
    Assembly a = density_assembly(model, (Recipe){form, .observes = kind == ENTRY_GRADIENT},
                                  kind == ENTRY_DRAW_DENSITY);
    if (kind == ENTRY_GRADIENT) want_gradient(&a, form);
    return zeroing(&a, pipeline_run(&a, !model->options.unoptimised, kind == ENTRY_GRADIENT), a.output);
}

static Kernel *touching_kernel(funnel_model *model, Form form) {
    Ir *ir = &model->ir;
    if (form != FORM_PLAIN && !model->discrete_count) return NULL;
    Assembly a = density_assembly(model, (Recipe){.form = form}, false);
    pipeline_settle(&a, true);
    if (a.program.actions.count > MAX_TOUCHING_TERMS ||
        kernel_schedule(ir, &a.program)->operations < MIN_TOUCHING_OPERATIONS)
        return NULL;
    Range coordinates = {0, (double)a.input->size, true, false};
    pass_touching(ir, &a.program,
                  ir_load(ir, state_buffer(model, "coordinate", STATE_COORDINATE, 1, coordinates), ir->zero));
    program_order(ir, &a.program);
    pass_expand(ir, &a.program);
    program_verify(ir, &a.program);
    return kernel_schedule(ir, &a.program);
}

/* The sum over labels counts as likelihood, less what the same sum comes to without the data. */
static void move_label_priors(Assembly *a, Totals totals) {
    Ir *ir = &a->model->ir;
    TermList priors = {0};
    bool has_mass_one = true;
    LIST_EACH (term, a->terms) {
        if (term->kind == TERM_LIKELIHOOD || !term_reads_summed_out(ir, a->model->graph, term)) continue;
        LIST_PUSH(ir->arena, priors, *term);
        has_mass_one &= term->kind == TERM_PRIOR && term->owner && term->owner->summed_out;
    }
    if (has_mass_one) return;
    priors = summed(a, priors, TERM_PRIOR, true);
    add_terms(a, priors, totals);
    LIST_EACH (term, priors) {
        term->kind = TERM_LIKELIHOOD;
        term->value = ir_neg(ir, term->value);
    }
    add_terms(a, priors, totals);
}

static Kernel *tempered_kernel(funnel_model *model, Form form, bool differentiate) {
    Ir *ir = &model->ir;
    Assembly a = assemble(model, (Recipe){form, .observes = differentiate});
    Expr weight = ir_load(ir, state_buffer(model, "weight", STATE_WEIGHT, 1, RANGE_FINITE), ir->zero);
    Totals prior = {total_cell(ir, "log_prior", ir->one), total_cell(ir, "log_likelihood", weight),
                    ir_cell(ir, "violations", NULL)};
    Totals data = {prior.prior, prior.likelihood, ir_cell(ir, "impossible", NULL)};
    TermList terms = summed(&a, a.terms, TERM_LIKELIHOOD, !model->options.unoptimised);
    LIST_EACH (term, terms) {
        add_terms(&a, (TermList){term, 1, 1}, term->kind == TERM_LIKELIHOOD ? data : prior);
    }
    move_label_priors(&a, prior);
    Expr likelihood = unless_violated(ir, data.violations, ir_load(ir, data.likelihood, ir->zero));
    a.program.result =
        unless_violated(ir, prior.violations,
                        ir_add(ir, ir_load(ir, prior.prior, ir->zero), ir_times0(ir, weight, likelihood)));
    a.last = action_store(NULL, state_buffer(model, "log_likelihood", STATE_LIKELIHOOD, 1, RANGE_ANY),
                          ir->zero, likelihood);
    if (differentiate) want_gradient(&a, form);
    return zeroing(&a, pipeline_run(&a, !model->options.unoptimised, differentiate), a.output);
}

typedef struct {
    Buffer *places;
    size_t count;
} Numbering;

static bool number_pass(void *context, const double *values) {
    Numbering *numbering = context;
    numbering->places->values[(size_t)values[0]] = (double)numbering->count++;
    return true;
}

static Kernel *pointwise_kernel(funnel_model *model, Form form) {
    Ir *ir = &model->ir;
    Assembly a = assemble(model, (Recipe){.form = form});
    TermList terms = summed(&a, a.terms, TERM_LIKELIHOOD, true);
    Numbering numbering = {0};
    LIST_EACH (term, terms) {
        if (!term->is_observation) continue;
        Expr position = scope_position(ir, term->scope),
             place = ir_plus(ir, position, (double)numbering.count);
        if (scope_is_box(term->scope)) {
            numbering.count += (size_t)scope_volume(term->scope);
        } else {
            size_t before = numbering.count;
            numbering.places = ir_static(ir, "observations", (size_t)position->range.upper + 1);
            interp_visit(ir, term->scope, (Visit){number_pass, &numbering, &position, 1});
            if (numbering.count == before) continue;
            ir_seal(numbering.places);
            place = ir_load(ir, numbering.places, position);
        }
        LIST_PUSH(ir->arena, a.program.actions,
                  action_store(term->scope, a.output, place,
                               ir_select(ir, term->valid, term->value, ir_constant(ir, -INFINITY))));
    }
    model->observation_count = a.output->size = numbering.count;
    return pipeline_run(&a, !model->options.unoptimised, false);
}

static void output_values(Assembly *a) {
    a->output->size = a->model->value_count;
    for (size_t i = 0; i < a->model->shown_count; i++)
        assembly_output(a, &a->model->placements.items[i], a->model->placements.items[i].shown.offset);
}

static void return_violations(Assembly *a) {
    Ir *ir = &a->model->ir;
    Buffer *violations = ir_cell(ir, "violations", NULL);
    LIST_EACH (term, a->terms) {
        if (term->role == ROLE_SUPPORT && !term_reads_summed_out(ir, a->model->graph, term))
            LIST_PUSH(ir->arena, a->program.actions,
                      action_add(term->scope, violations, ir->zero, ir_not(ir, term->valid)));
    }
    a->program.result = ir_load(ir, violations, ir->zero);
}

static bool can_be_drawn(funnel_model *model, Recipe recipe) {
    LIST_EACH (variable, model->graph->variables) {
        if ((*variable)->cannot_be_drawn) return false;
    }
    return assembly_is_causal(model, recipe);
}

static Kernel *simulation_kernel(funnel_model *model) {
    Recipe recipe = {FORM_GIVEN, .with_draws = true};
    recipe.interleaves = !can_be_drawn(model, recipe);
    if (recipe.interleaves && !can_be_drawn(model, recipe)) return NULL;
    recipe.with_start = recipe.with_reports = true;
    Assembly a = assemble(model, recipe);
    output_values(&a);
    return_violations(&a);
    return pipeline_run(&a, false, false);
}

static Kernel *values_kernel(funnel_model *model, Form form) {
    Ir *ir = &model->ir;
    Assembly a = assemble(model, (Recipe){form, .with_reports = true});
    bool needs_labels = false;
    output_values(&a);
    LIST_EACH (variable, model->graph->variables) {
        needs_labels |= (*variable)->summed_out && (*variable)->reported;
    }
    LIST_EACH (entry, model->graph->actions) {
        needs_labels |= entry->role == ROLE_REPORT && entry->action.value->reads & READS_LABEL;
    }
    if (needs_labels)
        eliminate(ir, model->graph, a.terms, ELIMINATE_AND_DRAW, TERM_PRIOR, &a.program.actions,
                  &model->plans);
    return pipeline_run(&a, !model->options.unoptimised, false);
}

static Kernel *position_kernel(funnel_model *model, Recipe recipe) {
    recipe.inverts = true;
    Assembly a = assemble(model, recipe);
    return_violations(&a);
    LIST_EACH (placement, model->placements) {
        if (placement->is_shown && placement->shown.kind == FUNNEL_DISCRETE)
            assembly_output(&a, placement, placement->coordinate);
    }
    return pipeline_run(&a, false, false);
}

static Kernel *build_kernel(funnel_model *model, Form form, EntryKind kind) {
    switch (kind) {
    case ENTRY_GRADIENT:
    case ENTRY_VALUE:
    case ENTRY_DRAW_DENSITY: return density_kernel(model, form, kind);
    case ENTRY_TOUCHING: return touching_kernel(model, form);
    case ENTRY_TEMPERED_GRADIENT:
    case ENTRY_TEMPERED_VALUE: return tempered_kernel(model, form, kind == ENTRY_TEMPERED_GRADIENT);
    case ENTRY_POINTWISE: return pointwise_kernel(model, form);
    case ENTRY_VALUES: return values_kernel(model, form);
    case ENTRY_PLACE:
        return form == FORM_GIVEN
                   ? NULL
                   : position_kernel(model, (Recipe){form, .with_start = true, .inverse = form});
    case ENTRY_TO_PLAIN:
        return form == FORM_SITES ? position_kernel(model, (Recipe){FORM_SITES, .inverse = FORM_PLAIN})
                                  : NULL;
    case ENTRY_FROM_PLAIN:
        return form == FORM_SITES ? position_kernel(model, (Recipe){FORM_PLAIN, .inverse = FORM_SITES})
                                  : NULL;
    case ENTRY_DRAW:
        return form != FORM_GIVEN && can_be_drawn(model, (Recipe){form, .with_draws = true})
                   ? position_kernel(model, (Recipe){form, .with_draws = true, .inverse = form})
                   : NULL;
    case ENTRY_SIMULATE: return form == FORM_GIVEN ? simulation_kernel(model) : NULL;
    case ENTRY_COUNT: break;
    }
    return NULL;
}

Code *entry_code(funnel_model *model, Form form, EntryKind kind) {
    Code **code = &model->codes[form][kind];
    const Kernel *kernel = *code ? NULL : build_kernel(model, form, kind);
    if (kernel)
        *code = arena_copy(&model->arena,
                           &(Code){kernel, linkage_new(&model->arena, kernel), NULL, kernel->work_size}, 1,
                           sizeof **code);
    return *code;
}
