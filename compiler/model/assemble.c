/* Picks, from the model's graph, the actions and terms that an entry point needs, and maps each unknown's
 * slots to that entry point's memory. */
#include "compiler/model/model.h"
#include "runtime/random/rng.h"

#include <string.h>

Buffer *state_buffer(funnel_model *model, const char *name, size_t offset, size_t size, Range range) {
    Buffer *buffer = ir_buffer(&model->ir, name, MEMORY_STATE, size, READS_VARYING, range);
    buffer->offset = offset;
    return buffer;
}

static void add_alias(Assembly *a, const Buffer *buffer, Alias alias) {
    map_put(&a->aliases, buffer, NULL, arena_copy(&a->model->arena, &alias, 1, sizeof alias));
}

static bool is_drawn(Recipe recipe, const Variable *variable) {
    return recipe.with_draws && !variable->flat;
}

static bool takes(Recipe recipe, const Placement *owner, Role role) {
    bool transforms = recipe.form != FORM_GIVEN && !(owner && is_drawn(recipe, owner->variable));
    bool as_site = owner && owner->uses_sites && recipe.form == FORM_SITES;
    bool back_as_site = owner && owner->uses_sites && recipe.inverse == FORM_SITES;
    switch (role) {
    case ROLE_ALWAYS: return true;
    case ROLE_TRANSFORM: return transforms;
    case ROLE_PLAIN: return transforms && !as_site;
    case ROLE_SITE: return transforms && as_site;
    case ROLE_CENTRED: return !as_site;
    case ROLE_INVERSE: return recipe.inverts;
    case ROLE_PLAIN_INVERSE: return recipe.inverts && !back_as_site;
    case ROLE_SITE_INVERSE: return recipe.inverts && back_as_site;
    case ROLE_SUPPORT: return recipe.form == FORM_GIVEN || recipe.with_start;
    case ROLE_DRAW: return owner && is_drawn(recipe, owner->variable);
    case ROLE_REPORT: return recipe.with_reports;
    }
    return false;
}

static void alias_slots(Assembly *a, Recipe recipe) {
    funnel_model *model = a->model;
    size_t size = model->dimension;
    Buffer *nudge = state_buffer(model, "nudge", model->state.nudge, size, RANGE_FINITE);
    nudge->reads |= READS_ACTIVE;
    nudge->adjoint = state_buffer(model, "score", model->state.score, size, RANGE_ANY);
    nudge->adjoint->accumulated = true;
    Buffer *start = state_buffer(model, "start", model->state.start, model->parameter_count, RANGE_ANY);
    Buffer *targets[SLOT_COUNT] = {
        [SLOT_COORDINATE] = a->input,
        [SLOT_NEW_COORDINATE] = a->output,
        [SLOT_PRECISION] =
            state_buffer(model, "precision", model->state.precision, size, (Range){0, 1e100, false, false}),
        [SLOT_SHIFT] = state_buffer(model, "shift", model->state.shift, size, RANGE_FINITE),
        [SLOT_NUDGE] = recipe.observes ? nudge : NULL,
        [SLOT_SITE_VALUE] =
            recipe.observes ? state_buffer(model, "value", model->state.value, size, RANGE_ANY) : NULL,
    };
    LIST_EACH (placement, model->placements) {
        const Variable *variable = placement->variable;
        for (int slot = 0; slot < SLOT_COUNT && variable->is_unknown; slot++)
            add_alias(a, variable->slots[slot],
                      (Alias){.target = placement->coordinate_count ? targets[slot] : NULL,
                              placement->coordinates,
                              placement->coordinate});
        if (variable->is_unknown)
            add_alias(a, variable->slots[SLOT_START],
                      recipe.with_start && !variable->summed_out
                          ? (Alias){.target = start, placement->cells, placement->shown.offset}
                          : (Alias){.otherwise = NAN});
    }
}

/* An unknown that is read straight from the input needs no store. */
static void alias_values(Assembly *a, Recipe recipe, const Map *transformed) {
    funnel_model *model = a->model;
    Buffer *labels =
        ir_buffer(&model->ir, "input", MEMORY_INPUT, a->input->size, READS_VARYING, RANGE_FINITE);
    LIST_EACH (placement, model->placements) {
        const Variable *variable = placement->variable;
        if (!variable->is_unknown || variable->summed_out || is_drawn(recipe, variable)) continue;
        Buffer *input = variable->discrete ? labels : a->input;
        if (recipe.form == FORM_GIVEN)
            add_alias(a, variable->buffer,
                      (Alias){.target = input, placement->cells, placement->shown.offset});
        else if (variable->discrete || !(recipe.with_start || map_get(transformed, variable, NULL)))
            add_alias(a, variable->buffer,
                      (Alias){.target = placement->coordinate_count ? input : NULL,
                              placement->coordinates,
                              placement->coordinate});
    }
}

static Expr with_start(Ir *ir, const Variable *variable, const Action *store) {
    Expr given = ir_load(ir, variable->slots[SLOT_START], store->index);
    return ir_select(ir, ir_eq(ir, given, given), given, store->value);
}

static bool copies_coordinate(const GraphAction *entry) {
    const Action *action = &entry->action;
    return action->value->buffer == entry->owner->slots[SLOT_COORDINATE] &&
           action->value->in[0] == action->index;
}

