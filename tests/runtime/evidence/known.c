#include "tests/runtime/evidence/known.h"

#include "runtime/random/variates.h"
#include "runtime/special/special.h"

#include <math.h>

static double normal(double x, double mean, double sd, double *by_x) {
    double z = (x - mean) / sd;
    *by_x -= z / sd;
    return -(z * z + LOG_TWO_PI) / 2 - log(sd);
}

static double wide(const double *x, double *grad) {
    return normal(*x, 0, 10, grad);
}

static double draw_wide(Rng *rng, double *x) {
    *x = 10 * rng_normal(rng);
    return wide(x, &(double){0});
}

static double sum_of_five(const double *data, const double *x, double *grad, double *each) {
    double sum = 0;
    for (size_t i = 0; i < 5; i++) sum += each[i] = normal(*x, data[i], 1, grad);
    return sum;
}

static const double FIVE[] = {0.5, 1.5, -0.3, 2.1, 1.2};
const double known_outlier_data[] = {0.5, 1.5, -0.3, 2.1, 14};

static double five(const double *x, double *grad) {
    return sum_of_five(FIVE, x, grad, (double[5]){0});
}
static double outlier(const double *x, double *grad) {
    return sum_of_five(known_outlier_data, x, grad, (double[5]){0});
}

static void five_each(void *workspace, const double *x, double *each) {
    (void)workspace;
    sum_of_five(FIVE, x, &(double){0}, each);
}

static void outlier_each(void *workspace, const double *x, double *each) {
    (void)workspace;
    sum_of_five(known_outlier_data, x, &(double){0}, each);
}

const Known known_mean = {"mean", -9.427986, 1, 0, wide, five, draw_wide, true, 5, five_each};
const Known known_outlier = {"outlier", NAN, 1, 0, wide, outlier, draw_wide, true, 5, outlier_each};

static double ten_wide(const double *x, double *grad) {
    double sum = 0;
    for (size_t j = 0; j < 10; j++) sum += wide(x + j, grad + j);
    return sum;
}

static double ten_zeros(const double *x, double *grad) {
    double sum = 0;
    for (size_t j = 0; j < 10; j++) sum += normal(x[j], 0, 1, grad + j);
    return sum;
}

static double draw_ten(Rng *rng, double *x) {
    double sum = 0;
    for (size_t j = 0; j < 10; j++) sum += draw_wide(rng, x + j);
    return sum;
}

const Known known_ten_means = {"ten means", -32.264988, 10, 0, ten_wide, ten_zeros, draw_ten, .exact = true};

/* Eight means about x[0] with the spread exp(x[1]), non-centred. The evidence is by quadrature. */
static double schools_prior(const double *x, double *grad) {
    double square = exp(2 * x[1]) / 25,
           sum = normal(x[0], 0, 5, grad) + log(2 / (5 * M_PI)) - log1p(square) + x[1];
    grad[1] += 1 - 2 * square / (1 + square);
    for (size_t j = 2; j < 10; j++) sum += normal(x[j], 0, 1, grad + j);
    return sum;
}

static double schools_likelihood(const double *x, double *grad) {
    static const double y[] = {25, 9, -4, 6, -2, 2, 19, 11}, sd[] = {14, 10, 15, 12, 9, 11, 10, 17};
    double tau = exp(x[1]), sum = 0;
    for (size_t j = 0; j < 8; j++) {
        double slope = 0;
        sum += normal(x[0] + tau * x[j + 2], y[j], sd[j], &slope);
        grad[0] += slope;
        grad[1] += slope * tau * x[j + 2];
        grad[j + 2] += slope * tau;
    }
    return sum;
}

static double draw_schools(Rng *rng, double *x) {
    rng_normals(rng, 10, x);
    x[0] *= 5;
    x[1] = log(5 * fabs(variate_cauchy(rng)));
    return schools_prior(x, (double[10]){0});
}

const Known known_schools = {"schools",     -31.27268713,       10,           0,
                             schools_prior, schools_likelihood, draw_schools, .exact = true};

/* p^a (1 - p)^b, for the logit x. */
static double beta_kernel(double a, double b, double x, double *by_x) {
    *by_x += a - (a + b) / (1 + exp(-x));
    return -a * log1p(exp(-x)) - b * log1p(exp(x));
}

static double uniform_logit(const double *x, double *grad) {
    return beta_kernel(1, 1, *x, grad);
}
static double one_in_thirty(const double *x, double *grad) {
    return log(30) + beta_kernel(1, 29, *x, grad);
}

static double draw_logit(Rng *rng, double *x) {
    double p = rng_uniform(rng);
    *x = log(p / (1 - p));
    return uniform_logit(x, &(double){0});
}

