/* Partial non-centring: fits what the rest of the model says about each site (see DensitySites). */
#pragma once

#include "runtime/warmup/window.h"

/* One setting serves all chains, so that they can share a metric. */
typedef struct {
    size_t count;
    double *precision, *shift;
    double *plain; /* scratch: a position for each chain, before and after */
} Sites;

/* The arena must have `on_failure` set. */
void sites_init(Sites *sites, const Density *density, size_t chains, Arena *arena);

/* Regresses each score on its value over the window, which must have observed the sites, and moves the chains
 * to the new coordinates. Returns whether the coordinates changed. */
bool sites_fit(Sites *sites, const Window *window, Chain *chains);

void sites_transfer(Sites *sites, Chain *chains, size_t chain_count, Archive *archive);
