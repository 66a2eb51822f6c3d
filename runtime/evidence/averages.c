#include "runtime/evidence/averages.h"

#include "funnel/summary.h"
#include "runtime/diagnostics/pareto.h"
#include "runtime/simd/kernels.h"

#include <math.h>
#include <stdlib.h>

static const double AGREEMENT_ERRORS = 4;

/* Weights within this factor of their mean have no tail to speak of, whatever shape is fitted to it. */
static const double HARMLESS_WEIGHT = 5;

enum { BLOCK = 256, STRANDS = 8 }; /* a maximum runs in strands, which do not wait for each other */

static double largest(size_t count, const double *values) {
    double tops[STRANDS], top = -INFINITY;
    size_t whole = count - count % STRANDS;
    for (size_t j = 0; j < STRANDS; j++) tops[j] = -INFINITY;
    for (size_t i = 0; i < whole; i += STRANDS)
        for (size_t j = 0; j < STRANDS; j++) tops[j] = values[i + j] > tops[j] ? values[i + j] : tops[j];
    for (size_t j = 0; j < STRANDS; j++) top = tops[j] > top ? tops[j] : top;
    for (size_t i = whole; i < count; i++) top = values[i] > top ? values[i] : top;
    return top;
}

double log_sum_exp(size_t count, const double *logs) {
    double top = largest(count, logs), sum = 0, terms[BLOCK];
    if (isinf(top)) return top;
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t size = count - first < BLOCK ? count - first : BLOCK;
        for (size_t i = 0; i < size; i++) terms[i] = (logs[first + i] - top) / 2; /* squared below */
        kernels()->exp(size, terms);
        sum += kernels()->dot(size, terms, terms);
    }
    return top + log(sum);
}

Estimate mean_of_independent(size_t count, const double *logs) {
    double log_mean = log_sum_exp(count, logs) - log(count), squares = 0;
    if (!isfinite(log_mean)) return (Estimate){log_mean, INFINITY, "No draw had a weight above zero."};
    for (size_t i = 0; i < count; i++) {
        double gap = exp(logs[i] - log_mean) - 1;
        squares += gap * gap;
    }
    return (Estimate){log_mean, sqrt(squares / count / (count - 1)), NULL};
}

Estimate mean_of_chains(Job *job, size_t chains, size_t count, const double *logs) {
    Estimate estimate = mean_of_independent(count, logs);
    if (estimate.problem) return estimate;
    double *weights = job_numbers(job, count);
    const double **starts = ARENA_NEW(&job->arena, const double *, chains);
    for (size_t i = 0; i < count; i++) weights[i] = exp(logs[i] - estimate.value);
    size_t length = count / chains;
    for (size_t c = 0; c < chains; c++) starts[c] = weights + c * length;
    funnel_draws series = {starts, chains, length, .column_count = 1, .draw_stride = 1};
    funnel_summary summary;
    if (funnel_summarise(&series, 1, &summary, NULL)) job_fail(job, FUNNEL_NO_MEMORY, "out of memory");
    if (!isnan(summary.mcse)) estimate.se = summary.mcse;
    return estimate;
}

bool weights_are_harmless(size_t count, const double *logs, double log_mean) {
    return largest(count, logs) - log_mean < log(HARMLESS_WEIGHT);
}

Estimate mean_of_importance(Job *job, size_t count, const double *logs, bool smooth) {
    Estimate raw = mean_of_independent(count, logs);
    if (raw.problem || weights_are_harmless(count, logs, raw.value)) return raw;
    double k, *smoothed = smooth ? job_numbers(job, count) : NULL;
    if (pareto_smooth(logs, count, 1, smoothed, &k, NULL)) job_fail(job, FUNNEL_NO_MEMORY, "out of memory");
    Estimate estimate = smooth ? mean_of_independent(count, smoothed) : raw;
    estimate.se = fmax(estimate.se, raw.se);
    if (!(k <= 0.5))
        estimate.problem = arena_format(
            &job->arena,
            "The weights have a heavy tail (Pareto k = %.2f), so their error cannot be measured.", k);
    return estimate;
}

Estimate estimate_ratio(Estimate a, Estimate b) {
    return (Estimate){a.value - b.value, hypot(a.se, b.se), a.problem ? a.problem : b.problem};
}

bool estimates_agree(Estimate a, Estimate b) {
    return isfinite(a.value - b.value) && fabs(a.value - b.value) <= AGREEMENT_ERRORS * hypot(a.se, b.se);
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double quantile_in_place(size_t count, double *values, double probability) {
    qsort(values, count, sizeof *values, ascending);
    return values[(size_t)(probability * (double)(count - 1))];
}

double quantile(Job *job, size_t count, const double *values, double probability) {
    return quantile_in_place(count, arena_copy(&job->arena, values, count, sizeof *values), probability);
}

double variance_of(size_t count, const double *values) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) mean += values[i] / count;
    for (size_t i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);
    return squares / (count - 1);
}
