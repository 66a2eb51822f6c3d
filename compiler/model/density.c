/* Compiles the entry points that a sampler needs, and describes them as a Density. */
#include "compiler/interp/interp.h"
#include "compiler/model/model.h"
#include "runtime/programs/proposal.h"

#include <string.h>

/* An entry point that runs once per saved draw is compiled only if interpreting it would cost more. */
enum { MIN_COMPILED_OPERATIONS = 250 };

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

static DensityParts describe_parts(funnel_model *model, unsigned needs) {
    DensityParts parts = {.prior_is_exact = !model->graph->has_constraints};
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

    parts.observation_count = model->observation_count;
    parts.observed = gathered.values.items;
    parts.observed_count = gathered.values.count;
    return parts;
}

static DensitySuspect describe_suspect(funnel_model *model, Form form) {
    if (!model->graph->distrust || form == FORM_GIVEN) return (DensitySuspect){0};
    bool *owns = ARENA_NEW(&model->arena, bool, model->dimension + model->discrete_count + 1);
    DensitySuspect suspect = {.owns = owns};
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
        .gradient_cost = kernel_nanoseconds(own->codes[ENTRY_GRADIENT].kernel),
        .proposer = &model_proposer,
        .parts = describe_parts(model, needs),
        .suspect = describe_suspect(model, form),
    };
    density_set_calls(own);
    return &own->density;
}
