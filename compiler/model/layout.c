/* Gives each unknown its coordinates and each shown variable its place among the values, with their names. */
#include "compiler/model/model.h"

#include <string.h>

/* By element, how many before it have the flag; null if all have it. */
static Buffer *ranks_of(Ir *ir, const Variable *variable, unsigned flag, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < variable->size; i++) *count += (variable->elements[i] & flag) != 0;
    if (*count == variable->size || !*count) return NULL;
    Buffer *ranks = ir_static(ir, "places", variable->size);
    for (size_t i = 0, rank = 0; i < variable->size; i++) {
        ranks->values[i] = (double)(rank < *count ? rank : rank - 1);
        rank += (variable->elements[i] & flag) != 0;
    }
    ir_seal(ranks);
    return ir_index_table(ir, "places", ranks);
}

static int kind_of(const Variable *variable) {
    if (!variable->is_unknown || variable->summed_out)
        return variable->reported ? FUNNEL_REPORTED : FUNNEL_REPORTED + 1;
    return variable->discrete ? FUNNEL_DISCRETE : variable->imputed ? FUNNEL_IMPUTED : FUNNEL_PARAMETER;
}

static void place_values(funnel_model *model, Placement *placement) {
    const Variable *variable = placement->variable;
    funnel_variable *shown = &placement->shown;
    shown->offset = model->value_count;
    shown->size = variable->size;
    shown->rank = variable->rank;
    memcpy(shown->dims, variable->dims, sizeof shown->dims);
    if (variable->imputed) {
        placement->cells = ranks_of(&model->ir, variable, ELEMENT_UNKNOWN, &shown->size);
        memset(shown->dims, 0, sizeof shown->dims);
        shown->rank = variable->rank > 0;
        shown->dims[0] = shown->size;
    }
    if (placement->cells) {
        placement->elements = ir_static(&model->ir, "missing", shown->size);
        for (size_t i = 0; i < variable->size; i++)
            if (variable->elements[i] & ELEMENT_UNKNOWN)
                placement->elements->values[placement->cells->integers[i]] = (double)i;
        ir_seal(placement->elements);
    }
    double *observed = variable->imputed ? ARENA_NEW(&model->arena, double, shown->size) : NULL;
    for (size_t i = 0; observed && i < shown->size; i++)
        observed[i] = variable->observed[placement->elements ? (size_t)placement->elements->values[i] : i];
    shown->observed = observed;
    shown->levels = variable->levels ? variable->levels->names : NULL;
    shown->level_count = variable->levels ? variable->levels->count : 0;
    model->value_count += shown->size;
    model->shown_count++;
}

static void name_elements(funnel_model *model, const Placement *placement) {
    const Variable *variable = placement->variable;
    bool has_labels = false;
    for (int d = 0; d < variable->rank; d++) has_labels |= variable->labels[d] != NULL;
    size_t coordinate = placement->coordinate;
    for (size_t i = 0; i < placement->shown.size; i++) {
        size_t element = placement->elements ? (size_t)placement->elements->values[i] : i,
               at = placement->shown.offset + i;
        model->value_names[at] = variable_element_name(&model->arena, variable, element, false);
        model->value_labels[at] = has_labels ? variable_element_name(&model->arena, variable, element, true)
                                             : model->value_names[at];
        if (placement->shown.kind == FUNNEL_DISCRETE) {
            model->discrete_lower[coordinate - model->dimension] = variable->range.lower;
            model->discrete_upper[coordinate - model->dimension] = variable->range.upper;
        }
        if (placement->shown.kind != FUNNEL_REPORTED && variable->elements[element] & ELEMENT_FREE)
            model->coordinate_names[coordinate++] = model->value_labels[at];
    }
}

void layout_place(funnel_model *model) {
    size_t position = 0;
    for (int kind = FUNNEL_PARAMETER; kind <= FUNNEL_REPORTED + 1; kind++) {
        LIST_EACH (variable, model->graph->variables) {
            if (kind_of(*variable) != kind) continue;
            Placement placement = {*variable,
                                   {.name = (*variable)->name, .kind = kind},
                                   .is_shown = kind <= FUNNEL_REPORTED,
                                   .coordinate = position};
            if (kind < FUNNEL_REPORTED)
                placement.coordinates =
                    ranks_of(&model->ir, *variable, ELEMENT_FREE, &placement.coordinate_count);
            if (placement.is_shown) place_values(model, &placement);
            position += placement.coordinate_count;
            LIST_PUSH(&model->arena, model->placements, placement);
        }
        if (kind == FUNNEL_IMPUTED) {
            model->dimension = position;
            model->continuous_count = model->value_count;
        }
        model->parameter_count = kind == FUNNEL_DISCRETE ? model->value_count : model->parameter_count;
    }
    model->discrete_count = position - model->dimension;
    model->value_names = ARENA_NEW(&model->arena, const char *, model->value_count);
    model->value_labels = ARENA_NEW(&model->arena, const char *, model->value_count);
    model->coordinate_names = ARENA_NEW(&model->arena, const char *, position);
    model->discrete_lower = ARENA_NEW(&model->arena, double, model->discrete_count);
    model->discrete_upper = ARENA_NEW(&model->arena, double, model->discrete_count);
    for (size_t i = 0; i < model->shown_count; i++) name_elements(model, &model->placements.items[i]);

    size_t row = (model->dimension / TILE_ROWS + 1) * TILE_ROWS, at = STATE_HEADER;
    model->state = (StateLayout){at,
                                 at + row,
                                 at + 2 * row,
                                 at + 3 * row,
                                 at + 4 * row,
                                 at + 5 * row,
                                 at + 5 * row + model->parameter_count};
}

void layout_sites(funnel_model *model) {
    bool any = false;
    LIST_EACH (placement, model->placements) {
        any |= placement->uses_sites = placement->variable->has_sites;
    }
    /* Priors that refer to each other, or to later elements, have no order in which to be rewritten. */
    if (any && !assembly_is_causal(model, (Recipe){.form = FORM_SITES}))
        LIST_EACH (placement, model->placements) {
            placement->uses_sites &= !placement->variable->buffer->group;
        }
    LIST_EACH (placement, model->placements) {
        const Variable *variable = placement->variable;
        for (size_t i = 0; placement->uses_sites && i < variable->size; i++)
            if (variable->elements[i] & ELEMENT_SITE)
                LIST_PUSH(&model->arena, model->sites,
                          placement->coordinate +
                              (placement->coordinates ? (size_t)placement->coordinates->integers[i] : i));
    }
}
