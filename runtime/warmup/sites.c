#include "runtime/warmup/sites.h"

#include <math.h>
#include <string.h>

/* A score with no curvature would put the data infinitely far away. They are kept within this many of their
 * own standard deviations. */
static const double FURTHEST_DATA = 7;

static size_t position_size(const Density *density) {
    return density->dim + density->discrete_count;
}

void sites_init(Sites *sites, const Density *density, size_t chains, Arena *arena) {
    size_t count = density->sites.count;
    *sites = (Sites){
        .count = count,
        .precision = ARENA_NEW(arena, double, count),
        .shift = ARENA_NEW(arena, double, count),
        .plain = ARENA_NEW(arena, double, count ? 2 * chains *position_size(density) : 0),
    };
}

static void regress(const Sites *sites, const Window *window, double *precision, double *shift) {
    size_t count = sites->count;
    double *values = window->matrices[0], *scores = window->matrices[1];
    double *mean_value = window->vectors[2], *mean_score = window->vectors[3];
    double *products = memset(precision, 0, count * sizeof(double));
    double *squares = memset(shift, 0, count * sizeof(double));
    window_centre(window, WINDOW_SITE_VALUE, values, mean_value);
    window_centre(window, WINDOW_SITE_SCORE, scores, mean_score);
    for (size_t i = 0; i < window_size(window); i++) {
        for (size_t j = 0; j < count; j++) {
            products[j] -= values[i * count + j] * scores[i * count + j];
            squares[j] += values[i * count + j] * values[i * count + j];
        }
    }
    for (size_t j = 0; j < count; j++) {
        double slope = products[j] / squares[j], least = pow(mean_score[j] / FURTHEST_DATA, 2);
        precision[j] = fmax(slope, least);
        shift[j] = mean_score[j] + precision[j] * mean_value[j];
        if (isfinite(slope) && isfinite(shift[j])) continue;
        precision[j] = sites->precision[j];
        shift[j] = sites->shift[j];
    }
}

/* Leaves every chain as it was unless all have a finite density afterwards. */
static bool move_chains(const Sites *sites, Chain *chains, size_t chain_count, const double *precision,
                        const double *shift) {
    const DensitySites *map = &chains->density->sites;
    size_t size = position_size(chains->density), moved = 0;
    bool finite = true;
    for (; finite && moved < chain_count; moved++) {
        Chain *chain = &chains[moved];
        double *old = sites->plain + 2 * moved * size, *plain = old + size;
        memcpy(old, chain->position, size * sizeof *old);
        memcpy(plain, old, size * sizeof *old);
        map->to_plain(chain->workspace, old, plain);
        map->set(chain->workspace, precision, shift);
        map->from_plain(chain->workspace, plain, chain->position);
        chain_evaluate(chain);
        finite = chain_is_finite(chain);
    }
    for (size_t i = 0; !finite && i < moved; i++) {
        map->set(chains[i].workspace, sites->precision, sites->shift);
        memcpy(chains[i].position, sites->plain + 2 * i * size, size * sizeof(double));
        chain_evaluate(&chains[i]);
    }
    return finite;
}

bool sites_fit(Sites *sites, const Window *window, Chain *chains) {
    if (sites->count == 0 || window_length(window) < 4) return false;
    double *precision = window->vectors[0], *shift = window->vectors[1];
    regress(sites, window, precision, shift);
    bool changed = false;
    for (size_t j = 0; j < sites->count; j++)
        changed |= precision[j] != sites->precision[j] || shift[j] != sites->shift[j];
    if (!changed || !move_chains(sites, chains, window->chains, precision, shift)) return false;
    memcpy(sites->precision, precision, sites->count * sizeof *precision);
    memcpy(sites->shift, shift, sites->count * sizeof *shift);
    return true;
}

void sites_transfer(Sites *sites, Chain *chains, size_t chain_count, Archive *archive) {
    ARCHIVE_ARRAY(archive, sites->precision, sites->count);
    ARCHIVE_ARRAY(archive, sites->shift, sites->count);
    for (size_t i = 0; sites->count && archive_is_restoring(archive) && i < chain_count; i++)
        chains[i].density->sites.set(chains[i].workspace, sites->precision, sites->shift);
}
