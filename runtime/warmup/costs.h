/* What things cost, in rough nanoseconds. They come from sizes and operation counts, never from a clock, so
 * choices that rest on them are the same in every run. */
#pragma once

#include "runtime/density.h"

typedef struct {
    double step;       /* a leapfrog step under a diagonal metric */
    double climb_step; /* a gradient of a climb */
    double transition; /* drawing a momentum and keeping a point */
    double draw;       /* saving, summarising and writing a draw, with its share of starting up */
} Costs;

Costs costs_of(const Density *density);

/* The most directions that a metric can ever have. */
size_t costs_most_rank(size_t dim);

/* The most that are worth fitting and applying, if a transition has so far cost this much. */
size_t costs_affordable_rank(const Costs *costs, size_t dim, double transition_cost);

/* A kind of transition, as measured. */
typedef struct {
    double cost;
    double correlation; /* between the ends of one, in the slowest coordinate */
} Mixing;

enum { MOST_REPEATS = 64 };

/* The transitions per draw that give the most effective draws for their cost, and that ratio. */
size_t costs_best_repeats(const Costs *costs, Mixing mixing);
double costs_best_efficiency(const Costs *costs, Mixing mixing);
