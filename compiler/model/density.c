/* A model's entry points, as the Density that samplers take. */
#include "compiler/interp/interp.h"
#include "compiler/model/model.h"
#include "runtime/programs/proposal.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>

/* An entry point that runs once per saved draw is compiled only if interpreting it would cost more. */
enum { MIN_COMPILED_OPERATIONS = 250 };

/* Each density keeps copies, so that later compiling changes nothing under a running chain. */
typedef struct {
    Density density;
    funnel_model *model;
    Form form;
    Code codes[ENTRY_COUNT];
    size_t work_size, register_count;
} ModelDensity;

typedef struct {
    const ModelDensity *owner;
    double *work, *state, *registers, *position;
} Workspace;

static void *workspace_new(const Density *density) {
    const ModelDensity *owner = (const ModelDensity *)density;
    size_t sizes[] = {TILE_ROWS, owner->work_size, owner->model->state.size, owner->register_count,
                      density->dim + density->discrete_count};
    size_t starts[6] = {0};
    for (int i = 0; i < 5; i++) starts[i + 1] = starts[i] + (sizes[i] / TILE_ROWS + 1) * TILE_ROWS;
    double *memory = aligned_alloc(TILE_ROWS * sizeof(double), starts[5] * sizeof(double));
    if (!memory) return NULL;
    memset(memory, 0, starts[5] * sizeof(double));
    Workspace workspace = {owner, memory + starts[1], memory + starts[2], memory + starts[3],
                           memory + starts[4]};
    return memcpy(memory, &workspace, sizeof workspace);
}

static inline double run(const Workspace *w, EntryKind kind, const double *input, double *output) {
    const Code *code = &w->owner->codes[kind];
    if (code->function) return code->function(input, output, w->work, w->state, code->linkage.table.items);
    return interp_run(code->kernel, &(Frame){{(double *)input, output, w->work, w->state}}, w->registers);
}

static double logp_grad(void *workspace, const double *position, double *grad) {
    return run(workspace, ENTRY_GRADIENT, position, grad);
}

static double logp(void *workspace, const double *position) {
    return run(workspace, ENTRY_VALUE, position, NULL);
}

static double logp_touching(void *workspace, const double *position, size_t coordinate) {
    const Workspace *w = workspace;
    w->state[STATE_COORDINATE] = (double)coordinate;
    return run(w, ENTRY_TOUCHING, position, NULL);
}

static void use_stream(const Workspace *w, Rng *rng) {
    memcpy(&w->state[STATE_RNG], &rng, sizeof rng);
}

static void values(void *workspace, const double *position, Rng *rng, double *out) {
    use_stream(workspace, rng);
    run(workspace, ENTRY_VALUES, position, out);
}

/* Gives the input of an entry point that writes over the position. */
static const double *copy_position(const Workspace *w, const double *position) {
    const Density *density = &w->owner->density;
    size_t size = density->dim + density->discrete_count;
    return size ? memcpy(w->position, position, size * sizeof *position) : w->position;
}

static funnel_status place(void *workspace, const double *start, double *position, funnel_error *error) {
    const Workspace *w = workspace;
    funnel_model *model = w->owner->model;
    const Density *density = &w->owner->density;
    for (size_t i = 0; i < model->parameter_count; i++) {
        w->state[model->state.start + i] = start[i];
        if (isnan(start[i]) || (i < model->continuous_count && w->owner->form != FORM_GIVEN)) continue;
        size_t label = i - model->continuous_count;
        if (i >= model->continuous_count &&
            !(start[i] == floor(start[i]) && start[i] >= model->discrete_lower[label] &&
              start[i] <= model->discrete_upper[label]))
            return error_set(error, FUNNEL_BAD_INPUT, "%s = %g is outside its support",
                             model->value_labels[i], start[i]);
        position[i - model->continuous_count + density->dim] = start[i];
    }
    if (w->owner->form == FORM_GIVEN) return FUNNEL_OK;
    const double *before = copy_position(w, position);
    if (run(w, ENTRY_PLACE, before, position) != 0) {
        explain_failure(model, w->owner->form, true, before, w->state, error);
        return FUNNEL_BAD_INPUT;
    }
    for (size_t i = 0; i < density->dim; i++)
        if (!isfinite(position[i]))
            return error_set(error, FUNNEL_BAD_INPUT,
                             "the starting values put %s on the edge of its support, or outside it",
                             model->coordinate_names[i]);
    return FUNNEL_OK;
}

