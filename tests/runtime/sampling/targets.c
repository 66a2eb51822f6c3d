#include "tests/runtime/sampling/targets.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Density *target_new(size_t dim, funnel_log_density_fn *log_density, void *context, double cost) {
    Density *density = funnel_density_new(dim, NULL, log_density, context, NULL);
    density->gradient_cost = cost;
    return density;
}

double gaussian_sd(const Gaussian *gaussian, size_t i) {
    return i && gaussian->spread != 1 ? pow(gaussian->spread, (double)i / (double)(gaussian->dim - 1)) : 1;
}

double target_gaussian(void *context, const double *x, double *grad) {
    const Gaussian *gaussian = context;
    double logp = 0, last = 0, last_sd = 1, r = gaussian->correlation;
    for (size_t i = 0; i < gaussian->dim; i++) {
        double sd = gaussian_sd(gaussian, i), z = (x[i] - gaussian->centre) / sd;
        double pull = (z - r * last) / (i ? 1 - r * r : 1);
        logp -= pull * (z - r * last) / 2;
        grad[i] = -pull / sd;
        if (i) grad[i - 1] += r * pull / last_sd;
        last = z;
        last_sd = sd;
    }
    return logp;
}

double target_funnel(void *context, const double *x, double *grad) {
    size_t dim = *(size_t *)context;
    double v = x[0], precision = exp(-v), squares = 0, half_count = (double)(dim - 1) / 2;
    for (size_t i = 1; i < dim; i++) {
        squares += x[i] * x[i];
        grad[i] = -x[i] * precision;
    }
    grad[0] = -v / 9 - half_count + squares * precision / 2;
    return -v * v / 18 - half_count * v - squares * precision / 2;
}

/* A position is mu, log tau, and the sites' coordinates. */
typedef struct {
    const Hierarchy *model;
    double precision[TARGET_MOST_GROUPS], shift[TARGET_MOST_GROUPS];
    double theta[TARGET_MOST_GROUPS], score[TARGET_MOST_GROUPS];
} Workspace;

typedef struct {
    double weight, centre, scale;
} Site;

static Site site_at(const Workspace *workspace, size_t j, double mu, double tau) {
    double weight = 1 / (1 + workspace->precision[j] * tau * tau);
    return (Site){weight, weight * (mu + workspace->shift[j] * tau * tau), tau * sqrt(weight)};
}

static void *workspace_new(const Density *density) {
    Workspace *workspace = calloc(1, sizeof *workspace);
    if (workspace) workspace->model = density->model;
    return workspace;
}

static double hierarchy_logp_grad(void *context, const double *x, double *grad) {
    Workspace *workspace = context;
    const Hierarchy *model = workspace->model;
    double mu = x[0], tau = exp(x[1]), jacobian = !model->drops_jacobian;
    double logp = -mu * mu / 50 - log1p(tau * tau / 25) + jacobian * x[1];
    grad[0] = -mu / 25;
    grad[1] = -2 * tau * tau / (25 + tau * tau) + jacobian;
    for (size_t j = 0; j < model->groups; j++) {
        Site site = site_at(workspace, j, mu, tau);
        double w = site.weight, z = x[2 + j], theta = site.centre + z * site.scale;
        double pull = w * tau * (workspace->shift[j] - workspace->precision[j] * mu);
        double standard = pull + z * sqrt(w); /* (theta - mu) / tau */
        double residual = (model->y[j] - theta) / model->error[j], score = residual / model->error[j];
        logp += (log(w) - standard * standard - residual * residual) / 2;
        grad[0] += score * w + standard * w * tau * workspace->precision[j];
        grad[1] += w - 1 - standard * ((2 * w - 1) * pull + (w - 1) * z * sqrt(w)) +
                   score * w * (2 * tau * pull + z * site.scale);
        grad[2 + j] = score * site.scale - standard * sqrt(w);
        workspace->theta[j] = theta;
        workspace->score[j] = score;
    }
    return logp;
}