const Known known_proportion = {"proportion",  -3.4339872045, 1,          0,
                                uniform_logit, one_in_thirty, draw_logit, .exact = true};

/* 1.2 is x[0] + x[1] plus noise, where x[1] is a whole number. */
static double choice_prior(const double *x, double *grad) {
    return normal(x[0], 0, 1, grad) - log(4);
}
static double choice_likelihood(const double *x, double *grad) {
    return normal(x[0] + x[1], 1.2, 1, grad);
}

static double draw_choice(Rng *rng, double *x) {
    x[0] = rng_normal(rng);
    x[1] = (double)rng_below(rng, 4);
    return choice_prior(x, &(double){0});
}

const Known known_choice = {"choice",     -1.55829786,       1,           1,
                            choice_prior, choice_likelihood, draw_choice, .exact = true};

/* Both priors are those of known_mean, but for their mass. */
static double tilted(const double *x, double *grad) {
    return wide(x, grad) + 3;
}

static double draw_wider(Rng *rng, double *x) {
    *x = 15 * rng_normal(rng);
    return normal(*x, 0, 15, &(double){0});
}

const Known known_tilted = {"tilted", -9.427986, 1, 0, tilted, five, .draw = draw_wider};
const Known known_shaped = {"shaped", -9.427986, 1, 0, tilted, .likelihood = five};

static double quartic(const double *x, double *grad) {
    *grad -= 4 * pow(*x - 30, 3);
    return -pow(*x - 30, 4);
}

const Known known_quartic = {"quartic", 0.5948753441, 1, .prior = quartic};

static double two_modes(const double *x, double *grad) {
    double logs[] = {log(1.0 / 3), log(2.0 / 3)}, slopes[2][6] = {{0}};
    for (size_t j = 0; j < 6; j++) {
        logs[0] += normal(x[j], 1, 0.1, slopes[0] + j);
        logs[1] += normal(x[j], -1, 0.05, slopes[1] + j);
    }
    double share = 1 / (1 + exp(logs[1] - logs[0]));
    for (size_t j = 0; j < 6; j++) grad[j] += share * slopes[0][j] + (1 - share) * slopes[1][j];
    return fmax(logs[0], logs[1]) + log1p(exp(-fabs(logs[0] - logs[1])));
}

const Known known_two_modes = {"two modes", 0, 6, .prior = two_modes};

/* Improper along x[1], and along x[0] = -x[1]. */
static double ridge(const double *x, double *grad) {
    double slope = 0, value = normal(x[0] + x[1], 0, 1, &slope);
    grad[0] += slope;
    grad[1] += slope;
    return value;
}

const Known known_flat = {"flat", NAN, 2, 0, wide, .likelihood = ridge};
const Known known_ridge = {"ridge", NAN, 2, 0, ridge, .likelihood = five};

static void *workspace_new(const Density *density) {
    return (void *)density->model;
}
static void workspace_free(void *workspace) {
    (void)workspace;
}

static double tempered(void *workspace, const double *x, double weight, double *log_likelihood,
                       double *grad) {
    const Known *known = workspace;
    double by_prior[KNOWN_MOST_SIZE] = {0}, by_likelihood[KNOWN_MOST_SIZE] = {0},
           prior = known->prior(x, by_prior);
    *log_likelihood = known->likelihood ? known->likelihood(x, by_likelihood) : 0;
    for (size_t j = 0; grad && j < known->dim; j++)
        grad[j] = by_prior[j] + (weight ? weight * by_likelihood[j] : 0);
    return prior + (weight ? weight * *log_likelihood : 0);
}

static double logp_grad(void *workspace, const double *x, double *grad) {
    return tempered(workspace, x, 1, &(double){0}, grad);
}
static double draw_prior(void *workspace, Rng *rng, double *x) {
    return ((const Known *)workspace)->draw(rng, x);
}

Density known_density(const Known *known) {
    static const char *const names[KNOWN_MOST_SIZE] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    static const double lower = 0, upper = 3;
    return (Density){
        .model = known,
        .dim = known->dim,
        .discrete_count = known->discrete_count,
        .discrete_lower = &lower,
        .discrete_upper = &upper,
        .coordinate_names = names,
        .value_count = known->dim + known->discrete_count,
        .continuous_value_count = known->dim,
        .value_names = names,
        .workspace_new = workspace_new,
        .workspace_free = workspace_free,
        .logp_grad = logp_grad,
        .parts = {.tempered = tempered,
                  .draw_prior = known->draw ? draw_prior : NULL,
                  .flat_parameter = known->draw ? NULL : "b",
                  .prior_is_exact = known->exact,
                  .has_likelihood = known->likelihood,
                  .observation_count = known->observations,
                  .pointwise = known->pointwise},
    };
}
