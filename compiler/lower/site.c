/* The second form of a location-scale prior, between centred and non-centred: see DensitySites. With
 * x = m + s e, the term is the standard density of e times de/dz. A vector is taken element by element,
 * each given those before it. */
#include "compiler/lower/lower.h"

enum { LOCATION, SCALE, COORDINATE, PRECISION, SHIFT, NUDGE, INPUT_COUNT };

bool site_applies(const Instance *instance) {
    const Use *use = instance->use;
    unsigned reads = 0;
    for (int i = 0; i < use->count; i++) reads |= use->arguments[i].body->reads;
    return use->distribution->location_scale.scale && !use->truncated && reads & READS_ACTIVE &&
           !(reads & READS_LABEL);
}

typedef struct {
    Expr root, centre; /* e = root (z + centre) */
} Fit;

static Fit fit(Ir *ir, Expr location, Expr scale, Expr precision, Expr shift) {
    Expr root =
        ir_div(ir, ir->one, ir_sqrt(ir, ir_plus(ir, ir_mul(ir, precision, ir_mul(ir, scale, scale)), 1)));
    return (Fit){root,
                 ir_mul(ir, ir_mul(ir, root, scale), ir_sub(ir, shift, ir_mul(ir, precision, location)))};
}

/* e, with the nudge in it, so that the later elements follow. */
static Expr standardised_step(Lower *l, const Value *inputs, Expr k, Value earlier) {
    Ir *ir = l->ir;
    Expr scale = value_at(l, inputs[SCALE], (Expr[]){k, k});
    Expr location =
        ir_add(ir, value_at(l, inputs[LOCATION], &k), matrix_row_below(l, inputs[SCALE], k, earlier));
    Fit own = fit(ir, location, scale, value_at(l, inputs[PRECISION], &k), value_at(l, inputs[SHIFT], &k));
    Expr e = ir_mul(ir, own.root, ir_add(ir, value_at(l, inputs[COORDINATE], &k), own.centre));
    return ir_add(ir, e, ir_div(ir, value_at(l, inputs[NUDGE], &k), scale));
}

/* What a site is, element by element. */
typedef struct {
    Value value, e;             /* from z */
    Expr scale, location, back; /* the last two, e among them, from x */
} Site;

static Site scalar_site(Lower *l, const Value *inputs, Expr x) {
    Ir *ir = l->ir;
    Expr location = inputs[LOCATION].body, scale = inputs[SCALE].body;
    Fit own = fit(ir, location, scale, inputs[PRECISION].body, inputs[SHIFT].body);
    Expr e = ir_mul(ir, own.root, ir_add(ir, inputs[COORDINATE].body, own.centre));
    Expr value = ir_add(ir, ir_add(ir, location, inputs[NUDGE].body), ir_mul(ir, scale, e));
    return (Site){value_scalar(value), value_scalar(e), scale, location,
                  ir_div(ir, ir_sub(ir, x, location), scale)};
}

static Site vector_site(Lower *l, Value *inputs, Value x, Span span) {
    Ir *ir = l->ir;
    Expr length = x.shape.dims[0], k = shape_axis(l, x.shape, 0);
    inputs[SCALE] = value_reused(l, inputs[SCALE], 2 * (double)shape_room(l, inputs[SCALE].shape));
    Value scale = inputs[SCALE], own[INPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT; i++) own[i] = inputs[i];
    Value e = lower_scan(l, own, INPUT_COUNT, length, standardised_step);
    Site site = {.scale = value_at(l, scale, (Expr[]){k, k})};
    Expr location = value_at(l, inputs[LOCATION], &k);
    site.value = (Value){.shape = x.shape,
                         .body = ir_add(ir, location, matrix_product(l, (Value[]){scale, e}, 2, span).body)};
    site.e =
        (Value){.shape = x.shape, .body = ir_sub(ir, e.body, ir_div(ir, inputs[NUDGE].body, site.scale))};
    site.back = matrix_solve_lower(
                    l, (Value[]){scale, {.shape = x.shape, .body = ir_sub(ir, x.body, location)}}, 2, span)
                    .body;
    site.location = ir_sub(ir, x.body, ir_mul(ir, site.scale, site.back));
    return site;
}

void site_lower(Lower *l, const Piece *piece, const Instance *instance, Expr valid) {
    Ir *ir = l->ir;
    const LocationScale *family = &instance->use->distribution->location_scale;
    Variable *variable = piece->symbol->variable;
    Value inputs[INPUT_COUNT] = {
        instance_formula(l, instance, family->location, NULL),
        instance_formula(l, instance, family->scale, NULL),
        piece_load(l, piece, variable->slots[SLOT_COORDINATE]),
        piece_load(l, piece, variable->slots[SLOT_PRECISION]),
        piece_load(l, piece, variable->slots[SLOT_SHIFT]),
        piece_load(l, piece, variable->slots[SLOT_NUDGE]),
    };
    Value x = piece_load(l, piece, variable->buffer);
    x.body = family->on_log_scale ? ir_log(ir, x.body) : x.body;
    Site site = x.shape.rank ? vector_site(l, inputs, x, piece->span) : scalar_site(l, inputs, x.body);

    Value value = site.value;
    value.body = family->on_log_scale ? ir_exp(ir, value.body) : value.body;
    piece_store(l, piece, variable->buffer, value, ROLE_SITE);
    piece_store(l, piece, variable->slots[SLOT_SITE_VALUE], family->on_log_scale ? site.value : x, ROLE_SITE);

    Fit back = fit(ir, site.location, site.scale, inputs[PRECISION].body, inputs[SHIFT].body);
    Value slope = {.shape = x.shape, .body = ir_log(ir, back.root)};
    Expr standard = instance_formula(l, instance, family->standard, &site.e).body;
    lower_term(l, (Term){.value = ir_add(ir, standard, value_reduce(l, OP_SUM, slope)),
                         .valid = valid,
                         .role = ROLE_SITE,
                         .owner = variable,
                         .span = instance->use->span,
                         .shown = instance->shown});

    Value coordinate = {.shape = x.shape, .body = ir_sub(ir, ir_div(ir, site.back, back.root), back.centre)};
    piece_store(l, piece, variable->slots[SLOT_NEW_COORDINATE], coordinate, ROLE_SITE_INVERSE);
    variable->has_sites = true;
}
