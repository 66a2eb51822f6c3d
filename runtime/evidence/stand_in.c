#include "runtime/evidence/stand_in.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Density density;
    const Density *model;
    const StandIn *stand_in;
    Positions *result;
    size_t workspaces;
} Wrapper;

typedef struct {
    const Wrapper *wrapper;
    const Density *model;
    void *inner;
    bool records_sites; /* all chains have the same settings */
    double scratch[];
} Workspace;

static void *workspace_new(const Density *density) {
    Wrapper *wrapper = (Wrapper *)density;
    Workspace *workspace = malloc(sizeof *workspace + wrapper->stand_in->scratch_size * sizeof(double));
    if (!workspace) return NULL;
    *workspace = (Workspace){wrapper, wrapper->model, wrapper->model->workspace_new(wrapper->model),
                             __atomic_fetch_add(&wrapper->workspaces, 1, __ATOMIC_RELAXED) == 0};
    if (workspace->inner) return workspace;
    free(workspace);
    return NULL;
}

static void workspace_free(void *self) {
    Workspace *workspace = self;
    workspace->model->workspace_free(workspace->inner);
    free(workspace);
}

static double logp_grad(void *self, const double *position, double *grad) {
    Workspace *workspace = self;
    const StandIn *stand_in = workspace->wrapper->stand_in;
    if (!stand_in->logp_grad) return workspace->model->logp_grad(workspace->inner, position, grad);
    return stand_in->logp_grad(stand_in->context, workspace->inner, workspace->scratch, position, grad);
}

static funnel_status place(void *self, const double *start, double *position, funnel_error *error) {
    Workspace *workspace = self;
    return workspace->model->place(workspace->inner, start, position, error);
}

static void explain(void *self, const double *position, funnel_error *error) {
    Workspace *workspace = self;
    workspace->model->explain(workspace->inner, position, error);
}

static void set_sites(void *self, const double *precision, const double *shift) {
    Workspace *workspace = self;
    workspace->model->sites.set(workspace->inner, precision, shift);
    if (!workspace->records_sites) return;
    memcpy(workspace->wrapper->result->precision, precision,
           workspace->model->sites.count * sizeof *precision);
    memcpy(workspace->wrapper->result->shift, shift, workspace->model->sites.count * sizeof *shift);
}

static void observe_sites(void *self, double *value, double *score) {
    Workspace *workspace = self;
    workspace->model->sites.observe(workspace->inner, value, score);
}

static void to_plain(void *self, const double *position, double *plain) {
    Workspace *workspace = self;
    workspace->model->sites.to_plain(workspace->inner, position, plain);
}

static void from_plain(void *self, const double *plain, double *position) {
    Workspace *workspace = self;
    workspace->model->sites.from_plain(workspace->inner, plain, position);
}

static Density wrap(const Density *model, bool fits_sites) {
    return (Density){
        .dim = model->dim,
        .discrete_count = model->discrete_count,
        .discrete_lower = model->discrete_lower,
        .discrete_upper = model->discrete_upper,
        .coordinate_names = model->coordinate_names,
        .value_count = model->dim + model->discrete_count,
        .continuous_value_count = model->dim,
        .value_names = model->coordinate_names,
        .workspace_new = workspace_new,
        .workspace_free = workspace_free,
        .logp_grad = logp_grad,
        .gradient_cost = model->gradient_cost,
        .place = model->place ? place : NULL,
        .explain = model->explain ? explain : NULL,
        .sites = {.count = fits_sites ? model->sites.count : 0,
                  .coordinates = model->sites.coordinates,
                  .set = set_sites,
                  .observe = observe_sites,
                  .to_plain = to_plain,
                  .from_plain = from_plain},
    };
}

static void release_fit(void *fit) {
    funnel_fit_free(fit);
}

Positions stand_in_sample(Job *job, const StandIn *stand_in, size_t draws) {
    const Density *model = job->density;
    Positions result = {.precision = job_numbers(job, model->sites.count),
                        .shift = job_numbers(job, model->sites.count)};
    Wrapper wrapper = {wrap(model, stand_in->fits_sites), model, stand_in, &result, 0};
    Rng rng = job_rng(job);
    funnel_sample_options options = {
        .draws = draws, .seed = rng_bits(&rng), .threads = job->threads, .init = job->init};
    funnel_error error;
    funnel_fit *fit = funnel_sample(&wrapper.density, &options, &error);
    if (!fit) job_fail(job, error.status, "%s", error.message);
    job->held = fit;
    job->release = release_fit;
    job->sampler_evaluations += fit->gradients;
    result.chains = fit->chains;
    result.draws = fit->draws;
    result.positions = job_numbers(job, fit->chains * fit->draws * job->size);
    for (size_t i = 0; i < fit->chains * fit->draws; i++)
        memcpy(result.positions + i * job->size,
               fit->rows[i / fit->draws] + i % fit->draws * fit->column_count, job->size * sizeof(double));
    if (!fit->verdict.trusted) result.problem = arena_format(&job->arena, "%s", fit->verdict.problems[0]);
    funnel_fit_free(fit);
    job->held = NULL;
    return result;
}