static void set_sites(void *context, const double *precision, const double *shift) {
    Workspace *workspace = context;
    memcpy(workspace->precision, precision, workspace->model->groups * sizeof *precision);
    memcpy(workspace->shift, shift, workspace->model->groups * sizeof *shift);
}

static void observe(void *context, double *value, double *score) {
    const Workspace *workspace = context;
    memcpy(value, workspace->theta, workspace->model->groups * sizeof *value);
    memcpy(score, workspace->score, workspace->model->groups * sizeof *score);
}

static void convert(const Workspace *workspace, const double *from, double *to, bool to_plain) {
    memcpy(to, from, 2 * sizeof *to);
    for (size_t j = 0; j < workspace->model->groups; j++) {
        Site site = site_at(workspace, j, from[0], exp(from[1]));
        to[2 + j] =
            to_plain ? site.centre + from[2 + j] * site.scale : (from[2 + j] - site.centre) / site.scale;
    }
}

static void to_plain(void *workspace, const double *from, double *to) {
    convert(workspace, from, to, true);
}
static void from_plain(void *workspace, const double *from, double *to) {
    convert(workspace, from, to, false);
}

static void hierarchy_values(void *workspace, const double *position, Rng *rng, double *values) {
    (void)rng;
    to_plain(workspace, position, values);
    values[1] = exp(values[1]);
}

Density target_hierarchy(const Hierarchy *hierarchy) {
    static char theta_names[TARGET_MOST_GROUPS][24];
    static const char *names[2 + TARGET_MOST_GROUPS] = {"mu", "tau"};
    static size_t coordinates[TARGET_MOST_GROUPS];
    for (int j = 0; j < TARGET_MOST_GROUPS; j++) {
        snprintf(theta_names[j], sizeof theta_names[j], "theta[%d]", j + 1);
        names[2 + j] = theta_names[j];
        coordinates[j] = 2 + j;
    }
    size_t dim = 2 + hierarchy->groups;
    return (Density){
        .model = hierarchy,
        .dim = dim,
        .coordinate_names = names,
        .value_count = dim,
        .continuous_value_count = dim,
        .value_names = names,
        .value_labels = names,
        .gradient_cost = 15 * (double)dim,
        .workspace_new = workspace_new,
        .workspace_free = free,
        .logp_grad = hierarchy_logp_grad,
        .values = hierarchy_values,
        .sites = {hierarchy->groups, coordinates, set_sites, observe, to_plain, from_plain},
    };
}

funnel_fit *sample_or_fail(const Density *density, funnel_sample_options options) {
    funnel_error error;
    if (!options.threads) options.threads = 1;
    funnel_fit *fit = funnel_sample(density, &options, &error);
    ck_assert_msg(fit, "%s", error.message);
    return fit;
}

double moment(double value, double power) {
    return pow(value, power);
}
double is_below(double value, double bound) {
    return value < bound;
}

double fit_z(const funnel_fit *fit, size_t column, double (*f)(double value, double argument),
             double argument, double truth) {
    double *series = calloc(fit->chains * fit->draws, sizeof *series);
    const double *chains[FUNNEL_MAX_CHAINS];
    for (size_t c = 0; c < fit->chains; c++) {
        chains[c] = series + c * fit->draws;
        for (size_t i = 0; i < fit->draws; i++)
            series[c * fit->draws + i] = f(fit->rows[c][i * fit->column_count + column], argument);
    }
    funnel_draws draws = {.chains = chains,
                          .chain_count = fit->chains,
                          .draw_count = fit->draws,
                          .column_count = 1,
                          .draw_stride = 1};
    funnel_summary summary;
    funnel_status status = funnel_summarise(&draws, 1, &summary, NULL);
    free(series);
    return status == FUNNEL_OK ? (summary.mean - truth) / summary.mcse : NAN;
}

double fit_least_ess(const funnel_fit *fit) {
    double least = INFINITY;
    for (size_t j = 0; j < fit->value_count; j++)
        least = fmin(least, fmin(fit->summaries[j].ess_bulk, fit->summaries[j].ess_tail));
    return least;
}