Assembly assemble(funnel_model *model, Recipe recipe) {
    Ir *ir = &model->ir;
    size_t position = model->dimension + model->discrete_count,
           size = recipe.form == FORM_GIVEN ? model->parameter_count : position;
    Assembly a = {model, .interleaves = recipe.interleaves, .aliases = {.arena = ir->arena},
                  .output = ir_buffer(ir, "output", MEMORY_OUTPUT, position, READS_VARYING, RANGE_ANY),
                  .input =
                      ir_buffer(ir, "input", MEMORY_INPUT, size, READS_VARYING | READS_ACTIVE, RANGE_FINITE)};
    Map placements = {.arena = ir->arena}, transformed = placements;
    LIST_EACH (placement, model->placements) {
        map_put(&placements, placement->variable, NULL, placement);
    }
#define OWNER(item) ((item)->owner ? (const Placement *)map_get(&placements, (item)->owner, NULL) : NULL)
    LIST_EACH (entry, model->graph->actions) {
        if (entry->owner && entry->action.buffer == entry->owner->buffer &&
            takes(recipe, OWNER(entry), entry->role) && !copies_coordinate(entry))
            map_add(&transformed, entry->owner, NULL);
    }
    alias_slots(&a, recipe);
    alias_values(&a, recipe, &transformed);
    LIST_EACH (entry, model->graph->actions) {
        Action action = entry->action;
        const Placement *owner = OWNER(entry);
        bool gives_value = owner && action.buffer == entry->owner->buffer;
        const Alias *alias = action.buffer ? map_get(&a.aliases, action.buffer, NULL) : NULL;
        if (!takes(recipe, owner, entry->role) || (alias && (gives_value || !alias->target))) continue;
        if (gives_value && recipe.with_start && entry->owner->is_unknown)
            action.value = with_start(ir, entry->owner, &action);
        LIST_PUSH(ir->arena, a.program.actions, action);
    }
    LIST_EACH (original, model->graph->terms) {
        Term term = *original;
        if (term.own_load && recipe.form != FORM_GIVEN && !recipe.with_start)
            term.value = ir_replace(ir, term.value, term.own_load, term.own_value);
        bool is_jacobian = term.role == ROLE_TRANSFORM || term.role == ROLE_PLAIN;
        if (takes(recipe, OWNER(original), term.role) && !(is_jacobian && model->options.without_jacobian))
            LIST_PUSH(ir->arena, a.terms, term);
    }
#undef OWNER
    return a;
}

void assembly_output(Assembly *a, const Placement *placement, size_t offset) {
    Ir *ir = &a->model->ir;
    size_t count = placement->elements ? placement->elements->size : placement->variable->size;
    if (!count) return;
    const Scope *loop = scope_loop(ir, NULL, ir_constant(ir, (double)count));
    Expr element = placement->elements ? ir_load(ir, placement->elements, loop->var) : loop->var;
    LIST_PUSH(ir->arena, a->program.actions,
              action_store(loop, a->output, ir_plus(ir, loop->var, (double)offset),
                           ir_load(ir, placement->variable->buffer, element)));
}

/* A read that comes too early sees what the work memory held before, so two fillings then disagree. */
bool assembly_is_causal(funnel_model *model, Recipe recipe) {
    Ir *ir = &model->ir;
    Assembly a = assemble(model, recipe);
    Buffer *total = ir_cell(ir, "total", NULL);
    Program all = {.actions = a.program.actions};
    all.actions.capacity = all.actions.count;
    LIST_EACH (placement, model->placements) {
        if (placement->variable->is_unknown && placement->variable->size)
            LIST_PUSH(ir->arena, all.actions,
                      action_add(NULL, total, ir->zero, ir_load(ir, placement->variable->buffer, ir->zero)));
    }
    program_order(ir, &all);
    a.output->size = 0;
    LIST_EACH (placement, model->placements) {
        const Variable *variable = placement->variable;
        if (!variable->is_unknown || !variable->size || !variable->buffer->group) continue;
        assembly_output(&a, placement, a.output->size);
        a.output->size += variable->size;
    }
    if (!a.output->size) return true;
    const Kernel *kernel = pipeline_run(&a, false, false);
    double *input = ARENA_NEW(&model->scratch, double, a.input->size),
           *state = ARENA_NEW(&model->scratch, double, model->state.size), *outputs[2];
    for (size_t i = 0; i < a.input->size; i++)
        input[i] = i < model->dimension ? 0.25 + 0.1 * sin((double)i) : 1;
    for (int i = 0; i < 2; i++) {
        Rng rng, *stream = &rng;
        rng_init(&rng, 1, 0, RNG_CHECK);
        memcpy(&state[STATE_RNG], &stream, sizeof stream);
        outputs[i] = ARENA_NEW(&model->scratch, double, a.output->size);
        pipeline_interpret(model, kernel, input, outputs[i], state, i ? 0.3 : 0.7);
    }
    for (size_t i = 0; i < a.output->size; i++)
        if (outputs[0][i] != outputs[1][i] && !(isnan(outputs[0][i]) && isnan(outputs[1][i]))) return false;
    return true;
}
