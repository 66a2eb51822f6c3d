#include "runtime/cut/conditional.h"

#include <string.h>

void suspect_pack(const SuspectDensity *own, const double *whole, double *packed) {
    for (size_t i = 0; i < own->density.dim + own->density.discrete_count; i++)
        packed[i] = whole[own->entries[i]];
}

void suspect_unpack(const SuspectDensity *own, const double *packed, double *whole) {
    for (size_t i = 0; i < own->density.dim + own->density.discrete_count; i++)
        whole[own->entries[i]] = packed[i];
}

static double logp_grad(void *workspace, const double *position, double *grad) {
    const SuspectWorkspace *w = workspace;
    Chain *whole = w->whole;
    suspect_unpack(w->own, position, whole->position);
    double logp = whole->density->logp_grad(whole->workspace, whole->position, whole->grad);
    for (size_t i = 0; i < w->own->density.dim; i++) grad[i] = whole->grad[w->own->entries[i]];
    return logp;
}

static double logp(void *workspace, const double *position) {
    const SuspectWorkspace *w = workspace;
    suspect_unpack(w->own, position, w->whole->position);
    return w->whole->density->logp(w->whole->workspace, w->whole->position);
}

static void set_sites(void *workspace, const double *precision, const double *shift) {
    const SuspectWorkspace *w = workspace;
    const DensitySites *sites = &w->whole->density->sites;
    for (int k = 0; k < 2; k++) {
        memset(w->spare[k], 0, sites->count * sizeof(double));
        for (size_t i = 0; i < w->own->density.sites.count; i++)
            w->spare[k][w->own->sites[i]] = (k ? shift : precision)[i];
    }
    sites->set(w->whole->workspace, w->spare[0], w->spare[1]);
}

static void observe_sites(void *workspace, double *value, double *score) {
    const SuspectWorkspace *w = workspace;
    w->whole->density->sites.observe(w->whole->workspace, w->spare[0], w->spare[1]);
    for (size_t i = 0; i < w->own->density.sites.count; i++) {
        value[i] = w->spare[0][w->own->sites[i]];
        score[i] = w->spare[1][w->own->sites[i]];
    }
}

static void to_plain(void *workspace, const double *position, double *plain) {
    const SuspectWorkspace *w = workspace;
    suspect_unpack(w->own, position, w->whole->position);
    w->whole->density->sites.to_plain(w->whole->workspace, w->whole->position, w->spare[0]);
    suspect_pack(w->own, w->spare[0], plain);
}

static void from_plain(void *workspace, const double *plain, double *position) {
    const SuspectWorkspace *w = workspace;
    const DensitySites *sites = &w->whole->density->sites;
    sites->to_plain(w->whole->workspace, w->whole->position, w->spare[0]);
    suspect_unpack(w->own, plain, w->spare[0]);
    sites->from_plain(w->whole->workspace, w->spare[0], w->spare[1]);
    suspect_pack(w->own, w->spare[1], position);
}

/* A chain's workspace is replaced with a SuspectWorkspace, which the arena owns. */
static void *placeholder(const Density *density) {
    return (void *)density;
}

void suspect_density_init(SuspectDensity *own, const Density *model, Arena *arena) {
    size_t size = model->dim + model->discrete_count, count = 0, dim = 0, site_count = 0;
    size_t *places = ARENA_NEW(arena, size_t, size),
           *coordinates = ARENA_NEW(arena, size_t, model->sites.count);
    const char **names = ARENA_NEW(arena, const char *, size);
    double *lower = ARENA_NEW(arena, double, size), *upper = ARENA_NEW(arena, double, size);
    own->entries = ARENA_NEW(arena, size_t, size);
    own->sites = ARENA_NEW(arena, size_t, model->sites.count);
    for (size_t j = 0; j < size; j++) {
        if (!model->suspect.owns[j]) continue;
        if (j >= model->dim) {
            lower[count - dim] = model->discrete_lower[j - model->dim];
            upper[count - dim] = model->discrete_upper[j - model->dim];
        }
        dim += j < model->dim;
        names[count] = model->coordinate_names[j];
        own->entries[count] = j;
        places[j] = count++;
    }
    for (size_t i = 0; i < model->sites.count; i++) {
        if (!model->suspect.owns[model->sites.coordinates[i]]) continue;
        own->sites[site_count] = i;
        coordinates[site_count++] = places[model->sites.coordinates[i]];
    }
    own->density = (Density){
        .dim = dim,
        .discrete_count = count - dim,
        .discrete_lower = lower,
        .discrete_upper = upper,
        .coordinate_names = names,
        .workspace_new = placeholder,
        .logp_grad = logp_grad,
        .logp = model->logp ? logp : NULL,
        .gradient_cost = model->gradient_cost,
        .sites = {site_count, coordinates, set_sites, observe_sites, to_plain, from_plain},
    };
}

void suspect_workspace_init(SuspectWorkspace *workspace, const SuspectDensity *own, Chain *whole,
                            Arena *arena) {
    size_t size = whole->density->dim + whole->density->discrete_count + CACHE_LINE_DOUBLES;
    *workspace =
        (SuspectWorkspace){own, whole, {ARENA_NEW(arena, double, size), ARENA_NEW(arena, double, size)}};
}