static void explain(void *workspace, const double *position, funnel_error *error) {
    const Workspace *w = workspace;
    const Density *density = &w->owner->density;
    if (isfinite(run(w, ENTRY_GRADIENT, position, w->position)))
        for (size_t i = 0; i < density->dim; i++)
            if (!isfinite(w->position[i])) {
                error_set(error, FUNNEL_BAD_INPUT, "the density is finite, but its derivative by %s is %g",
                          density->coordinate_names[i], w->position[i]);
                return;
            }
    explain_failure(w->owner->model, w->owner->form, false, position, w->state, error);
}

static void set_sites(void *workspace, const double *precision, const double *shift) {
    const Workspace *w = workspace;
    const funnel_model *model = w->owner->model;
    for (size_t i = 0; i < model->sites.count; i++) {
        w->state[model->state.precision + model->sites.items[i]] = precision[i];
        w->state[model->state.shift + model->sites.items[i]] = shift[i];
    }
}

static void observe_sites(void *workspace, double *value, double *score) {
    const Workspace *w = workspace;
    const funnel_model *model = w->owner->model;
    for (size_t i = 0; i < model->sites.count; i++) {
        value[i] = w->state[model->state.value + model->sites.items[i]];
        score[i] = w->state[model->state.score + model->sites.items[i]];
    }
}

static void to_plain(void *workspace, const double *position, double *plain) {
    run(workspace, ENTRY_TO_PLAIN, copy_position(workspace, position), plain);
}

static void from_plain(void *workspace, const double *plain, double *position) {
    run(workspace, ENTRY_FROM_PLAIN, copy_position(workspace, plain), position);
}

static double tempered(void *workspace, const double *position, double weight, double *log_likelihood,
                       double *grad) {
    const Workspace *w = workspace;
    w->state[STATE_WEIGHT] = weight;
    double result = run(w, grad ? ENTRY_TEMPERED_GRADIENT : ENTRY_TEMPERED_VALUE, position, grad);
    if (log_likelihood) *log_likelihood = w->state[STATE_LIKELIHOOD];
    return result;
}

static double draw_prior(void *workspace, Rng *rng, double *position) {
    const Workspace *w = workspace;
    const Density *density = &w->owner->density;
    use_stream(w, rng);
    run(w, ENTRY_DRAW, copy_position(w, position), position);
    for (size_t i = 0; i < density->dim + density->discrete_count; i++)
        if (!isfinite(position[i])) return NAN;
    return run(w, ENTRY_DRAW_DENSITY, position, NULL);
}

static bool simulate(void *workspace, const double *given, Rng *rng, double *out) {
    const Workspace *w = workspace;
    const funnel_model *model = w->owner->model;
    for (size_t i = 0; i < model->parameter_count; i++) w->state[model->state.start + i] = given[i];
    use_stream(w, rng);
    return run(w, ENTRY_SIMULATE, copy_position(w, given), out) == 0;
}

static void pointwise(void *workspace, const double *position, double *log_likelihood) {
    run(workspace, ENTRY_POINTWISE, position, log_likelihood);
}

static const Density *variant(const Density *density, funnel_scale scale, unsigned needs,
                              funnel_error *error) {
    return funnel_model_density(density->model, scale, needs, error);
}

