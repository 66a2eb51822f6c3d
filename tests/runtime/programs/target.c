#include "tests/runtime/programs/target.h"

#include "runtime/random/variates.h"
#include "runtime/special/special.h"

#include <math.h>

enum { G, N, M, B, PAD, FLAG = 10, COUNT };

static const double FLAG_CHANCE = 0.3, COUNT_MEAN = 4, PRIOR_SD = 1.5;

static double normal(double x, double mean, double sd) {
    return -(x - mean) * (x - mean) / (2 * sd * sd) - log(sd) - LOG_TWO_PI / 2;
}

static double discrete_part(const Density *target, const double *x) {
    if (!target->discrete_count) return 0;
    return log(x[FLAG] ? FLAG_CHANCE : 1 - FLAG_CHANCE) + x[COUNT] * log(COUNT_MEAN) - COUNT_MEAN -
           special_lgamma(x[COUNT] + 1);
}

static double logp_grad(void *workspace, const double *x, double *grad) {
    const Density *target = workspace;
    double left = exp(normal(x[M], -1.2, 0.5)) / 2, right = exp(normal(x[M], 1.5, 0.7)) / 2, rate = exp(x[G]),
           odds = exp(x[B]);
    double logp = 3 * x[G] - rate - log(2) + normal(x[N], x[G], 1) + log(left + right) + 2 * x[B] -
                  5 * log1p(odds) + log(12);
    grad[G] = 3 - rate + x[N] - x[G];
    grad[N] = x[G] - x[N];
    grad[M] = -(left * (x[M] + 1.2) / 0.25 + right * (x[M] - 1.5) / 0.49) / (left + right);
    grad[B] = 2 - 5 * odds / (1 + odds);
    for (size_t j = PAD; j < target->dim; j++) {
        grad[j] = (j == PAD ? x[FLAG] : 0) - x[j];
        logp += normal(grad[j], 0, 1);
    }
    return logp + discrete_part(target, x);
}

static double logp(void *workspace, const double *x) {
    double grad[TARGET_LARGE_SIZE];
    return logp_grad(workspace, x, grad);
}

/* Off by a term that the coordinate does not touch, as the compiler's is. */
static double logp_touching(void *workspace, const double *x, size_t j) {
    return logp(workspace, x) + 7 * x[j ? j - 1 : 1];
}

static double log_prior(const Density *target, const double *x) {
    double sum = discrete_part(target, x);
    for (size_t j = 0; j < target->dim; j++) sum += normal(x[j], 0, PRIOR_SD);
    return sum;
}

static double tempered(void *workspace, const double *x, double weight, double *log_likelihood,
                       double *grad) {
    const Density *target = workspace;
    double whole[TARGET_LARGE_SIZE], prior = log_prior(target, x);
    *log_likelihood = logp_grad(workspace, x, whole) - prior;
    for (size_t j = 0; grad && j < target->dim; j++)
        grad[j] = weight * whole[j] - (1 - weight) * x[j] / (PRIOR_SD * PRIOR_SD);
    return prior + weight * *log_likelihood;
}

static void draw_discrete(const Density *target, Rng *rng, double *x) {
    if (!target->discrete_count) return;
    x[FLAG] = rng_uniform(rng) < FLAG_CHANCE;
    x[COUNT] = variate_poisson(rng, COUNT_MEAN);
}

static double draw_prior(void *workspace, Rng *rng, double *x) {
    const Density *target = workspace;
    for (size_t j = 0; j < target->dim; j++) x[j] = PRIOR_SD * rng_normal(rng);
    draw_discrete(target, rng, x);
    return log_prior(target, x);
}

void target_draw(const Density *target, Rng *rng, double *x) {
    draw_discrete(target, rng, x);
    x[G] = variate_log_gamma(rng, 3);
    x[N] = x[G] + rng_normal(rng);
    x[M] = rng_uniform(rng) < 0.5 ? -1.2 + 0.5 * rng_normal(rng) : 1.5 + 0.7 * rng_normal(rng);
    x[B] = variate_log_gamma(rng, 2);
    x[B] -= variate_log_gamma(rng, 3);
    for (size_t j = PAD; j < target->dim; j++) x[j] = (j == PAD ? x[FLAG] : 0) + rng_normal(rng);
}

static void *workspace_new(const Density *target) {
    return (void *)target;
}
static void workspace_free(void *workspace) {
    (void)workspace;
}

static const char *const names[] = {"g",      "n",      "m",      "b",      "pad[1]", "pad[2]",
                                    "pad[3]", "pad[4]", "pad[5]", "pad[6]", "flag",   "count"};

#define TARGET                                                                                              \
    .coordinate_names = names, .value_names = names, .value_labels = names, .workspace_new = workspace_new, \
    .workspace_free = workspace_free, .logp_grad = logp_grad,                                               \
    .parts = {                                                                                              \
        .tempered = tempered, .draw_prior = draw_prior, .prior_is_exact = true, .has_likelihood = true}

const Density small_target = {.dim = TARGET_SMALL_SIZE, .value_count = TARGET_SMALL_SIZE, TARGET};

const Density large_target = {.dim = FLAG,
                              .discrete_count = 2,
                              .value_count = TARGET_LARGE_SIZE,
                              .discrete_lower = (const double[]){0, 0},
                              .discrete_upper = (const double[]){1, INFINITY},
                              .logp = logp,
                              .logp_touching = logp_touching,
                              TARGET};
