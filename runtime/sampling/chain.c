#include "runtime/sampling/chain.h"

#include "runtime/support/error.h"

#include <math.h>

enum { START_TRIES = 200, PLAIN_START_TRIES = 20 };

bool chain_init(Chain *chain, const Density *density, uint64_t seed, size_t index, Arena *arena) {
    *chain = (Chain){.density = density, .index = index};
    rng_init(&chain->rng, seed, index, RNG_TRANSITIONS);
    chain->position = ARENA_NEW(arena, double, density->dim + density->discrete_count + CACHE_LINE_DOUBLES);
    chain->grad = ARENA_NEW(arena, double, density->dim + CACHE_LINE_DOUBLES);
    chain->workspace = density->workspace_new(density);
    return chain->position && chain->grad && chain->workspace;
}

void chain_clear(Chain *chain) {
    if (chain->workspace) chain->density->workspace_free(chain->workspace);
    chain->workspace = NULL;
}

void chain_evaluate(Chain *chain) {
    const Density *density = chain->density;
    chain->grad_is_current = density->logp_grad;
    chain->logp = density->logp_grad ? density->logp_grad(chain->workspace, chain->position, chain->grad)
                                     : density->logp(chain->workspace, chain->position);
    chain->evaluations++;
}

bool chain_is_finite(const Chain *chain) {
    for (size_t i = 0; chain->grad_is_current && i < chain->density->dim; i++)
        if (!isfinite(chain->grad[i])) return false;
    return isfinite(chain->logp);
}

/* Within `reach` of a finite bound, or of zero. */
static double draw_whole_number(Rng *rng, double lower, double upper, double reach) {
    if (isinf(lower)) lower = isinf(upper) ? -reach : upper - reach;
    upper = fmin(upper, lower + 2 * reach);
    return fmin(upper, lower + floor(rng_uniform(rng) * (upper - lower + 1)));
}

/* Later tries look both nearer to the origin and further from it. */
static void draw_start(Chain *chain, Rng *rng, int tries) {
    static const double radii[] = {2, 0.5, 0.01, 8, 40};
    const Density *density = chain->density;
    double radius = radii[tries < PLAIN_START_TRIES ? 0 : tries % (sizeof radii / sizeof *radii)];
    for (size_t i = 0; i < density->dim; i++) chain->position[i] = radius * (2 * rng_uniform(rng) - 1);
    for (size_t i = 0; i < density->discrete_count; i++)
        chain->position[density->dim + i] = draw_whole_number(
            rng, density->discrete_lower[i], density->discrete_upper[i], ldexp(8, tries / 8));
}

static funnel_status place_given(Chain *chain, const double *init, funnel_error *error) {
    const Density *density = chain->density;
    if (density->place) return density->place(chain->workspace, init, chain->position, error);
    for (size_t i = 0; i < density->dim + density->discrete_count; i++)
        if (!isnan(init[i])) chain->position[i] = init[i];
    return FUNNEL_OK;
}

static funnel_status explain_failure(Chain *chain, bool has_init, funnel_error *error) {
    funnel_error cause = {.message = "the log density or its gradient is not finite"};
    if (chain->density->explain) chain->density->explain(chain->workspace, chain->position, &cause);
    return error_set(error, FUNNEL_BAD_INPUT, "found no starting point%s in %d tries. At the last one:\n%s",
                     has_init ? " with the given initial values" : "", START_TRIES + 1, cause.message);
}

funnel_status chain_start(Chain *chain, uint64_t seed, const double *init, funnel_error *error) {
    Rng rng;
    rng_init(&rng, seed, chain->index, RNG_START);
    funnel_status placed = FUNNEL_OK;
    for (int tries = 0; tries <= START_TRIES; tries++) {
        draw_start(chain, &rng, tries % START_TRIES); /* the try that is explained is an ordinary one */

        /* A given value may lie outside bounds that depend on the values drawn. */
        if (init) placed = place_given(chain, init, error);
        if (placed != FUNNEL_OK) continue;
        chain_evaluate(chain);
        if (chain_is_finite(chain)) return FUNNEL_OK;
    }
    return placed != FUNNEL_OK ? placed : explain_failure(chain, init, error);
}

void chain_transfer(Chain *chain, Archive *archive) {
    const Density *density = chain->density;
    ARCHIVE(archive, chain->rng);
    ARCHIVE_ARRAY(archive, chain->position, density->dim + density->discrete_count);
    ARCHIVE_ARRAY(archive, chain->grad, density->dim);
    ARCHIVE(archive, chain->logp);
    archive_flag(archive, &chain->grad_is_current);
    ARCHIVE(archive, chain->evaluations);
}