static bool is_wanted(const funnel_model *model, EntryKind kind, unsigned needs) {
    static const unsigned needed_for[ENTRY_COUNT] = {
        [ENTRY_VALUE] = FUNNEL_NEEDS_VALUE,
        [ENTRY_TOUCHING] = FUNNEL_NEEDS_COORDINATES,
        [ENTRY_TEMPERED_GRADIENT] = FUNNEL_NEEDS_PARTS,
        [ENTRY_TEMPERED_VALUE] = FUNNEL_NEEDS_PARTS,
        [ENTRY_POINTWISE] = FUNNEL_NEEDS_POINTWISE,
        [ENTRY_DRAW] = FUNNEL_NEEDS_PARTS,
        [ENTRY_DRAW_DENSITY] = FUNNEL_NEEDS_PARTS,
        [ENTRY_SIMULATE] = FUNNEL_NEEDS_SIMULATION,
    };
    if (model->discrete_count || needs & FUNNEL_NEEDS_COORDINATES)
        needs |= FUNNEL_NEEDS_VALUE | FUNNEL_NEEDS_COORDINATES;
    return !needed_for[kind] || needs & needed_for[kind];
}

static bool is_worth_compiling(const Code *code, EntryKind kind, unsigned needs) {
    if (kind == ENTRY_PLACE || kind == ENTRY_TO_PLAIN || kind == ENTRY_FROM_PLAIN) return false;
    return kind == ENTRY_GRADIENT
               ? needs & FUNNEL_NEEDS_GRADIENT || code->kernel->operations >= MIN_COMPILED_OPERATIONS
               : kind != ENTRY_VALUES || code->kernel->operations >= MIN_COMPILED_OPERATIONS;
}

static void gather_codes(ModelDensity *own, unsigned needs) {
    funnel_model *model = own->model;
    Code *codes[ENTRY_COUNT] = {0}, *fresh[ENTRY_COUNT];
    size_t count = 0;
    for (EntryKind kind = 0; kind < ENTRY_COUNT; kind++) {
        codes[kind] = is_wanted(model, kind, needs) ? entry_code(model, own->form, kind) : NULL;
        if (codes[kind] && !codes[kind]->function && model->options.engine == FUNNEL_ENGINE_JIT &&
            is_worth_compiling(codes[kind], kind, needs))
            fresh[count++] = codes[kind];
    }
    double start = model_clock();
    if (count && !model->jit) model->jit = jit_new(model->options.vector_width, &model->error);
    if (count && (!model->jit || jit_compile(model->jit, fresh, count, &model->error) != FUNNEL_OK))
        longjmp(*model->arena.on_failure, 1);
    model->seconds.compile += model_clock() - start;
    for (EntryKind kind = 0; kind < ENTRY_COUNT; kind++) {
        if (!codes[kind]) continue;
        own->codes[kind] = *codes[kind];
        size_t registers = 2 * (size_t)codes[kind]->kernel->register_count;
        own->work_size = codes[kind]->work_size > own->work_size ? codes[kind]->work_size : own->work_size;
        own->register_count = registers > own->register_count ? registers : own->register_count;
    }
}

/* Elements of a structure that no coordinate moves, found by trying two positions. */
static const bool *find_fixed_values(const ModelDensity *own) {
    funnel_model *model = own->model;
    if (model->dimension == model->continuous_count || own->form == FORM_GIVEN) return NULL;
    Assembly a = assemble(model, (Recipe){.form = FORM_PLAIN});
    a.output->size = model->continuous_count;
    LIST_EACH (placement, model->placements) {
        if (placement->is_shown && placement->shown.kind <= FUNNEL_IMPUTED &&
            placement->coordinate_count < placement->shown.size)
            assembly_output(&a, placement, placement->shown.offset);
    }
    const Kernel *kernel = pipeline_run(&a, false, false);
    double *input = ARENA_NEW(&model->scratch, double, a.input->size), *outputs[2];
    for (int k = 0; k < 2; k++) {
        outputs[k] = ARENA_NEW(&model->scratch, double, model->continuous_count);
        for (size_t i = 0; i < model->continuous_count; i++) outputs[k][i] = k;
        for (size_t i = 0; i < model->dimension; i++) input[i] = 0.3 * sin((double)(i + 1) * (k + 1));
        pipeline_interpret(model, kernel, input, outputs[k], NULL, 0);
    }
    bool *fixed = ARENA_NEW(&model->arena, bool, model->value_count);
    for (size_t i = 0; i < model->continuous_count; i++) fixed[i] = outputs[0][i] == outputs[1][i];
    return fixed;
}

