/* Draws of one coordinate from its conditional distribution.
 *
 * On the unconstrained scale, every common conjugate conditional has the log density c + a x - b f(x) for one
 * of a few curves f. Three evaluations give a and b, and a fourth, at the draw, shows whether the curve was
 * the right one. A coordinate that fails goes on to the next curve for good, and in the end to slice
 * sampling. */
#include "runtime/programs/conditional.h"
#include "runtime/random/variates.h"

typedef enum { CURVE_SQUARE, CURVE_EXPONENTIAL, CURVE_SOFTPLUS } Curve;

typedef struct {
    Curve curve;
    double power; /* of an exponential */
} Family;

static const Family families[] = {
    {CURVE_SQUARE, 0},       /* a normal mean or coefficient */
    {CURVE_EXPONENTIAL, 1},  /* the log of a gamma rate or precision */
    {CURVE_EXPONENTIAL, -1}, /* of an inverse-gamma variance */
    {CURVE_EXPONENTIAL, -2}, /* of its square root */
    {CURVE_SOFTPLUS, 0},     /* the logit of a beta probability */
};

enum { FAMILY_COUNT = sizeof families / sizeof *families, MOST_ENUMERATED = 64, DOUBLING_LIMIT = -30 };

static const double ROUNDING = 1e-13; /* relative error allowed for in a log density */

/* What a chain has learned of a coordinate. */
typedef struct {
    double family, log_width, updates;
} Knowledge;

/* The log density relative to that at `origin`: a (x - origin) - b rise(x). */
typedef struct {
    Family family;
    double origin, a, b;
} Fit;

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double rise(const Fit *fit, double x) {
    double offset = x - fit->origin;
    switch (fit->family.curve) {
    case CURVE_SQUARE: return offset * offset / 2;
    case CURVE_EXPONENTIAL: return expm1(fit->family.power * offset);
    case CURVE_SOFTPLUS: return softplus(x) - softplus(fit->origin);
    }
    return NAN;
}

static double fitted(const Fit *fit, double x) {
    return fit->a * (x - fit->origin) - fit->b * rise(fit, x);
}

/* `below` and `above` are the log densities at origin -+ width, less that at the origin. */
static Fit fit_family(Family family, double origin, double width, double below, double above) {
    Fit fit = {.family = family, .origin = origin};
    double rise_below = rise(&fit, origin - width), rise_above = rise(&fit, origin + width);
    fit.b = -(below + above) / (rise_below + rise_above);
    fit.a = (above + fit.b * rise_above) / width;
    return fit;
}

/* NaN if the fit is no proper distribution. */
static double draw_from(const Fit *fit, Rng *rng) {
    double a = fit->a, b = fit->b, power = fit->family.power;
    if (!(b > 0 && b < INFINITY && isfinite(a))) return NAN;
    switch (fit->family.curve) {
    case CURVE_SQUARE: return fit->origin + a / b + rng_normal(rng) / sqrt(b);
    case CURVE_EXPONENTIAL:
        return a / power > 0 ? fit->origin + (variate_log_gamma(rng, a / power) - log(b)) / power : NAN;
    case CURVE_SOFTPLUS:
        if (!(a > 0 && a < b)) return NAN;
        double successes = variate_log_gamma(rng, a);
        return successes - variate_log_gamma(rng, b - a);
    }
    return NAN;
}

static bool draw_conjugate(const Conditional *conditional, Knowledge *knowledge, double width) {
    double x = conditional->start, here = conditional->logp;
    double below = conditional_at(conditional, x - width) - here,
           above = conditional_at(conditional, x + width) - here;
    double noise = ROUNDING * (1 + fabs(here) + fabs(below) + fabs(above));
    for (; knowledge->family >= 0 && knowledge->family < FAMILY_COUNT; knowledge->family++) {
        Fit fit = fit_family(families[(int)knowledge->family], x, width, below, above);
        double drawn = draw_from(&fit, &conditional->walker->chain->rng);
        if (!isfinite(drawn)) continue;
        double logp = conditional_at(conditional, drawn), reach = 1 + fabs(drawn - x) / width;
        if (!(fabs(logp - here - fitted(&fit, drawn)) <= fmin(1e-9 + noise * reach * reach, 1e-3))) continue;
        conditional_move(conditional, logp);
        return true;
    }
    return false;
}

