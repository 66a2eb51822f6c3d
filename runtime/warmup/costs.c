#include "runtime/warmup/costs.h"

#include "funnel/sample.h"
#include "runtime/hamiltonian/metric.h"
#include "runtime/warmup/knob.h"

#include <math.h>

/* A density that does not state its cost is taken to be dear, so no gradient is spent to save other work. */
static const double UNKNOWN_GRADIENT = 20000;

enum { LEAST_RANK = 8, MOST_RANK = 128, MOST_REPEATS = 64 };

/* Transitions may cost this many times what their draw does. Beyond that, more draws are as good. */
static const double MOST_WORK_PER_DRAW = 4;

/* Fitting a metric of rank k takes about FIT_CUBIC k^3, and may take as long as this many draws. */
static const double FIT_CUBIC = 10, FIT_DRAWS = 150;

Costs costs_of(const Density *density) {
    double dim = (double)density->dim, gradient = density->gradient_cost;
    if (!(gradient > 0)) gradient = UNKNOWN_GRADIENT;
    TRACE("gradient cost %.0f sites %zu\n", gradient, density->sites.count);
    return (Costs){
        .step = gradient + 30 + 0.7 * dim,
        .transition = 40 + 2 * dim + 4 * gradient * (double)density->discrete_count,
        .draw = knob("DRAW0", 4000) + knob("DRAW1", 70) * (double)density->value_count,
    };
}

size_t costs_most_rank(const Costs *costs, size_t dim) {
    double fit_budget = FIT_DRAWS * (costs->draw + 4 * costs->step);
    size_t rank = dim < MOST_RANK ? dim : MOST_RANK;
    while (rank > LEAST_RANK && (FIT_CUBIC * pow((double)rank, 3) > fit_budget ||
                                 metric_cost(dim, rank) > costs->step + costs->draw / 8))
        rank--;
    if (rank < dim && rank > knob("RANK", 24)) rank = knob("RANK", 24);
    return dim > 1 ? rank : 0;
}

static double efficiency(const Costs *costs, Mixing mixing, size_t repeats) {
    double correlation = pow(mixing.correlation, (double)repeats);
    return (1 - correlation) / (1 + correlation) / (costs->draw + (double)repeats * mixing.cost);
}

size_t costs_best_repeats(const Costs *costs, Mixing mixing) {
    size_t repeats = 1;
    while (repeats < MOST_REPEATS &&
           (double)(repeats + 1) * mixing.cost <= MOST_WORK_PER_DRAW * costs->draw &&
           efficiency(costs, mixing, repeats + 1) > 1.02 * efficiency(costs, mixing, repeats))
        repeats++;
    return repeats;
}

double costs_best_efficiency(const Costs *costs, Mixing mixing) {
    return efficiency(costs, mixing, costs_best_repeats(costs, mixing));
}