typedef struct {
    Arena *arena;
    LIST(double) values;
} Gathered;

static bool gather(void *context, const double *values) {
    Gathered *gathered = context;
    LIST_PUSH(gathered->arena, gathered->values, values[0]);
    return true;
}

static DensityParts describe_parts(const ModelDensity *own, unsigned needs) {
    funnel_model *model = own->model;
    DensityParts parts = {.tempered = own->codes[ENTRY_TEMPERED_VALUE].kernel ? tempered : NULL,
                          .draw_prior = own->codes[ENTRY_DRAW].kernel ? draw_prior : NULL,
                          .simulate = own->codes[ENTRY_SIMULATE].kernel ? simulate : NULL,
                          .prior_is_exact = !model->graph->has_constraints};
    LIST_EACH (variable, model->graph->variables) {
        parts.flat_parameter =
            !parts.flat_parameter && (*variable)->flat ? (*variable)->name : parts.flat_parameter;
    }
    LIST_EACH (term, model->graph->terms) {
        parts.prior_is_exact &= term->kind != TERM_ENERGY;
        parts.has_likelihood |= term->kind == TERM_LIKELIHOOD;
    }
    if (!(needs & FUNNEL_NEEDS_POINTWISE)) return parts;
    Gathered gathered = {.arena = &model->arena};
    LIST_EACH (observed, model->graph->observed) {
        interp_visit(&model->ir, observed->scope, (Visit){gather, &gathered, &observed->value, 1});
    }
    parts.pointwise = pointwise;
    parts.observation_count = model->observation_count;
    parts.observed = gathered.values.items;
    parts.observed_count = gathered.values.count;
    return parts;
}

static void set_influence(void *workspace, double influence) {
    ((const Workspace *)workspace)->state[STATE_DISTRUST] = 1 - influence;
}

static DensitySuspect describe_suspect(funnel_model *model, Form form) {
    if (!model->graph->distrust || form == FORM_GIVEN) return (DensitySuspect){0};
    bool *owns = ARENA_NEW(&model->arena, bool, model->dimension + model->discrete_count + 1);
    DensitySuspect suspect = {owns, NULL, set_influence};
    LIST_EACH (placement, model->placements) {
        if (!placement->variable->suspect) continue;
        memset(owns + placement->coordinate, true, placement->coordinate_count);
        if (placement->variable->flat) suspect.flat_parameter = placement->variable->name;
    }
    return suspect;
}

const Density *density_build(funnel_model *model, Form form, unsigned needs) {
    ModelDensity *own = ARENA_NEW(&model->arena, ModelDensity, 1);
    own->model = model;
    own->form = form;
    gather_codes(own, needs);
    own->density = (Density){
        .model = model,
        .dim = form == FORM_GIVEN ? model->continuous_count : model->dimension,
        .discrete_count = model->discrete_count,
        .discrete_lower = model->discrete_lower,
        .discrete_upper = model->discrete_upper,
        .coordinate_names = form == FORM_GIVEN ? model->value_labels : model->coordinate_names,
        .value_count = model->value_count,
        .continuous_value_count = model->continuous_count,
        .value_names = model->value_names,
        .value_labels = model->value_labels,
        .value_is_fixed = find_fixed_values(own),
        .workspace_new = workspace_new,
        .workspace_free = free,
        .logp_grad = logp_grad,
        .gradient_cost = kernel_nanoseconds(own->codes[ENTRY_GRADIENT].kernel),
        .logp = own->codes[ENTRY_VALUE].kernel ? logp : NULL,
        .logp_touching = own->codes[ENTRY_TOUCHING].kernel ? logp_touching : NULL,
        .values = values,
        .place = place,
        .explain = explain,
        .variant = variant,
        .proposer = &model_proposer,
        .parts = describe_parts(own, needs),
        .suspect = describe_suspect(model, form),
    };
    if (form == FORM_SITES)
        own->density.sites = (DensitySites){model->sites.count, model->sites.items, set_sites,
                                            observe_sites,      to_plain,           from_plain};
    return &own->density;
}
