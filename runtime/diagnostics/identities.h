/* Series whose mean is zero under the target. For any smooth field f, E[f . g + div f] = 0, where g is the
 * gradient of the log density. A chain that misses a region breaks this by the flow through the region's
 * edge.
 *
 * Each coordinate j gives a shift series g_j and a spread series (x_j - m_j) g_j + 1. When x_j sets the scale
 * of other coordinates, most of g_j is noise from their spread series. Regressing that out gives the score
 * along a field that widens them as x_j grows: the non-centred score, found from the draws alone. */
#pragma once

#include "funnel/summary.h"
#include "runtime/support/arena.h"

typedef struct {
    const funnel_draws *positions, *scores;
    double *centres; /* the m_j that make the spread series least variable */

    /* By coordinate: the larger z score of its two series if the draws were independent, and how closely its
     * score follows the sum of the other coordinates' spread series (a correlation, without its sign). */
    double *screen, *coupling;
} Identities;

/* The arena must jump on failure. */
Identities identities_new(const funnel_draws *positions, const funnel_draws *scores, Arena *arena);

/* Fills a coordinate's series, in the layout of series.h. */
void identities_series(const Identities *identities, size_t coordinate, bool non_centred, double *shift,
                       double *spread);
