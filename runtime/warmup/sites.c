#include "runtime/warmup/sites.h"

#include <math.h>
#include <string.h>

/* A score with no curvature would put the data infinitely far away. They are kept within this many of their
 * own standard deviations. */
static const double FURTHEST_DATA = 7;

/* A site is centred when its precision is this many times that of its posterior. */
static const double CENTRING_PRECISION = 1e6;

/* New coordinates change the log density by their Jacobian. A greater fall than this for each site means that
 * rounding has thrown the chain far off, as after a fit that one stray chain has ruled. */
static const double MOST_FALL_PER_SITE = 30;

static size_t position_size(const Density *density) {
    return density->dim + density->discrete_count;
}

void sites_init(Sites *sites, const Density *density, size_t chains, Arena *arena) {
    size_t count = density->sites.count;
    *sites = (Sites){
        .count = count,
        .precision = ARENA_NEW(arena, double, count),
        .shift = ARENA_NEW(arena, double, count),
        .new_precision = ARENA_NEW(arena, double, count),
        .new_shift = ARENA_NEW(arena, double, count),
        .positions = ARENA_NEW(arena, double, count ? 2 * chains *position_size(density) : 0),
    };
}

/* A site of which the window says nothing stays as it is. */
static void propose(Sites *sites, size_t site, double precision, double shift) {
    bool is_known = isfinite(precision) && isfinite(shift);
    sites->new_precision[site] = is_known ? precision : sites->precision[site];
    sites->new_shift[site] = is_known ? shift : sites->shift[site];
}

void sites_propose_fitted(Sites *sites, const Window *window) {
    double *values = window->matrices[0], *scores = window->matrices[1];
    double *mean_value = window->vectors[0], *mean_score = window->vectors[1];
    double *products = window->vectors[2], *squares = window->vectors[3];
    window_centre(window, WINDOW_SITE_VALUE, values, mean_value);
    window_centre(window, WINDOW_SITE_SCORE, scores, mean_score);
    window_sum_products(values, scores, window_size(window), sites->count, products);
    window_sum_products(values, values, window_size(window), sites->count, squares);
    for (size_t j = 0; j < sites->count; j++) {
        double slope = -products[j] / squares[j], least = pow(mean_score[j] / FURTHEST_DATA, 2);
        double precision = slope < least ? least : slope;
        propose(sites, j, precision, mean_score[j] + precision * mean_value[j]);
    }
}

/* As the precision grows, a site's coordinate tends to (x - shift / precision) sqrt(precision). */
static bool centre_draw(const Sites *sites, const Window *window, size_t of_chain, size_t draw,
                        Chain *chain) {
    const Density *density = chain->density;
    const double *values = window_at(window, of_chain, draw, WINDOW_SITE_VALUE);
    double *position = window_at(window, of_chain, draw, WINDOW_POSITION);
    for (size_t j = 0; j < sites->count; j++) {
        double root = sqrt(sites->new_precision[j]);
        position[density->sites.coordinates[j]] = values[j] * root - sites->new_shift[j] / root;
    }
    chain->evaluations++;
    return isfinite(
        density->logp_grad(chain->workspace, position, window_at(window, of_chain, draw, WINDOW_GRAD)));
}

bool sites_propose_centred(Sites *sites, const Window *window, Chain *chain) {
    const Density *density = chain->density;
    if (density->discrete_count) return false; /* the window does not hold them */
    double *values = window->matrices[0], *mean = window->vectors[0], *squares = window->vectors[1];
    window_centre(window, WINDOW_SITE_VALUE, values, mean);
    window_sum_products(values, values, window_size(window), sites->count, squares);
    for (size_t j = 0; j < sites->count; j++) {
        double precision = CENTRING_PRECISION * (double)window_size(window) / squares[j];
        propose(sites, j, precision, precision * mean[j]);
    }
    bool finite = true;
    density->sites.set(chain->workspace, sites->new_precision, sites->new_shift);
    for (size_t i = 0; finite && i < window_size(window); i++)
        finite = centre_draw(sites, window, i % window->chains, i / window->chains, chain);
    density->sites.set(chain->workspace, sites->precision, sites->shift);
    return finite;
}

/* Leaves every chain as it was unless all arrive safely. */
static bool move_chains(const Sites *sites, Chain *chains, size_t chain_count) {
    const DensitySites *map = &chains->density->sites;
    size_t size = position_size(chains->density), moved = 0;
    bool safe = true;
    for (; safe && moved < chain_count; moved++) {
        Chain *chain = &chains[moved];
        double *old = sites->positions + 2 * moved * size, *plain = old + size;
        memcpy(old, chain->position, size * sizeof *old);
        memcpy(plain, old, size * sizeof *old);
        map->to_plain(chain->workspace, old, plain);
        map->set(chain->workspace, sites->new_precision, sites->new_shift);
        map->from_plain(chain->workspace, plain, chain->position);
        double least = chain->logp - MOST_FALL_PER_SITE * (double)sites->count;
        chain_evaluate(chain);
        safe = chain_is_finite(chain) && chain->logp >= least;
    }
    for (size_t i = 0; !safe && i < moved; i++) {
        map->set(chains[i].workspace, sites->precision, sites->shift);
        memcpy(chains[i].position, sites->positions + 2 * i * size, size * sizeof(double));
        chain_evaluate(&chains[i]);
    }
    return safe;
}

bool sites_adopt(Sites *sites, Chain *chains, size_t chain_count) {
    bool changes = false;
    for (size_t j = 0; j < sites->count; j++)
        changes |= sites->new_precision[j] != sites->precision[j] || sites->new_shift[j] != sites->shift[j];
    if (!changes || !move_chains(sites, chains, chain_count)) return false;
    memcpy(sites->precision, sites->new_precision, sites->count * sizeof(double));
    memcpy(sites->shift, sites->new_shift, sites->count * sizeof(double));
    return true;
}

void sites_transfer(Sites *sites, Chain *chains, size_t chain_count, Archive *archive) {
    ARCHIVE_ARRAY(archive, sites->precision, sites->count);
    ARCHIVE_ARRAY(archive, sites->shift, sites->count);
    for (size_t i = 0; sites->count && archive_is_restoring(archive) && i < chain_count; i++)
        chains[i].density->sites.set(chains[i].workspace, sites->precision, sites->shift);
}
