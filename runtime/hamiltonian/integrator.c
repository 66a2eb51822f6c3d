#include "runtime/hamiltonian/integrator.h"

#include <math.h>
#include <string.h>

void phase_point_init(PhasePoint *point, const Density *density, Arena *arena) {
    *point = (PhasePoint){
        .position = lanes_new(arena, density->dim + density->discrete_count),
        .grad = lanes_new(arena, density->dim),
        .momentum = lanes_new(arena, density->dim),
        .force = lanes_new(arena, density->dim),
    };
}

void integrator_init(Integrator *integrator, Chain *chain, Arena *arena) {
    *integrator = (Integrator){.chain = chain, .scratch = lanes_new(arena, chain->density->dim)};
    phase_point_init(&integrator->probe, chain->density, arena);
}

FOR_EACH_PROCESSOR static void launch(Integrator *integrator, PhasePoint *start) {
    const Metric *metric = integrator->metric;
    Chain *chain = integrator->chain;
    rng_normals(&chain->rng, metric->dim, (double *)start->momentum);
    for (size_t i = metric->dim; i < metric->width * LANE_COUNT; i++) ((double *)start->momentum)[i] = 0;
    const Lanes *position = (const Lanes *)chain->position, *grad = (const Lanes *)chain->grad;
    Lanes squares = {0};
    for (size_t j = 0, width = metric->width; j < width; j++) {
        start->position[j] = position[j];
        start->force[j] = metric->outer[j] * grad[j];
        squares += start->momentum[j] * start->momentum[j];
    }
    if (metric->rank) metric_whiten_gradient(metric, grad, start->force, integrator->scratch);
    start->logp = chain->logp;
    start->energy = LANES_SUM(squares) / 2 - start->logp;
}

void integrator_launch(Integrator *integrator, PhasePoint *start) {
    launch(integrator, start);
}

void integrator_land(Integrator *integrator, const PhasePoint *point) {
    Chain *chain = integrator->chain;
    memcpy(chain->position, point->position, chain->density->dim * sizeof(double));
    memcpy(chain->grad, point->grad, chain->density->dim * sizeof(double));
    chain->logp = point->logp;
}

__attribute__((always_inline)) static inline void evaluate(Chain *chain, PhasePoint *point) {
    const Density *density = chain->density;
    double *position = (double *)point->position;
    if (density->discrete_count)
        memcpy(position + density->dim, chain->position + density->dim,
               density->discrete_count * sizeof(double));
    point->logp = density->logp_grad(chain->workspace, position, (double *)point->grad);
    chain->evaluations++;
}

/* `from` may be `to`. */
FOR_EACH_PROCESSOR static void leapfrog(Integrator *integrator, const PhasePoint *from, PhasePoint *to,
                                        double kick) {
    const Metric *metric = integrator->metric;
    const size_t width = metric->width;
    const Lanes *x0 = from->position, *p0 = from->momentum, *f0 = from->force, *scale = metric->outer;
    Lanes *x = to->position, *p = to->momentum, *f = to->force, *grad = to->grad, squares = {0};
    double drift = 2 * kick / (1 + kick * kick);
    if (metric->rank) {
        for (size_t j = 0; j < width; j++) p[j] = p0[j] + kick * f0[j];
        metric_stretch(metric, p, f, integrator->scratch);
        for (size_t j = 0; j < width; j++) x[j] = x0[j] + drift * f[j];
        evaluate(integrator->chain, to);
        metric_whiten_gradient(metric, grad, f, integrator->scratch);
        for (size_t j = 0; j < width; j++) {
            Lanes momentum = p[j] = p[j] + kick * f[j];
            squares += momentum * momentum;
        }
    } else {
        for (size_t j = 0; j < width; j++) {
            Lanes momentum = p[j] = p0[j] + kick * f0[j];
            x[j] = x0[j] + drift * scale[j] * momentum;
        }
        evaluate(integrator->chain, to);
        for (size_t j = 0; j < width; j++) {
            Lanes force = f[j] = scale[j] * grad[j];
            Lanes momentum = p[j] = p[j] + kick * force;
            squares += momentum * momentum;
        }
    }
    to->energy = LANES_SUM(squares) / 2 - to->logp;
}

/* Whether 2^halvings leapfrog steps meet the tolerance. The test reads the same in both directions. */
static bool is_accurate(Integrator *integrator, const PhasePoint *from, PhasePoint *to, double size,
                        unsigned halvings) {
    double kick = size / 2, low = from->energy, high = low;
    for (unsigned i = 0; i < halvings; i++) kick /= 1 + sqrt(1 + kick * kick); /* half the angle */
    for (size_t i = 0; i < (size_t)1 << halvings; i++, from = to) {
        leapfrog(integrator, from, to, kick);
        if (to->energy < low) low = to->energy;
        if (!(to->energy <= high)) high = to->energy;
        if (!(high - low <= integrator->tolerance)) return false;
    }
    return true;
}

/* The first number of halvings in [first, end) that is accurate, or `end`. */
static unsigned first_accurate(Integrator *integrator, const PhasePoint *from, PhasePoint *to, double size,
                               unsigned first, unsigned end) {
    while (first < end && !is_accurate(integrator, from, to, size, first)) first++;
    return first;
}

static bool has_diverged(const PhasePoint *from, const PhasePoint *to) {
    return !(to->energy - from->energy <= DIVERGENT_ERROR) || isinf(to->energy);
}

/* No step size meets the tolerance across a jump in the density, and one whole step is then as good as any.
 */
static StepOutcome halve(Integrator *integrator, const PhasePoint *from, PhasePoint *to, double size) {
    unsigned end = integrator->most_halvings + 1,
             halvings = first_accurate(integrator, from, to, size, 1, end);
    if (halvings == end) {
        leapfrog(integrator, from, to, size / 2);
        if (has_diverged(from, to)) return STEP_DIVERGED;
    }
    if (halvings < end) integrator->parts <<= halvings;
    bool reversible = first_accurate(integrator, to, &integrator->probe, -size, 0, halvings) == halvings;
    return reversible ? STEP_HALVED : STEP_IRREVERSIBLE;
}

StepOutcome integrator_step(Integrator *integrator, const PhasePoint *from, PhasePoint *to, double size) {
    leapfrog(integrator, from, to, size / 2);
    integrator->parts = 1;
    if (!integrator->most_halvings) return has_diverged(from, to) ? STEP_DIVERGED : STEP_WHOLE;
    if (fabs(to->energy - from->energy) <= integrator->tolerance) return STEP_WHOLE;
    return halve(integrator, from, to, size);
}
