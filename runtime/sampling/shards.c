/* A density whose terms are spread over a team. Each evaluation is one broadcast and one sum, in which the
 * leader puts its own density and each other rank its own less the common one. */
#include "funnel/team.h"

#include "runtime/density.h"
#include "runtime/support/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DISMISS, EVALUATE, SET_AND_EVALUATE };

struct funnel_shards {
    Density density;
    const funnel_team *team;
    const Density *common, *own;
    void *common_workspace, *own_workspace; /* of a rank that serves */
    const void *settings_of;                /* the workspace whose sites the others have */
    size_t sum_size;                        /* the log density, its gradient, the scores of the sites */
    double *order;                          /* what to do, then the position */
    double *settings, *sum, *common_sum, *site_values;
};

typedef struct {
    funnel_shards *shards;
    void *own;
    double *settings, *scores; /* precisions, then shifts; at the last evaluation */
    double numbers[];
} Workspace;

static void *workspace_new(const Density *density) {
    funnel_shards *shards = (funnel_shards *)density;
    size_t sites = density->sites.count;
    Workspace *w = calloc(1, sizeof *w + 3 * sites * sizeof(double));
    if (!w) return NULL;
    *w = (Workspace){shards, shards->own->workspace_new(shards->own), w->numbers, w->numbers + 2 * sites};
    if (w->own) return w;
    free(w);
    return NULL;
}

static void workspace_free(void *workspace) {
    Workspace *w = workspace;
    if (w->shards->settings_of == w) w->shards->settings_of = NULL;
    w->shards->own->workspace_free(w->own);
    free(w);
}

static void evaluate(const funnel_shards *shards, const Density *density, void *workspace, double *sum) {
    sum[0] = density->logp_grad(workspace, shards->order + 1, sum + 1);
    if (density->sites.count) density->sites.observe(workspace, shards->site_values, sum + 1 + density->dim);
}

static double logp_grad(void *workspace, const double *position, double *grad) {
    const Workspace *w = workspace;
    funnel_shards *shards = w->shards;
    size_t dim = shards->density.dim, sites = shards->density.sites.count;
    bool must_set = sites && shards->settings_of != w;
    shards->settings_of = w;
    shards->order[0] = must_set ? SET_AND_EVALUATE : EVALUATE;
    memcpy(shards->order + 1, position, dim * sizeof *position);
    shards->team->broadcast(shards->order, (1 + dim) * sizeof(double));
    if (must_set) shards->team->broadcast(w->settings, 2 * sites * sizeof(double));
    evaluate(shards, shards->own, w->own, shards->sum);
    shards->team->sum(shards->sum, shards->sum_size);
    memcpy(grad, shards->sum + 1, dim * sizeof *grad);
    memcpy(w->scores, shards->sum + 1 + dim, sites * sizeof(double));
    return shards->sum[0];
}

void funnel_serve_shards(funnel_shards *shards) {
    const funnel_team *team = shards->team;
    size_t dim = shards->density.dim, sites = shards->density.sites.count;
    while (team->broadcast(shards->order, (1 + dim) * sizeof(double)), shards->order[0] != DISMISS) {
        if (shards->order[0] == SET_AND_EVALUATE) {
            team->broadcast(shards->settings, 2 * sites * sizeof(double));
            shards->own->sites.set(shards->own_workspace, shards->settings, shards->settings + sites);
            shards->common->sites.set(shards->common_workspace, shards->settings, shards->settings + sites);
        }
        evaluate(shards, shards->own, shards->own_workspace, shards->sum);
        evaluate(shards, shards->common, shards->common_workspace, shards->common_sum);
        for (size_t i = 0; i < shards->sum_size; i++) shards->sum[i] -= shards->common_sum[i];
        team->sum(shards->sum, shards->sum_size);
    }
}

void funnel_dismiss_shards(funnel_shards *shards) {
    shards->order[0] = DISMISS;
    shards->team->broadcast(shards->order, (1 + shards->density.dim) * sizeof(double));
}

static void values(void *workspace, const double *position, Rng *rng, double *out) {
    const Workspace *w = workspace;
    w->shards->own->values(w->own, position, rng, out);
}

static funnel_status place(void *workspace, const double *start, double *position, funnel_error *error) {
    const Workspace *w = workspace;
    return w->shards->own->place(w->own, start, position, error);
}

