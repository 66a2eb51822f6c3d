/* A density made from a C function. */
#include "funnel/sample.h"
#include "runtime/density.h"
#include "runtime/support/arena.h"
#include "runtime/support/error.h"

#include <stdlib.h>

typedef struct {
    Density density;
    funnel_log_density_fn *log_density;
    void *context;
    Arena arena;
} CallbackDensity;

/* There is nothing to keep for each chain, so all share the density itself. */
static void *share_workspace(const Density *density) {
    return (void *)density;
}
static void keep_workspace(void *workspace) {
    (void)workspace;
}

static double call(void *workspace, const double *position, double *grad) {
    const CallbackDensity *callback = workspace;
    return callback->log_density(callback->context, position, grad);
}

static const char **copy_names(Arena *arena, size_t dim, const char *const *names) {
    const char **copies = ARENA_NEW(arena, const char *, dim);
    for (size_t i = 0; copies && i < dim; i++) {
        copies[i] = names ? arena_format(arena, "%s", names[i]) : arena_format(arena, "x[%zu]", i + 1);
        if (!copies[i]) return NULL;
    }
    return copies;
}

funnel_density *funnel_density_new(size_t dim, const char *const *names, funnel_log_density_fn *log_density,
                                   void *context, funnel_error *error) {
    if (dim == 0 || !log_density) {
        error_set(error, FUNNEL_BAD_USAGE, "a density needs a function and at least one dimension");
        return NULL;
    }
    CallbackDensity *callback = calloc(1, sizeof *callback);
    const char **copies = callback ? copy_names(&callback->arena, dim, names) : NULL;
    if (!copies) {
        funnel_density_free((Density *)callback);
        error_no_memory(error);
        return NULL;
    }
    callback->log_density = log_density;
    callback->context = context;
    callback->density = (Density){
        .dim = dim,
        .coordinate_names = copies,
        .value_count = dim,
        .continuous_value_count = dim,
        .value_names = copies,
        .value_labels = copies,
        .workspace_new = share_workspace,
        .workspace_free = keep_workspace,
        .logp_grad = call,
    };
    return &callback->density;
}

void funnel_density_free(funnel_density *density) {
    CallbackDensity *callback = (CallbackDensity *)density;
    if (callback) arena_clear(&callback->arena);
    free(callback);
}