/* Keeps each value in turn with its share of the weight so far. */
static void draw_among(const Conditional *conditional, double first, size_t count) {
    double total = 0, top = -INFINITY, kept = NAN;
    for (size_t i = 0; i < count; i++) {
        double logp = conditional_at(conditional, first + (double)i);
        if (!isfinite(logp)) continue;
        double new_top = fmax(top, logp), weight = exp(logp - new_top);
        total = total * exp(top - new_top) + weight;
        top = new_top;
        if (rng_uniform(&conditional->walker->chain->rng) * total <= weight) kept = first + (double)i;
    }
    conditional->walker->chain->position[conditional->coordinate] = isnan(kept) ? conditional->start : kept;
    walker_moved_blindly(conditional->walker);
}

static void gibbs_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    Walker *walker = conditional->walker;
    const Density *density = walker->chain->density;
    if (conditional->is_discrete) {
        size_t entry = conditional->coordinate - walker->dim;
        double lower = density->discrete_lower[entry], count = density->discrete_upper[entry] - lower + 1;
        if (count <= MOST_ENUMERATED) {
            draw_among(conditional, lower, (size_t)count);
            return;
        }
    }
    Knowledge *knowledge = (Knowledge *)walker->states[step->index] + i;
    double width = size * exp(knowledge->log_width);
    bool may_be_conjugate = !conditional->is_discrete && knowledge->family < FAMILY_COUNT;
    if (!may_be_conjugate || !draw_conjugate(conditional, knowledge, width))
        slice_update(conditional, 4 * width, DOUBLING_LIMIT);
    double moved = fabs(walker->chain->position[conditional->coordinate] - conditional->start);
    if (walker->adapting && moved > 0)
        knowledge->log_width += log(moved / width) / (++knowledge->updates + 1);
}

static funnel_status bind_gibbs(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena, (void)program, (void)error;
    step->state_size = step->coordinate_count * sizeof(Knowledge) / sizeof(double);
    return FUNNEL_OK;
}

/* The fit at -1, 0 and 1 does not depend on the coordinate, so it is an independence proposal: always
 * accepted if the conditional is normal, and still exact if it is not. */
static void gaussian_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)step, (void)i, (void)size;
    Walker *walker = conditional->walker;
    double centre = conditional_at(conditional, 0), below = conditional_at(conditional, -1) - centre;
    Fit fit = fit_family(families[0], 0, 1, below, conditional_at(conditional, 1) - centre);
    double drawn = draw_from(&fit, &walker->chain->rng),
           logp = isfinite(drawn) ? conditional_at(conditional, drawn) : NAN;
    if (walker_accepts(walker,
                       logp - fitted(&fit, drawn) - (conditional->logp - fitted(&fit, conditional->start))))
        conditional_move(conditional, logp);
    else
        conditional_stay(conditional);
}

static void binary_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)step, (void)i, (void)size;
    draw_among(conditional, 0, 2);
}

static funnel_status bind_binary(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena;
    const Density *density = program->density;
    for (size_t i = 0; i < step->coordinate_count; i++) {
        size_t j = step->coordinates[i];
        if (j >= density->dim &&
            (density->discrete_lower[j - density->dim] < 0 || density->discrete_upper[j - density->dim] > 1))
            return program_error(error, step->operation->name, "%s has values other than 0 and 1; use gibbs",
                                 density->coordinate_names[j]);
    }
    return FUNNEL_OK;
}

static void gibbs(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, gibbs_update);
}

static void gaussian_gibbs(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, gaussian_update);
}

static void binary_gibbs(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, binary_update);
}

const Operation gibbs_operation = {
    .name = "gibbs",
    .flags = "r",
    .arguments = {ARGUMENT_RANGE},
    .traits = OPERATION_MOVES | OPERATION_DISCRETE | OPERATION_ADAPTS,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"gibbs"},
    .apply = gibbs,
    .bind = bind_gibbs,
};

const Operation gaussian_gibbs_operation = {
    .name = "gaussian-gibbs",
    .flags = "r",
    .arguments = {ARGUMENT_RANGE},
    .traits = OPERATION_MOVES,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"gaussian-gibbs"},
    .apply = gaussian_gibbs,
};

const Operation binary_gibbs_operation = {
    .name = "binary-gibbs",
    .flags = "r",
    .arguments = {ARGUMENT_RANGE},
    .traits = OPERATION_MOVES | OPERATION_DISCRETE,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"binary-gibbs on flag"},
    .apply = binary_gibbs,
    .bind = bind_binary,
};
