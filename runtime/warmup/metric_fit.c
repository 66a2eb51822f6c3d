/* The fit has three stages, each on draws whitened by those before it: outer scales, directions, and inner
 * scales. In one coordinate or direction the best scale is (Var z / Var g)^(1/4). */
#include "runtime/warmup/metric_fit.h"

#include "runtime/linalg/linalg.h"
#include "runtime/linalg/spectral.h"

#include <math.h>
#include <string.h>

static const double LEAST_SCALE = 1e-100, MOST_SCALE = 1e100;

/* Added to both scatter matrices, relative to their traces, so that directions not yet seen keep scale 1. */
static const double RIDGE = 1e-13;

/* Training draws that are needed to fit all directions at once, and to pick out a few. */
static const double DRAWS_PER_DIMENSION = 1.5;
enum { DRAWS_PER_DIRECTION = 6 };

/* A gain must pass this many times its root sum of squares over the held-out draws, which one draw alone
 * cannot do, and GAIN_PER_COST times the share that the direction adds to the cost of a step. */
static const double SIGNIFICANCE = 1.2, GAIN_PER_COST = 5;

enum { SUBSPACE_ROUNDS = 3 };

/* Centred draws and gradients, one a row. Rows from `training` on are held out. */
typedef struct {
    size_t rows, training, dim;
    double *z, *g;
} Draws;

void metric_fit_init(MetricFit *fit, const Window *window, size_t most_rank, Arena *arena) {
    size_t rows = window_most_size(window);
    *fit = (MetricFit){
        .residuals = ARENA_NEW(arena, double, most_rank ? rows * window->dim : 0),
        .basis = ARENA_NEW(arena, double, most_rank * window->dim),
        .positions = ARENA_NEW(arena, double, most_rank *rows),
        .grads = ARENA_NEW(arena, double, most_rank *rows),
        .variances = ARENA_NEW(arena, double, window->dim),
        .values = ARENA_NEW(arena, double, most_rank),
        .scratch =
            ARENA_NEW(arena, double,
                      linalg_eigen_scratch_size(most_rank) + linalg_scratch_size(most_rank, 0) + most_rank),
    };
    for (size_t i = 0; i < 3; i++) fit->squares[i] = ARENA_NEW(arena, double, most_rank *most_rank);
}

static void sum_squares(const double *matrix, size_t rows, size_t columns, double *sums) {
    window_sum_products(matrix, matrix, rows, columns, sums);
}

/* Fits a scale to each coordinate and whitens by it. Returns the largest whitened standard deviation. Since
 * Cov(z, g) = -1, the whitened variance is 1 / |corr(z, g)|, in which sampling errors cancel. */
static double fit_scales(const Draws *draws, const Window *window, double *scales, double *variances) {
    double *z_squares = window->vectors[0], *g_squares = window->vectors[1];
    double *products = window->vectors[2], *inverse = window->vectors[3];
    double freedom = (double)(draws->rows - window->chains), widest = 1;
    sum_squares(draws->z, draws->rows, draws->dim, z_squares);
    sum_squares(draws->g, draws->rows, draws->dim, g_squares);
    window_sum_products(draws->z, draws->g, draws->rows, draws->dim, products);
    for (size_t j = 0; j < draws->dim; j++) {
        double z = sqrt(z_squares[j] / freedom), g = sqrt(g_squares[j] / freedom);
        double scale = g > 0 ? sqrt(z / g) : z;
        if (scale >= LEAST_SCALE && scale <= MOST_SCALE) scales[j] = scale;
        inverse[j] = 1 / scales[j];
        variances[j] = fmax(1, z * g / fmax(-products[j] / freedom, fmin(z * g, 1) / 2));
        widest = fmax(widest, variances[j]);
    }
    for (size_t i = 0; i < draws->rows; i++) {
        for (size_t j = 0; j < draws->dim; j++) {
            draws->z[i * draws->dim + j] *= inverse[j];
            draws->g[i * draws->dim + j] *= scales[j];
        }
    }
    return sqrt(widest);
}

/* projected = matrix basis', for the first `rows` rows. */
static void project(const double *matrix, size_t rows, size_t dim, const double *basis, size_t rank,
                    double *projected) {
    memset(projected, 0, rows * rank * sizeof *projected);
    linalg_add_product_transposed(rows, dim, rank, matrix, basis, projected);
}

