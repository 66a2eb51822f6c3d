/* dist-est: the expectation of a formula, with importance weights if the states have them. */
#include "tools/fbm/arguments.h"
#include "tools/fbm/distribution.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { FEW_POINTS = 10 };

typedef struct {
    double *values, *weights; /* logs, until they are normalised */
    size_t count, capacity;
    bool weighted;
} Points;

static void add_points(Points *points, Selection *selection, const char *text, long temperature) {
    Formula formula = formula_new(selection->log, NULL, text);
    for (const double *row; (row = selection_next_row(selection));) {
        const funnel_iteration *iteration = &row_figures(selection->log, row)->iteration;
        if (temperature < 0 ? iteration->inverse_temperature != 1
                            : iteration->temperature_index != (double)temperature)
            continue;
        if (points->count == points->capacity) {
            points->capacity = 2 * points->capacity + 1024;
            points->values = command_need(reallocarray(points->values, points->capacity, sizeof(double)));
            points->weights = command_need(reallocarray(points->weights, points->capacity, sizeof(double)));
        }
        points->weighted |= iteration->annealing_weight != 0;
        points->weights[points->count] = iteration->annealing_weight;
        points->values[points->count++] =
            iteration->annealing_weight == -INFINITY ? 0 : formula_value(&formula, row);
    }
    formula_free(&formula);
}

/* Turns the log weights into weights of mean 1, and returns the log of their mean before. */
static double normalise(Points *points) {
    double top = -INFINITY, mean = 0;
    for (size_t i = 0; i < points->count; i++) top = fmax(top, points->weights[i]);
    for (size_t i = 0; i < points->count; i++)
        mean += (points->weights[i] = exp(points->weights[i] - top)) / (double)points->count;
    for (size_t i = 0; i < points->count; i++) points->weights[i] /= mean;
    return top + log(mean);
}

typedef struct {
    double mean, variance, error, weight_variance;
} Estimate;

static Estimate estimate(const Points *points) {
    double n = (double)points->count, squares = 0;
    Estimate result = {0};
    for (size_t i = 0; i < points->count; i++) result.mean += points->weights[i] * points->values[i] / n;
    for (size_t i = 0; i < points->count; i++) {
        double weight = points->weights[i], deviation = points->values[i] - result.mean;
        result.variance += weight * deviation * deviation / n;
        result.weight_variance += (weight - 1) * (weight - 1) / n;
        squares += weight * weight * deviation * deviation;
    }
    result.error = sqrt(squares) / n;
    return result;
}

static void print_estimate(const char *text, const Estimate *result) {
    printf("\nEstimates for %s:\n\n  Mean:    %g  (standard error %g)\n  Std.dev: %g\n", text, result->mean,
           result->error, sqrt(result->variance));
}

static void print_jackknife(const Points *points, const Estimate *result) {
    double n = (double)points->count, shift = 0, squares = 0;
    for (size_t i = 0; i < points->count; i++) {
        double without = points->weights[i] * (result->mean - points->values[i]) / (n - points->weights[i]);
        shift += without / n;
        squares += without * without / n;
    }
    printf("  Jackknife mean: %g  (standard error %g)\n", result->mean - (n - 1) * shift,
           sqrt((n - 1) * fmax(squares - shift * shift, 0)));
}

static void print_weighted(const Points *points, const char *text, const Estimate *result, double log_mean) {
    double n = (double)points->count, adjusted = n / (1 + result->weight_variance),
           error = sqrt(result->weight_variance / n);
    printf("\n  Variance of normalized weights: %g\n  Adjusted sample size: %.1f\n", result->weight_variance,
           adjusted);
    printf("  Mean of weights: %g  (standard error %g)\n", exp(log_mean), exp(log_mean) * error);
    printf("  Log of mean:    %g  (standard error %g)\n", log_mean, error);
    print_estimate(text, result);
    print_jackknife(points, result);
    printf("  Effective sample size: %.1f\n\n", result->variance / (result->error * result->error));
    if (!(adjusted >= FEW_POINTS))
        command_fail("warning: a few points hold all the weight, so these figures are unreliable");
}

static void print_unweighted(const Points *points, const char *text, const Estimate *result) {
    const double *values = points->values;
    funnel_summary summary;
    funnel_error error;
    fbm_expect(
        !funnel_summarise(&(funnel_draws){&values, 1, points->count, 1, 1, 1, NULL}, 1, &summary, &error),
        &error);
    print_estimate(text, result);
    printf("\nThat standard error is for independent points.");
    if (!summary.undefined) printf(" With their autocorrelation it is %g.", summary.mcse);
    puts("\n");
}

static int run(int argc, char **argv) {
    fbm_begin(argc, argv, 2, INT_MAX);
    bool has_temperature = argc > 3 && fbm_is_whole(argv[2]);
    long temperature = has_temperature ? fbm_whole(argv[2], 0, "the temperature index") : -1;
    Points points = {0};
    Selection selection = {0};
    for (char **logs = argv + 2 + has_temperature; selection_open_next(&selection, &logs);)
        add_points(&points, &selection, argv[1], temperature);
    if (!points.count) fbm_fail("no iteration in the range is at the temperature wanted");
    double log_mean = normalise(&points);
    Estimate result = estimate(&points);
    printf("\nNumber of sample points: %zu\n", points.count);
    if (points.weighted)
        print_weighted(&points, argv[1], &result, log_mean);
    else
        print_unweighted(&points, argv[1], &result);
    free(points.values);
    free(points.weights);
    return EXIT_TRUSTED;
}

const Command dist_est_command = {
    .name = "dist-est",
    .usage = "FORMULA [TEMPERATURE-INDEX] {LOG [RANGE]}...",
    .summary = "FBM: estimate the expectation of a formula.",
    .run = run,
};
