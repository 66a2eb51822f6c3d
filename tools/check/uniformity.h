/* Whether ranks are uniform, by a simultaneous band for their ECDF (Sailynoja, Buerkner and Vehtari, 2022).
 */
#pragma once

#include <stddef.h>

enum { RANK_STEPS = 100 };

/* Bounds on the share of `count` uniform ranks that are at most 0, 1, .. RANK_STEPS - 1. The chance that any
 * share falls outside is at most `alpha`, and near it. */
void uniformity_band(size_t count, double alpha, double *low, double *high);