/* The leading principal subspace of z + g, which is zero in the directions that are already right. */
static size_t find_subspace(const MetricFit *fit, const Draws *draws, size_t rank) {
    size_t dim = draws->dim, rows = draws->training;
    memset(fit->basis, 0, rank * dim * sizeof(double));
    if (rank == dim) {
        for (size_t j = 0; j < dim; j++) fit->basis[j * dim + j] = 1;
        return rank;
    }
    for (size_t i = 0; i < rows; i++) {
        double *residual = fit->residuals + i * dim, *start = fit->basis + i % rank * dim;
        for (size_t j = 0; j < dim; j++)
            start[j] += residual[j] = draws->z[i * dim + j] + draws->g[i * dim + j];
    }
    for (int round = 0;; round++) {
        rank = linalg_orthonormalize(rank, dim, fit->basis, 1e-12, fit->scratch);
        if (round == SUBSPACE_ROUNDS) return rank;
        project(fit->residuals, rows, dim, fit->basis, rank, fit->positions);
        memset(fit->basis, 0, rank * dim * sizeof(double));
        linalg_add_transposed_product(rank, rows, dim, fit->positions, fit->residuals, fit->basis);
    }
}

/* Returns the trace. */
static double scatter(const double *matrix, size_t rows, size_t rank, double *square) {
    memset(square, 0, rank * rank * sizeof *square);
    linalg_add_transposed_product(rank, rows, rank, matrix, matrix, square);
    double trace = 0;
    for (size_t k = 0; k < rank; k++) trace += square[k * rank + k];
    return trace;
}

/* The eigenvectors of the S for which S G S = C, where G and C are the scatter matrices of the gradients and
 * of the positions. Null if there is none. */
static const double *solve_subspace(const MetricFit *fit, size_t rows, size_t rank) {
    double *c = fit->squares[0], *g = fit->squares[1];
    double ridge = RIDGE * (scatter(fit->positions, rows, rank, c) + scatter(fit->grads, rows, rank, g));
    for (size_t k = 0; k < rank; k++) {
        c[k * rank + k] += ridge;
        g[k * rank + k] += ridge;
    }
    bool solved = linalg_balance(rank, c, g, fit->squares[2], fit->scratch) &&
                  linalg_eigen(rank, c, fit->values, fit->scratch);
    return solved ? c : NULL;
}

/* The fall in the held-out loss from scaling direction k as the training draws say, or 0 if it could be
 * chance, as when it comes from one draw. */
static double held_out_gain(const MetricFit *fit, const Draws *draws, size_t rank, size_t k,
                            double variance) {
    double sum = 0, squares = 0;
    for (size_t i = draws->training; i < draws->rows; i++) {
        double z = fit->positions[i * rank + k], g = fit->grads[i * rank + k];
        double gain = z * z * (1 - 1 / variance) + g * g * (1 - variance);
        sum += gain;
        squares += gain * gain;
    }
    return sum > SIGNIFICANCE * sqrt(squares) ? sum / (double)(draws->rows - draws->training) : 0;
}

static void choose_directions(const MetricFit *fit, const Draws *draws, const Window *window, size_t rank,
                              double step_cost, Metric *metric) {
    size_t dim = draws->dim, worthwhile = 0;
    double *z_squares = window->vectors[0], *g_squares = window->vectors[1], *gains = window->vectors[2];
    double least_gain = GAIN_PER_COST * metric_cost(dim, rank) / (double)rank / step_cost;
    sum_squares(fit->positions, draws->training, rank, z_squares);
    sum_squares(fit->grads, draws->training, rank, g_squares);
    for (size_t k = 0; k < rank; k++) {
        gains[k] = held_out_gain(fit, draws, rank, k, sqrt(z_squares[k] / g_squares[k]));
        worthwhile += gains[k] > least_gain;
    }
    if (metric_cost(dim, worthwhile) == metric_cost(dim, rank)) least_gain = 0;
    sum_squares(fit->positions, draws->rows, rank, z_squares);
    sum_squares(fit->grads, draws->rows, rank, g_squares);
    for (size_t k = 0; k < rank; k++) {
        if (!(gains[k] > least_gain)) continue;
        double *direction =
            memmove(fit->basis + metric->rank * dim, fit->basis + k * dim, dim * sizeof(double));
        memcpy(metric->directions + metric->rank * metric->width, direction, dim * sizeof(double));
        metric->stretch[metric->rank++] = sqrt(sqrt(z_squares[k] / g_squares[k])) - 1;
    }
}

