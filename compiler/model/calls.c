/* The functions of a model's Density, which run its entry points in a workspace. */
#include "compiler/interp/interp.h"
#include "compiler/model/model.h"
#include "runtime/support/crew.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ModelDensity *owner;
    double *work, *state, *registers, *position;
    Crew *crew;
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
    Workspace workspace = {
        owner, memory + starts[1], memory + starts[2], memory + starts[3], memory + starts[4], NULL};
    return memcpy(memory, &workspace, sizeof workspace);
}

static void workspace_free(void *workspace) {
    if (workspace) crew_free(((Workspace *)workspace)->crew);
    free(workspace);
}

static void use_threads(void *workspace, size_t threads) {
    Workspace *w = workspace;
    w->crew = crew_new(threads < MAX_PARTS ? threads : MAX_PARTS);
    memcpy(&w->state[STATE_CREW], &w->crew, sizeof w->crew);
}

CALLS_GENERATED_CODE static inline double run(const Workspace *w, EntryKind kind, const double *input,
                                              double *output) {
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

static void set_influence(void *workspace, double influence) {
    ((const Workspace *)workspace)->state[STATE_DISTRUST] = 1 - influence;
}

void density_set_calls(ModelDensity *own) {
    Density *density = &own->density;
    const Code *codes = own->codes;
    density->workspace_new = workspace_new;
    density->workspace_free = workspace_free;
    density->use_threads =
        codes[ENTRY_GRADIENT].function && density->gradient_cost >= 2 * PART_NANOSECONDS ? use_threads : NULL;
    density->logp_grad = logp_grad;
    density->logp = codes[ENTRY_VALUE].kernel ? logp : NULL;
    density->logp_touching = codes[ENTRY_TOUCHING].kernel ? logp_touching : NULL;
    density->values = values;
    density->place = place;
    density->explain = explain;
    density->variant = variant;
    density->parts.tempered = codes[ENTRY_TEMPERED_VALUE].kernel ? tempered : NULL;
    density->parts.draw_prior = codes[ENTRY_DRAW].kernel ? draw_prior : NULL;
    density->parts.simulate = codes[ENTRY_SIMULATE].kernel ? simulate : NULL;
    density->parts.pointwise = codes[ENTRY_POINTWISE].kernel ? pointwise : NULL;
    density->suspect.set_influence = density->suspect.owns ? set_influence : NULL;
    if (own->form == FORM_SITES)
        density->sites = (DensitySites){
            own->model->sites.count, own->model->sites.items, set_sites, observe_sites, to_plain, from_plain};
}
