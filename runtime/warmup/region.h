/* Where some draws lie, and roughly how much mass is there. */
#pragma once

#include "runtime/support/arena.h"

typedef struct {
    double mean, scatter;
    double score_mean, score_scatter;
} RegionAxis;

typedef struct {
    size_t dim;
    double count;
    RegionAxis *axes;
} Region;

/* The arena must have `on_failure` set. */
Region region_new(size_t dim, Arena *arena);
void region_add(Region *region, const double *position, const double *grad);

double region_sd(const Region *region, size_t coordinate);

/* (Var x / Var g)^(1/4). The density times the product of these is the mass, up to a constant. */
double region_scale(const Region *region, size_t coordinate);