static void project_draws(const MetricFit *fit, const Draws *draws, size_t rank) {
    project(draws->z, draws->rows, draws->dim, fit->basis, rank, fit->positions);
    project(draws->g, draws->rows, draws->dim, fit->basis, rank, fit->grads);
}

static void fit_directions(const MetricFit *fit, const Draws *draws, const Window *window,
                           MetricBudget budget, Metric *metric) {
    size_t dim = draws->dim, rank = budget.rank, freedom = draws->training - window->chains;
    bool is_dense = rank == dim && DRAWS_PER_DIMENSION * (double)dim <= (double)freedom;
    if (!is_dense && rank > freedom / DRAWS_PER_DIRECTION) rank = freedom / DRAWS_PER_DIRECTION;
    if (rank == 0) return;
    rank = find_subspace(fit, draws, rank);
    if (rank == 0) return;
    project_draws(fit, draws, rank);
    const double *rotation = solve_subspace(fit, draws->training, rank);
    if (!rotation) return;
    linalg_multiply(rank, rank, dim, rotation, fit->basis, fit->residuals);
    memcpy(fit->basis, fit->residuals, rank * dim * sizeof(double));
    project_draws(fit, draws, rank);
    choose_directions(fit, draws, window, rank, budget.step_cost, metric);
}

static void whiten_directions(const MetricFit *fit, const Draws *draws, const Metric *metric) {
    size_t rank = metric->rank, size = draws->rows * draws->dim;
    project_draws(fit, draws, rank);
    for (size_t i = 0; i < draws->rows; i++) {
        for (size_t k = 0; k < rank; k++) {
            fit->positions[i * rank + k] *= -metric->stretch[k] / (1 + metric->stretch[k]);
            fit->grads[i * rank + k] *= metric->stretch[k];
        }
    }
    linalg_multiply(draws->rows, rank, draws->dim, fit->positions, fit->basis, fit->residuals);
    for (size_t i = 0; i < size; i++) draws->z[i] += fit->residuals[i];
    linalg_multiply(draws->rows, rank, draws->dim, fit->grads, fit->basis, fit->residuals);
    for (size_t i = 0; i < size; i++) draws->g[i] += fit->residuals[i];
}

MetricQuality metric_fit(const MetricFit *fit, const Window *window, MetricBudget budget, Metric *metric) {
    size_t length = window_length(window), dim = window->dim;
    if (length < WINDOW_LEAST_LENGTH) return (MetricQuality){.loss = INFINITY, .widest = 1};
    Draws draws = {.rows = window_size(window),
                   .training = (length - length / 4) * window->chains,
                   .dim = dim,
                   .z = window->matrices[0],
                   .g = window->matrices[1]};
    window_centre(window, WINDOW_POSITION, draws.z, window->vectors[0]);
    window_centre(window, WINDOW_GRAD, draws.g, window->vectors[0]);
    MetricQuality quality = {.widest = fit_scales(&draws, window, (double *)metric->outer, fit->variances)};
    metric->rank = 0;
    fit_directions(fit, &draws, window, budget, metric);
    double *last_scales = (double *)(metric->rank ? metric->inner : metric->outer);
    if (metric->rank) {
        whiten_directions(fit, &draws, metric);
        for (size_t j = 0; j < dim; j++) last_scales[j] = 1;
        quality.widest = fit_scales(&draws, window, last_scales, fit->variances);
    }
    /* The slowest coordinate sets the ESS, so those that the fit leaves wide get longer strides. */
    for (size_t j = 0; j < dim; j++) last_scales[j] *= sqrt(fit->variances[j]);
    metric_prepare(metric);
    for (size_t i = draws.training * dim; i < draws.rows * dim; i++)
        quality.loss += (draws.z[i] + draws.g[i]) * (draws.z[i] + draws.g[i]);
    quality.loss /= (double)(draws.rows - draws.training);
    return quality;
}
