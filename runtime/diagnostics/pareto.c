#include "runtime/diagnostics/pareto.h"

#include "runtime/diagnostics/ranks.h"
#include "runtime/simd/kernels.h"
#include "runtime/support/error.h"

#include <math.h>
#include <string.h>

enum { MIN_TAIL = 5, GRID_POINTS = 30, PRIOR_WEIGHT = 10 };

typedef struct {
    double k, scale;
} Pareto;

/* The mean of log(1 - b excess), by a running product. */
static double shape_at(const double *excesses, size_t count, double b) {
    double sum = 0, product = 1;
    for (size_t i = 0; i < count; i++) {
        product *= 1 - b * excesses[i];
        if (product > 1e-30 && product < 1e30) continue;
        sum += log(product);
        product = 1;
    }
    return (sum + log(product)) / (double)count;
}

/* The excesses are positive and rising. b = -k / scale is averaged over a grid by its profile likelihood. */
static Pareto fit(const double *excesses, size_t count) {
    double n = (double)count, quartile = excesses[(size_t)(n / 4 + 0.5) - 1];
    double top = -INFINITY, weight_sum = 0, b_sum = 0;
    int points = GRID_POINTS + (int)sqrt(n);
    for (int j = 1; j <= points; j++) {
        double b = 1 / excesses[count - 1] + (1 - sqrt(points / (j - 0.5))) / (3 * quartile);
        double k = shape_at(excesses, count, b), log_weight = n * (log(-b / k) - k - 1);
        if (!isfinite(log_weight)) continue;
        double new_top = fmax(top, log_weight), kept = exp(top - new_top), weight = exp(log_weight - new_top);
        weight_sum = weight_sum * kept + weight;
        b_sum = b_sum * kept + weight * b;
        top = new_top;
    }
    double b = b_sum / weight_sum, k = shape_at(excesses, count, b);
    if (isnan(k)) return (Pareto){INFINITY, NAN}; /* the tail spans more than doubles can hold */
    return (Pareto){(n * k + PRIOR_WEIGHT * 0.5) / (n + PRIOR_WEIGHT), -k / b};
}

/* The weights are sorted, and divided by exp(top). */
static double smooth_tail(Sorted *weights, size_t tail, double top, double *smoothed) {
    size_t first = weights->count - tail;
    double cutoff = weights->values[first - 1];
    while (first < weights->count && weights->values[first] == cutoff) first++;
    tail = weights->count - first;
    if (tail < MIN_TAIL) return cutoff > 0.5 ? -INFINITY : INFINITY;
    double *excesses = weights->values + first;
    for (size_t i = 0; i < tail; i++) excesses[i] -= cutoff;
    Pareto pareto = fit(excesses, tail);
    for (size_t i = 0; smoothed && isfinite(pareto.k) && i < tail; i++) {
        double log_survival = log1p(-((double)i + 0.5) / (double)tail);
        double excess = pareto.scale * expm1(-pareto.k * log_survival) / pareto.k;
        smoothed[weights->indices[first + i]] = top + log(fmin(cutoff + excess, 1));
    }
    return pareto.k;
}

funnel_status pareto_smooth(const double *log_weights, size_t count, double efficiency, double *smoothed,
                            double *k, funnel_error *error) {
    if (smoothed) memmove(smoothed, log_weights, count * sizeof *smoothed);
    size_t tail = (size_t)ceil(fmin((double)count / 5, 3 * sqrt((double)count / efficiency)));
    double top = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (log_weights[i] > top || isnan(log_weights[i])) top = log_weights[i];
    *k = NAN;
    if (tail < MIN_TAIL || !isfinite(top)) return FUNNEL_OK;

    Arena arena = {0};
    Sorter sorter;
    double *weights = ARENA_NEW(&arena, double, count);
    bool ready = weights && count <= UINT32_MAX && sorter_init(&sorter, count, &arena);
    if (ready) {
        for (size_t i = 0; i < count; i++) weights[i] = log_weights[i] - top;
        kernels()->exp(count, weights);
        sorter_sort(&sorter, weights, count, 0, 1);
        *k = smooth_tail(&sorter.sorted, tail, top, smoothed);
    }
    arena_clear(&arena);
    return ready ? FUNNEL_OK : error_no_memory(error);
}

double pareto_k_limit(size_t count) {
    return fmin(0.7, 1 - 1 / log10((double)count));
}
