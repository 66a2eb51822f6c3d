/* Drawing an unknown from its prior. */
#include "compiler/lower/lower.h"

#include <string.h>

enum { MAX_TRIES = 100000 };

typedef struct {
    const Distribution *distribution;
    size_t order, size;
} Drawing;

/* The operands are the bounds followed by the generator's inputs; the stream; and the result. */
static void draw_forward(const void *context, double *const *at) {
    const Drawing *drawing = context;
    const double *bounds = at[0];
    Rng *rng;
    memcpy(&rng, at[1], sizeof rng);
    for (int i = 0; i < MAX_TRIES && bounds[0] <= bounds[1]; i++) {
        drawing->distribution->draw(rng, bounds + 2, drawing->order, at[2]);
        if (!(*at[2] < bounds[0] || *at[2] > bounds[1])) return;
    }
    for (size_t i = 0; i < drawing->size; i++) at[2][i] = NAN;
}

static const Routine draw_routine = {"draw", draw_forward, NULL, 2, 1};

/* The rest of a normal vector can be drawn given its first elements. No other part of a draw can be given. */
static Value given_the_start(Lower *l, const Piece *piece, const Instance *instance, Value drawn) {
    Names *names = library_names(l, instance->names);
    library_bind(l, names, "drawn", drawn);
    library_bind(l, names, "start", piece_load(l, piece, piece->symbol->variable->slots[SLOT_START]));
    library_define(l, names, "given = start == start");
    if (strcmp(instance->use->distribution->name, "MultiNormal") != 0)
        return library_formula(l, names, "If(Sum(given) > 0, Inf - Inf, drawn)", piece->span);
    return library_formula(
        l, names,
        "e = If(given, SolveLower(chol, If(given, start - mean, 0)), SolveLower(chol, drawn - mean));"
        "If(Sum(given != (Indices(n) <= Sum(given))) > 0, Inf - Inf, mean + chol @ e)",
        piece->span);
}

void draw_lower(Lower *l, const Piece *piece, const Instance *instance, Expr valid) {
    Ir *ir = l->ir;
    const Distribution *distribution = instance->use->distribution;
    Shape shape = piece->positions.shape;
    if (l->simulates && !shape.rank) { /* a number that is given need not be drawn */
        Expr start = piece_load(l, piece, piece->symbol->variable->slots[SLOT_START]).body;
        valid = ir_select(ir, ir_eq(ir, start, start), ir->zero, valid);
    }
    Value inputs[DISTRIBUTION_MAX_ARGUMENTS + 2] = {
        value_scalar(ir_select(ir, valid, instance->cuts[0], ir_constant(ir, NAN))),
        value_scalar(instance->cuts[1])};
    size_t count = 2, room = 2, size = shape_room(l, shape);
    bool fixed = ir_is_constant(shape_size(l, shape));
    for (; count - 2 < DISTRIBUTION_MAX_ARGUMENTS && distribution->draw_inputs[count - 2]; count++) {
        inputs[count] = instance_formula(l, instance, distribution->draw_inputs[count - 2], NULL);
        room += shape_room(l, inputs[count].shape);
        fixed &= ir_is_constant(shape_size(l, inputs[count].shape));
    }
    Variable *variable = piece->symbol->variable;
    double passes = scope_position(ir, l->at.scope)->range.upper + 1;
    if (!fixed || !size || passes * (double)room > 1e9) {
        variable->cannot_be_drawn = true;
        return;
    }
    unsigned reads = READS_VARYING | READS_WORK;
    Buffer *given = ir_buffer(ir, "draw inputs", MEMORY_WORK, (size_t)passes * room, reads, RANGE_ANY);
    Buffer *drawn = ir_buffer(ir, "drawn", MEMORY_WORK, (size_t)passes * size, reads, RANGE_ANY);
    Expr slot = scope_position(ir, l->at.scope), start = ir_scale(ir, (double)room, slot), next = start;
    for (size_t i = 0; i < count; i++) {
        Expr indices[FUNNEL_MAX_RANK];
        const Scope *scope = shape_loops(l, inputs[i].shape, l->at.scope, indices);
        Expr position = value_at(l, shape_positions(l, inputs[i].shape), indices);
        lower_emit(l, action_store(scope, given, ir_add(ir, next, position), value_at(l, inputs[i], indices)),
                   ROLE_DRAW, variable, piece->span);
        next = ir_plus(ir, next, (double)shape_room(l, inputs[i].shape));
    }
    Drawing drawing = {distribution, shape.rank ? (size_t)shape.dims[0]->number : 1, size};
    Call call = {&draw_routine, arena_copy(l->arena, &drawing, 1, sizeof drawing), .count = 3,
                 .buffers = {given, l->graph->rng, drawn},
                 .offsets = {start, ir->zero, ir_scale(ir, (double)size, slot)}};
    lower_emit(l,
               (Action){.kind = ACTION_CALL,
                        .scope = l->at.scope,
                        .call = arena_copy(l->arena, &call, 1, sizeof call)},
               ROLE_DRAW, variable, piece->span);
    Value value = value_of_buffer(l, drawn, shape, call.offsets[2]);
    piece_store(l, piece, variable->buffer,
                shape.rank && l->simulates ? given_the_start(l, piece, instance, value) : value, ROLE_DRAW);
}
