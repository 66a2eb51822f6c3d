#include "runtime/warmup/costs.h"

#include "funnel/sample.h"
#include "runtime/hamiltonian/metric.h"

#include <math.h>

/* A density that does not state its cost is taken to be dear, so no gradient is spent to save other work. */
static const double UNKNOWN_GRADIENT = 20000;

enum { LEAST_RANK = 8, MOST_DENSE_RANK = 600, MOST_LOW_RANK = 100 };

/* Transitions may cost this many times what their draw does. Beyond that, more draws are as good. */
static const double MOST_WORK_PER_DRAW = 4, LEAST_GAIN_PER_REPEAT = 1.02;

/* A fit of rank k to n numbers takes about FIT_CUBIC k^3 + FIT_LINEAR k n, and may cost as much as FIT_DRAWS
 * draws. Applying the metric APPLIED_STEPS times may cost as much as a transition does now. */
static const double FIT_CUBIC = 2, FIT_LINEAR = 1.5, TYPICAL_ROWS = 128, FIT_DRAWS = 60, APPLIED_STEPS = 16;

/* From profiles of whole runs. Starting up takes about 16 ms, which 4,000 draws share. */
Costs costs_of(const Density *density) {
    double dim = (double)density->dim, gradient = density->gradient_cost;
    if (!(gradient > 0)) gradient = UNKNOWN_GRADIENT;
    return (Costs){
        .step = gradient + 30 + 0.7 * dim,
        .climb_step = gradient + 100 + 15 * dim,
        .transition = 40 + 2 * dim + 4 * gradient * (double)density->discrete_count,
        .draw = 4000 + 70 * (double)density->value_count,
    };
}

size_t costs_most_rank(size_t dim) {
    return dim < 2 ? 0 : dim <= MOST_DENSE_RANK ? dim : MOST_LOW_RANK;
}

size_t costs_affordable_rank(const Costs *costs, size_t dim, double transition_cost) {
    double budget = costs->draw + transition_cost;
    size_t rank = costs_most_rank(dim);
    for (; rank > LEAST_RANK; rank--) {
        double k = (double)rank, fit = FIT_CUBIC * k * k * k + FIT_LINEAR * k * TYPICAL_ROWS * (double)dim;
        if (fit <= FIT_DRAWS * budget && APPLIED_STEPS * metric_cost(dim, rank) <= budget) break;
    }
    return rank;
}

static double efficiency(const Costs *costs, Mixing mixing, size_t repeats) {
    double correlation = pow(mixing.correlation, (double)repeats);
    return (1 - correlation) / (1 + correlation) / (costs->draw + (double)repeats * mixing.cost);
}

size_t costs_best_repeats(const Costs *costs, Mixing mixing) {
    size_t repeats = 1;
    while (
        repeats < MOST_REPEATS && (double)(repeats + 1) * mixing.cost <= MOST_WORK_PER_DRAW * costs->draw &&
        efficiency(costs, mixing, repeats + 1) > LEAST_GAIN_PER_REPEAT * efficiency(costs, mixing, repeats))
        repeats++;
    return repeats;
}

double costs_best_efficiency(const Costs *costs, Mixing mixing) {
    return efficiency(costs, mixing, costs_best_repeats(costs, mixing));
}