static void explain(void *workspace, const double *position, funnel_error *error) {
    const Workspace *w = workspace;
    const Density *own = w->shards->own;
    if (isfinite(own->logp_grad(w->own, position, w->shards->sum)))
        error_set(error, FUNNEL_BAD_INPUT,
                  "the log density or its gradient is not finite in some share of the rows");
    else
        own->explain(w->own, position, error);
}

static void set_sites(void *workspace, const double *precision, const double *shift) {
    const Workspace *w = workspace;
    size_t sites = w->shards->density.sites.count;
    memcpy(w->settings, precision, sites * sizeof(double));
    memcpy(w->settings + sites, shift, sites * sizeof(double));
    w->shards->settings_of = NULL;
    w->shards->own->sites.set(w->own, precision, shift);
}

static void observe_sites(void *workspace, double *value, double *score) {
    const Workspace *w = workspace;
    w->shards->own->sites.observe(w->own, value, score);
    memcpy(score, w->scores, w->shards->density.sites.count * sizeof *score);
}

static void to_plain(void *workspace, const double *position, double *plain) {
    const Workspace *w = workspace;
    w->shards->own->sites.to_plain(w->own, position, plain);
}

static void from_plain(void *workspace, const double *plain, double *position) {
    const Workspace *w = workspace;
    w->shards->own->sites.from_plain(w->own, plain, position);
}

static bool have_same_coordinates(const Density *a, const Density *b) {
    bool same = a->dim == b->dim && a->sites.count == b->sites.count;
    for (size_t i = 0; same && i < a->dim; i++)
        same = !strcmp(a->coordinate_names[i], b->coordinate_names[i]);
    for (size_t i = 0; same && i < a->sites.count; i++)
        same = a->sites.coordinates[i] == b->sites.coordinates[i];
    return same;
}

static Density describe_sum(const Density *own, size_t ranks) {
    return (Density){
        .dim = own->dim,
        .coordinate_names = own->coordinate_names,
        .value_count = own->value_count,
        .continuous_value_count = own->continuous_value_count,
        .value_names = own->value_names,
        .value_labels = own->value_labels,
        .value_is_fixed = own->value_is_fixed,
        .workspace_new = workspace_new,
        .workspace_free = workspace_free,
        .logp_grad = logp_grad,
        .gradient_cost = own->gradient_cost * (double)ranks,
        .values = own->values ? values : NULL,
        .place = own->place ? place : NULL,
        .explain = own->explain ? explain : NULL,
        .sites = {.count = own->sites.count,
                  .coordinates = own->sites.coordinates,
                  .set = set_sites,
                  .observe = observe_sites,
                  .to_plain = to_plain,
                  .from_plain = from_plain},
    };
}

funnel_shards *funnel_shards_new(const funnel_team *team, const funnel_density *common,
                                 const funnel_density *own, funnel_error *error) {
    if (own->discrete_count || !have_same_coordinates(common, own)) {
        error_set(error, FUNNEL_BAD_INPUT, "%s, so the rows cannot be shared out",
                  own->discrete_count ? "the model samples discrete parameters"
                                      : "the parameters depend on the rows");
        return NULL;
    }
    size_t sites = own->sites.count, size = 1 + own->dim + sites;
    funnel_shards *shards = malloc(sizeof *shards);
    if (shards) {
        double *numbers = calloc(3 * size + 3 * sites, sizeof(double));
        *shards = (funnel_shards){.density = describe_sum(own, team->size),
                                  .team = team,
                                  .common = common,
                                  .own = own,
                                  .common_workspace = common->workspace_new(common),
                                  .own_workspace = own->workspace_new(own),
                                  .sum_size = size,
                                  .order = numbers};
        if (numbers && shards->common_workspace && shards->own_workspace) {
            shards->sum = numbers + size;
            shards->common_sum = numbers + 2 * size;
            shards->settings = numbers + 3 * size;
            shards->site_values = shards->settings + 2 * sites;
            return shards;
        }
    }
    funnel_shards_free(shards);
    error_no_memory(error);
    return NULL;
}

void funnel_shards_free(funnel_shards *shards) {
    if (!shards) return;
    if (shards->common_workspace) shards->common->workspace_free(shards->common_workspace);
    if (shards->own_workspace) shards->own->workspace_free(shards->own_workspace);
    free(shards->order);
    free(shards);
}

const funnel_density *funnel_shards_density(const funnel_shards *shards) {
    return &shards->density;
}
