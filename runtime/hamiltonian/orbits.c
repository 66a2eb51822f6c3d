#include "runtime/hamiltonian/orbits.h"

#include <math.h>

static Span span_new(size_t dim, Arena *arena) {
    return (Span){
        .sum = lanes_new(arena, dim), .first = lanes_new(arena, dim), .last = lanes_new(arena, dim)};
}

void orbits_init(Orbits *orbits, Chain *chain, Arena *arena) {
    const Density *density = chain->density;
    integrator_init(&orbits->integrator, chain, arena);
    for (size_t i = 0; i < 3; i++) phase_point_init(&orbits->points[i], density, arena);
    phase_point_init(&orbits->chosen, density, arena);
    phase_point_init(&orbits->candidate, density, arena);
    orbits->orbit = span_new(density->dim, arena);
    for (size_t i = 0; i < NUTS_MOST_DEPTH; i++) orbits->pending[i] = span_new(density->dim, arena);
}

Transition fixed_transition(Orbits *orbits, size_t steps) {
    Integrator *integrator = &orbits->integrator;
    PhasePoint *end = &orbits->points[0];
    integrator_launch(integrator, end);
    const double start_energy = end->energy;
    Transition transition = {.energy = start_energy};
    StepOutcome worst = STEP_WHOLE;
    for (size_t i = 1; i <= steps && worst <= STEP_HALVED; i++) {
        PhasePoint *next = &orbits->points[i % 2];
        StepOutcome outcome = integrator_step(integrator, end, next, integrator->step_size);
        if (outcome > worst) worst = outcome;
        end = next;
    }
    double weight = exp(start_energy - end->energy);
    transition_count(&transition, worst, weight);
    if (worst <= STEP_HALVED && rng_uniform(&integrator->chain->rng) < weight) {
        integrator_land(integrator, end);
        transition.energy = end->energy;
        transition.jump = steps;
    }
    return transition;
}
