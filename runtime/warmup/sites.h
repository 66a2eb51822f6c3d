/* Partial non-centring: fits what the rest of the model says about each site (see DensitySites). */
#pragma once

#include "runtime/warmup/window.h"

/* One setting serves all chains, so that they can share a metric. */
typedef struct {
    size_t count;
    double *precision, *shift;
    double *new_precision, *new_shift; /* proposed */
    double *positions;                 /* scratch: two for each chain */
} Sites;

/* The arena must have `on_failure` set. */
void sites_init(Sites *sites, const Density *density, size_t chains, Arena *arena);

/* Proposals come from a window that has observed the sites. */

/* Regresses each score on its value. */
void sites_propose_fitted(Sites *sites, const Window *window);

/* Centres every site fully, and rewrites the window's positions and gradients to match, at the cost of a
 * gradient each on `chain`. False if one is not finite, which leaves them of no use. */
bool sites_propose_centred(Sites *sites, const Window *window, Chain *chain);

/* Moves the chains to the proposed coordinates, unless nothing would change or a chain would be lost. */
bool sites_adopt(Sites *sites, Chain *chains, size_t chain_count);

void sites_transfer(Sites *sites, Chain *chains, size_t chain_count, Archive *archive);
