/* Summaries of one series at a time, with the room that they need. */
#pragma once

#include "funnel/summary.h"
#include "runtime/diagnostics/autocorrelation.h"
#include "runtime/diagnostics/ranks.h"

enum { SERIES_MIN_DRAWS = 4 }; /* per chain, for R-hat and ESS */

/* A series is laid out as the two halves of each chain in turn, and then the middle draws of odd chains. */
typedef struct {
    size_t chain_count, draw_count, count, split_count;
    const float *score_table;
    float *scaled;
    Sorter sorter;
    Halves halves;
} Summariser;

/* `like` is a summariser of the same size to share tables with, or null. False if out of memory. */
bool summariser_init(Summariser *summariser, size_t chain_count, size_t draw_count, const Summariser *like,
                     Arena *arena);

static inline size_t series_place(size_t chain_count, size_t draw_count, size_t chain, size_t draw) {
    size_t half = draw_count / 2, odd = draw_count % 2;
    if (odd && draw == half) return 2 * half * chain_count + chain;
    return 2 * half * chain + draw - (draw > half ? odd : 0);
}

/* Copies `count` neighbouring columns into as many series, end to end. */
void series_gather(const funnel_draws *draws, size_t first, size_t count, double *series);

funnel_summary series_summary(Summariser *summariser, const double *series);

/* The mean, sd and mcse alone, which need no sorting. */
funnel_summary series_moments(Summariser *summariser, const double *series);
